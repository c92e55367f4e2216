"""The texts by which pages are compared. Kernels read them through the structs of mains.pxd."""

import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.settings import DEFAULT_SHINGLE
from lshdedup.sketches.evidence import Evidence

PROFILE = np.dtype(
    [(name, np.uint64) for name in ("key", "words", "guard", "label", "content", "text", "is_html", "how")]
)
Profiles = NDArray[np.void]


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
