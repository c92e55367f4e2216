"""Words: runs of letters, marks and digits after NFKC and case folding, or single characters of unspaced scripts."""

from lshdedup.tokens.classes import CLASSES, IGNORED, LETTER, SEPARATOR, UNSPACED
from lshdedup.tokens.words import BLOCK_END, Tokens, hash_texts, hash_words, tokenise, word_places

__all__ = [
    "BLOCK_END",
    "CLASSES",
    "IGNORED",
    "LETTER",
    "SEPARATOR",
    "UNSPACED",
    "Tokens",
    "hash_texts",
    "hash_words",
    "tokenise",
    "word_places",
]
