"""The texts by which pages are compared. Kernels read them through the structs of mains.pxd."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.settings import DEFAULT_SHINGLE
from lshdedup.sketches.evidence import Evidence

PROFILE = np.dtype([(name, np.uint64) for name in ("key", "words", "guard", "strict_guard", "label", "is_html", "how")])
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

    def evidence_at(self, row: int) -> Evidence:
        return self.evidence[self.offsets[row] : self.offsets[row + 1]]
