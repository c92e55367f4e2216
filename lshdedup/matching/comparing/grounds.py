"""What a verdict on two pages rests on: their exact similarity, and the things that only one of them shows."""

from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.regions.roles import END, OUTER, ZONE
from lshdedup.settings import DEFAULT_SHINGLE, Settings
from lshdedup.sketches.batch import Sketches
from lshdedup.sketches.evidence.page import HEADLINE, OWN, roles_of
from lshdedup.sketches.minhash import sketch_texts

SHOWN_CHARACTERS = 300
CONTEXT_CHARACTERS = 40


class Ground(NamedTuple):
    kind: str  # headline, title, pictures, links or passage
    a: str  # what only the first page has of that kind, or ""
    b: str


class Showing(NamedTuple):
    """What one page shows. With no more than a title and main's lines, the grounds are those alone."""

    title: str
    lines: list[str]  # in and around main, in order
    headlines: tuple[str, ...] = ()
    details: str = ""  # see regions/details.py

    @classmethod
    def of(cls, sketches: Sketches, place: int) -> Self:
        """From a plan with `text`, `evidence`, `pieces` and `details`."""
        title, pieces, details = sketches.titles[place], sketches.pieces[place], sketches.details[place]
        if not pieces:
            return cls(title, sketches.texts_of(place)["main"].splitlines())
        roles = roles_of(sketches.evidence[slice(*sketches.spans[place])]).tolist()
        texts = (" ".join(block.replace(b"\0", b" ").decode(errors="replace").split()) for block in pieces.split(END))
        blocks = list(zip(texts, roles, strict=False))  # END also follows the last block
        headlines = tuple(text for text, role in blocks if role & HEADLINE)
        lines = [text for text, role in blocks if (role & OWN or role & ZONE <= OUTER) and not role & HEADLINE]
        return cls(title, lines, headlines, details)


def find_grounds(a: Showing, b: Showing) -> list[Ground]:
    first, second = _own_things(a, b), _own_things(b, a)
    return [Ground(kind, _cut(first[kind]), _cut(second[kind])) for kind in first if first[kind] or second[kind]]


def _own_things(page: Showing, other: Showing) -> dict[str, str]:
    known = set(other.details.splitlines())
    details = [line.split("\t", 1) for line in page.details.splitlines() if line not in known]
    return {
        "headline": next((each for each in page.headlines if each not in other.headlines), ""),
        "title": page.title if page.title != other.title else "",
        "pictures": ", ".join(value for kind, value in details if kind == "image"),
        "links": ", ".join(value for kind, value in details if kind == "link"),
        "passage": _own_passage(page.lines, other.lines),
    }


def _own_passage(lines: list[str], others: list[str]) -> str:
    """The longest run of lines that the other page lacks. A long start that both share is left out."""
    known = set(others)
    passage = max(
        (" ".join(run) for is_known, run in groupby(lines, known.__contains__) if not is_known), key=len, default=""
    )
    shared = max((len(commonprefix([passage, line])) for line in others), default=0)  # noqa: RUF071
    start = passage.rfind(" ", 0, max(0, shared - CONTEXT_CHARACTERS)) + 1
    return f"…{passage[start:]}" if start else passage


def _cut(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"


class Overlap(NamedTuple):
    similarity: float  # Jaccard
    a_in_b: float  # the share of the first text's distinct shingles that the second has; 0 if it has none
    b_in_a: float


def text_overlap(a: str, b: str, region: str = "main", shingle: int = DEFAULT_SHINGLE) -> Overlap:
    """What the shingles of one region of two pages have in common."""
    first, second = _distinct_shingles(a, shingle), _distinct_shingles(b, shingle)
    if not len(first) or not len(second):
        return Overlap(wordless_similarity(len(first) + len(second) > 0, region), 0.0, 0.0)
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return Overlap(shared / (len(first) + len(second) - shared), shared / len(first), shared / len(second))


def wordless_similarity(one_has_words: bool, region: str) -> float:
    """A part of the frame that both pages lack is alike, but pages without words match nothing."""
    return float(not one_has_words and region != "main")


def _distinct_shingles(text: str, shingle: int) -> NDArray[np.uint64]:
    """Sorting takes a small part of the time and memory that `np.unique` gives to its hash table."""
    if not text:  # as most regions of a plain text are
        return np.empty(0, np.uint64)
    shingles = np.sort(sketch_texts([text.encode()], Settings(shingle))[3])
    return np.delete(shingles, np.flatnonzero(shingles[1:] == shingles[:-1]))
