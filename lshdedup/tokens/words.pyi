from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

class Tokens(NamedTuple):
    """Of m texts, end to end."""

    words: NDArray[np.uint64]  # a hash of each
    offsets: NDArray[np.int64]  # (m + 1) into words
    symbols: NDArray[np.int64]  # see symbols.pxd
    symbol_offsets: NDArray[np.int64]  # (m + 1) into symbols

def tokenise(texts: list[bytes]) -> Tokens:
    """The words and symbols of UTF-8 texts."""

def hash_texts(texts: list[bytes]) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """A hash for each word of m UTF-8 texts, and the (m + 1) offsets that part them."""

def hash_words(text: str) -> NDArray[np.uint64]: ...
def word_places(text: str, words: int) -> tuple[str, NDArray[np.int32]]:
    """A text to quote from, and (words, 2) the start and end there of each word of a text that has so many.

    That is the given text, unless composing its characters changes its words, as it does for a kana and a loose mark.
    """
