"""Texts with known similarities, and the slow, obvious measures that results are held against."""


def W(prefix, start, stop):
    """Distinct words: W("c", 0, 3) is "c0 c1 c2"."""
    return " ".join(f"{prefix}{number}" for number in range(start, stop))


def shingle_set(text, size=5):
    """The word n-grams of a lower-case text without punctuation."""
    words = text.split()
    return {tuple(words[start : start + size]) for start in range(max(1, len(words) - size + 1))} if words else set()


def jaccard(a, b, size=5):
    a, b = shingle_set(a, size), shingle_set(b, size)
    return len(a & b) / len(a | b) if a and b else 0.0
