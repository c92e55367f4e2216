from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lshdedup.regions.layout import Layout
from lshdedup.sketches.evidence import Evidence
from lshdedup.tokens import Tokens

def pack(
    tokens: Tokens, texts: NDArray[np.int64], flags: NDArray[np.int64], layouts: Sequence[Layout | None]
) -> tuple[Evidence, NDArray[np.int64]]: ...
def shorten_evidence(evidence: Evidence, spans: NDArray[np.int64]) -> list[bytes]: ...
def make_as_stored(evidence: Evidence, offsets: NDArray[np.int64]) -> None: ...
def restore_evidence(stored: bytes) -> Evidence: ...
