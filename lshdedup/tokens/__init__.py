"""Words: runs of letters, marks and digits after NFKC and case folding, or single characters of unspaced scripts."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.tokens.table import (
    CLASS_SHIFT,
    CODE_POINTS,
    COMPOSES,
    CONTINUES,
    EXPANDS,
    IGNORED,
    LETTER,
    POINT_MASK,
    SEPARATOR,
    UNSPACED,
    load,
)

__all__ = ["CLASSES", "IGNORED", "LETTER", "SEPARATOR", "UNSPACED", "hash_texts", "hash_words", "mix"]

TABLE = load()
CLASSES = (TABLE[:CODE_POINTS] >> CLASS_SHIFT).astype(np.uint8) & np.uint8(3)
ZERO = np.uint64(0)
MOST_WORDS_IN_A_CHARACTER = 18  # the longest NFKC expansion


@inlined
def mix(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: a one-to-one scramble of 64 bits."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def _ascii_codes() -> NDArray[np.uint64]:
    """What each ASCII character adds to its word's hash: 0 for a separator."""
    codes = mix.py_func((TABLE[:128] & POINT_MASK).astype(np.uint64))  # type: ignore[attr-defined]
    return np.where(CLASSES[:128] == LETTER, codes, ZERO)


ASCII = _ascii_codes()


def hash_words(text: str) -> NDArray[np.uint64]:
    return hash_texts([text.encode("utf-8", "replace")])[0]


def hash_texts(texts: list[bytes]) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """A hash for each word of m UTF-8 texts, and the (m + 1) offsets that part them."""
    words, offsets, composing = _hash_joined(texts)
    if composing.any():
        redone = [_nfkc(text) if needed else text for text, needed in zip(texts, composing, strict=True)]
        if redone != texts:
            words, offsets, _ = _hash_joined(redone)
    return words, offsets


def _nfkc(text: bytes) -> bytes:
    """Normalise each line that needs it: most do not, and the check is much the quicker."""
    lines = text.replace(b"\0", b"\n").decode("utf-8", "replace").split("\n")
    changed = [unicodedata.normalize("NFKC", line) for line in lines]
    return text if changed == lines else "\n".join(changed).encode()


def _hash_joined(texts: list[bytes]) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.bool_]]:
    data = np.frombuffer(b"".join(texts), np.uint8)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    offsets, composing = np.zeros(len(texts) + 1, np.int64), np.zeros(len(texts), np.bool_)
    room = len(data) // 2 + len(texts) + 1  # enough for ASCII, and nearly always for the rest
    while True:
        words = np.empty(room + MOST_WORDS_IN_A_CHARACTER, np.uint64)
        if _hash_words(data, lengths, TABLE, ASCII, words, offsets, composing):
            return words[: offsets[-1]], offsets, composing
        room *= 2


@kernel
def _hash_words(
    data: NDArray[np.uint8],  # m texts, end to end
    lengths: NDArray[np.int64],  # (m)
    table: NDArray[np.uint32],
    ascii_codes: NDArray[np.uint64],  # (128)
    words: NDArray[np.uint64],  # out
    offsets: NDArray[np.int64],  # out (m + 1)
    composing: NDArray[np.bool_],  # out (m): the text needs NFKC first
) -> bool:
    """False if `words` is too short."""
    at = count = 0
    for text in range(len(lengths)):
        stop = at + lengths[text]
        word = ZERO
        while at < stop:
            byte = data[np.uint64(at)]
            at += 1
            if byte < 128:  # without a branch at the word's end, which no processor predicts
                code = ascii_codes[byte]
                words[np.uint64(count)] = word
                count += int((code == ZERO) & (word != ZERO))
                word = (word * np.uint64(9) + code) & (ZERO - np.uint64(code != ZERO))
                continue
            if count + (len(data) - at) // 2 + len(lengths) - text + MOST_WORDS_IN_A_CHARACTER > len(words):
                return False
            more = 1 if byte < 0xE0 else 2 if byte < 0xF0 else 3
            point = byte & (0x3F >> more)
            for _ in range(min(more, stop - at)):
                point = point << 6 | data[at] & 0x3F
                at += 1
            entry = table[min(point, CODE_POINTS - 1)]
            if entry & COMPOSES:
                composing[text] = True
            place = entry & POINT_MASK
            if entry & EXPANDS:
                entry = table[place]
            while True:
                kind = entry >> CLASS_SHIFT & 3
                if kind == LETTER:
                    word = word * np.uint64(9) + mix(np.uint64(entry & POINT_MASK))
                elif kind != IGNORED:
                    words[count] = word
                    count += int(word != ZERO)
                    word = ZERO
                    if kind == UNSPACED:
                        words[count] = mix(np.uint64(entry & POINT_MASK))
                        count += 1
                if not entry & CONTINUES:
                    break
                place += 1
                entry = table[place]
        words[count] = word
        count += int(word != ZERO)
        offsets[text + 1] = count
    return True
