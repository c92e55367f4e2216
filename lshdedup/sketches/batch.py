"""What to make of a batch of pages, the result, and a page's fingerprint from that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.pages import Record
from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS, Limits, Settings

NO_REGION = -1

# A shared integer tells the parent what a worker is doing: a page's place in the batch, or one of these.
STARTING = -1
BETWEEN_PAGES = -2
PULSE_SECONDS = 0.02  # a worker also sends it a byte for so much processor time

PART_LENGTHS = (5, 5, 20, 5, 5)  # of a fingerprint, for each region
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class Exclusion:
    """The file that holds the runs of words of the excluded texts."""

    path: str = field(repr=False)  # differs from run to run, and a plan's repr names its journal
    digest: str  # of what the file holds
    texts: int = 0
    too_short: int = 0  # further texts, which exclude nothing
    stock: int = 0  # those of `texts` with a stock phrase


@dataclass(frozen=True)
class Plan:
    """The rules to read pages by, and which parts of the result the job needs."""

    rules: Rules = field(default_factory=Rules)
    settings: Settings = field(default_factory=Settings)
    limits: Limits = field(default_factory=Limits)
    all_regions: bool = True  # otherwise only main is sketched
    digests: bool = True  # SHA-256 of the raw bytes, of a text's body and of each region
    text: bool = False
    details: bool = False  # what an index compares besides the text; see regions/details.py
    evidence: bool = False  # by which pairs are judged; see evidence/page.pxd
    estimate: bool = False  # a long plain text then needs no evidence
    markdown: bool = False  # of main
    pieces: bool = False  # the text or Markdown of each block of a page, so that a template can be left out later
    passages: bool = False  # the winnowed hashes of main
    exclude: Exclusion | None = None

    @classmethod
    def for_index(cls, rules: Rules, limits: Limits, text: bool, passages: bool, pieces: bool = False) -> Self:
        return cls(rules, limits=limits, text=text, details=True, evidence=True, pieces=pieces, passages=passages)

    def may_cost_much(self, record: Record) -> bool:
        """Text takes linear time and memory, unless the user's patterns are tried on it."""
        return record.kind == "html" or self.rules.has_patterns


@dataclass
class Sketches:
    """A batch of n pages and the m distinct regions that they hold. A page with an error has no regions."""

    records: list[Record]  # (n) without their content
    errors: list[str | None]  # (n)
    sha256: list[bytes | None]  # (n) of the raw bytes
    body_sha256: list[bytes | None]  # (n) for text and Markdown
    titles: list[str]  # (n)
    descriptions: list[str]  # (n)
    robots: list[str]  # (n)
    canonical_urls: list[str]  # (n) rel=canonical, or ""
    details: list[str]  # (n) what a watcher should see besides the text, such as links; a line for each
    excluded_by: list[str | None]  # (n) the excluded text with which it shares a run of words
    markdown: list[str]  # (n)
    pieces: list[bytes]  # (n)
    spans: NDArray[np.int64]  # (n, 2) where each page's evidence starts and stops
    guards: NDArray[np.uint64]  # (n) 0, or for a page too thin to judge by main, a hash that its twin must share
    slots: NDArray[np.int32]  # (n, 5) each region's row in the arrays below, or NO_REGION if it has no text

    digests: list[bytes]  # (m)
    words: NDArray[np.uint32]  # (m) may be 0: punctuation is text, but no word
    keys: NDArray[np.uint64]  # (m) a hash of the sequence of words
    signatures: NDArray[np.uint32]  # (m, 128)
    texts: list[str]  # (m) with a line for each block
    evidence: NDArray[np.int64]
    passages: list[bytes]  # (m) the winnowed hashes of a region that is a page's main, as an index stores them

    def __len__(self) -> int:
        return len(self.records)

    def texts_of(self, place: int) -> dict[str, str]:
        slots = zip(REGIONS, self.slots[place].tolist(), strict=True)
        return {name: "" if slot == NO_REGION else self.texts[slot] for name, slot in slots}

    def words_of(self, place: int) -> dict[str, int]:
        slots = zip(REGIONS, self.slots[place].tolist(), strict=True)
        return {name: 0 if slot == NO_REGION else int(self.words[slot]) for name, slot in slots}

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One batch from several. A region that more than one holds stands there several times."""
        columns: dict[str, Any] = {}
        for name, first in vars(parts[0]).items():
            each = [getattr(part, name) for part in parts]
            columns[name] = np.concatenate(each) if isinstance(first, np.ndarray) else list(chain.from_iterable(each))

        def starts(name: str) -> NDArray[np.int64]:
            """(n, 1) where each page's part begins in that column."""
            lengths = np.array([len(getattr(part, name)) for part in parts])
            return np.repeat(np.cumsum(lengths) - lengths, list(map(len, parts)))[:, None]

        columns["spans"] += starts("evidence")
        columns["slots"] += starts("words") * (columns["slots"] != NO_REGION)
        return cls(**columns)

    def take(self, places: Sequence[int]) -> Self:
        """Some of the pages. The regions of the others stay, unused."""
        taken: dict[str, Any] = {}
        for name in takewhile("digests".__ne__, vars(self)):
            column = getattr(self, name)
            taken[name] = column[list(places)] if isinstance(column, np.ndarray) else [column[at] for at in places]
        return replace(self, **taken)


def fingerprint_of(parts: Sequence[tuple[bytes, NDArray[np.uint16]] | None]) -> str:
    """40 characters from each region's digest and shortened signature, or None for an empty region."""
    characters = []
    for part, length in zip(parts, PART_LENGTHS, strict=True):
        if part is None:
            characters.append("0" * length)
            continue
        digest, values = part
        characters += [DIGITS[value % len(DIGITS)] for value in values[: length - 1].tolist()]
        characters.append(DIGITS[1 + int.from_bytes(digest[:4]) % (len(DIGITS) - 1)])  # only an empty part is all 0
    return "".join(characters)
