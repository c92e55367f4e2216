"""Words: runs of letters, marks and digits after NFKC and case folding, or single characters of unspaced scripts."""

from lshdedup.tokens.classes import CLASSES
from lshdedup.tokens.words import Tokens, hash_texts, hash_words, tokenise, word_places

__all__ = ["CLASSES", "Tokens", "hash_texts", "hash_words", "tokenise", "word_places"]
