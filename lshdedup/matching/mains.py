"""The texts by which pages are compared (mains.pxd), and what is found for each (greedy.pxd)."""

import zlib
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.scratch import Scratch
from lshdedup.settings import DEFAULT_SHINGLE
from lshdedup.sketches.evidence import Evidence

PROFILE = np.dtype(
    [(name, np.uint64) for name in ("key", "words", "guard", "label", "content", "text", "is_html", "how")]
)
Profiles = NDArray[np.void]

NO_PAGE = -1


class Mains(NamedTuple):
    values: NDArray[np.uint16]  # (n, 128)
    profiles: Profiles  # (n)
    evidence: Evidence
    offsets: NDArray[np.int64]  # (n + 1) into evidence, of which a page may have none
    exact: bool  # otherwise evidence can only refuse a pair
    cross_check: bool
    words_only: bool = False  # no rule keeps a pair apart
    shingle: int = DEFAULT_SHINGLE
    revised: "Mains | None" = None  # the same pages without their templates; twins must be twins there too


def content_key(sha256: bytes) -> int:
    return int.from_bytes(sha256[:8], "little")


def text_key(main_digest: bytes, title: str, guard: int) -> int:
    """Equal for pages with the same main text and title. A page without evidence has no other twins, but its copies."""
    return content_key(main_digest) ^ zlib.crc32(title.encode("utf-8", "replace")) ^ guard


class Matches(NamedTuple):
    """A duplicate's partner is its canonical. A kept page's is the closest lookalike that a rule kept it apart from."""

    partner: NDArray[np.int64]  # (n) or NO_PAGE
    similarity: NDArray[np.float64]  # (n) to that partner
    how: NDArray[np.uint8]  # (n) that was found: EXACT and CORRECTED
    rule: NDArray[np.uint8]  # (n) that keeps them apart, or 0
    runner_up: NDArray[np.int64]  # (n) a canonical's best-ranked duplicate, or NO_PAGE
    partial: NDArray[np.bool_]  # (n) a cap cut its search short

    @classmethod
    def none(cls, pages: int, scratch: Scratch | None = None) -> Self:
        types = (np.int64, np.float64, np.uint8, np.uint8, np.int64, np.bool_)
        matches = cls(*((scratch.array if scratch else np.zeros)(pages, each) for each in types))
        matches.partner[:] = matches.runner_up[:] = NO_PAGE
        return matches

    @property
    def has_twin(self) -> NDArray[np.bool_]:
        return (self.similarity > 0) & (self.rule == 0)
