"""Words: runs of letters, marks and digits after NFKC and case folding, or single characters of unspaced scripts."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.tokens.table import CLASS_SHIFT, CODE_POINTS, IGNORED, LETTER, SEPARATOR, UNSPACED
from lshdedup.tokens.words import TABLE, Tokens, hash_texts, mix, tokenise

__all__ = [
    "CLASSES",
    "IGNORED",
    "LETTER",
    "SEPARATOR",
    "UNSPACED",
    "Tokens",
    "hash_texts",
    "hash_words",
    "mix",
    "tokenise",
]

CLASSES = (TABLE[:CODE_POINTS] >> CLASS_SHIFT).astype(np.uint8) & np.uint8(3)


def hash_words(text: str) -> NDArray[np.uint64]:
    return hash_texts([text.encode("utf-8", "replace")])[0]
