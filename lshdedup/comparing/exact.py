"""The exact similarity of two texts."""

from lshdedup.matching.similarity import exact_similarity
from lshdedup.settings import Settings
from lshdedup.sketches.minhash import sketch_texts


def text_similarity(a: str, b: str, region: str = "main") -> float:
    """The Jaccard similarity of the shingles of one region of two pages."""
    words, _, _, shingles, offsets = sketch_texts([a.encode(), b.encode()], Settings())
    if not words.all():
        return wordless_similarity(any(words), region)
    return float(exact_similarity(shingles[: offsets[1]], shingles[offsets[1] :]))


def wordless_similarity(one_has_words: bool, region: str) -> float:
    """A part of the frame that both pages lack is alike, but pages without words match nothing."""
    return float(not one_has_words and region != "main")
