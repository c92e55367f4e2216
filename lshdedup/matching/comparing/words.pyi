import numpy as np
from numpy.typing import NDArray

from lshdedup.sketches.evidence import Evidence

def cut_words(text: str) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """Where each word starts and the text ends, and each word's hash. Case and punctuation count."""

def count_lacking(
    evidence: Evidence, offsets: NDArray[np.int64], rows: NDArray[np.int64], others: NDArray[np.int64], run: int
) -> NDArray[np.int64]:
    """For each row, its own words that lie in no run of so many words that the other shows; -1 without evidence."""
