"""Seeded short texts with planted twins, written at the speed of a disk.

A text depends only on its number and the seed, so any range can be written apart from the rest. Every tenth text is
the twin of an earlier one and differs from it in the last word: with 30 words, they are 25/27 = 0.93 alike.
"""

from pathlib import Path

import numpy as np

WORDS = 30
LETTERS = 5
DIGITS = 9
BATCH = 20_000


def text_id(number: int) -> str:
    return f"t{number:0{DIGITS}}"


def originals(numbers: np.ndarray) -> np.ndarray:
    """For a twin, the number of the text that it copies; for any other text, its own. No text has two twins."""
    nth = numbers // 10
    return np.where(numbers % 10 == 9, nth // 9 * 10 + nth % 9, numbers)


def scramble(values: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    values = (values ^ values >> 30) * 0xBF58476D1CE4E5B9
    values = (values ^ values >> 27) * 0x94D049BB133111EB
    return values ^ values >> 31


def spell(numbers: np.ndarray, words: int, shared: int, seed: int) -> np.ndarray:
    """uint8[texts, characters]. The first `shared` words are the same in every text."""
    owners = np.repeat(originals(numbers)[:, None] + 1, words, axis=1)
    owners[:, :shared] = 0
    owners[:, -1] = numbers + 1
    draws = scramble((owners * words + np.arange(words) + (seed << 48)).astype(np.uint64) + 0x9E3779B97F4A7C15)
    letters = draws.view(np.uint8).reshape(len(numbers), words, 8)[:, :, : LETTERS + 1] % 26 + ord("a")
    letters[:, :, LETTERS] = ord(" ")
    return letters.reshape(len(numbers), -1)[:, :-1]


def text_of(number: int, *, words: int = WORDS, shared: int = 0, seed: int = 0) -> str:
    return spell(np.array([number]), words, shared, seed).tobytes().decode()


def write_texts(path: Path, count: int, *, start: int = 0, words: int = WORDS, shared: int = 0, seed: int = 0) -> Path:
    """Write the texts numbered from `start` as JSON Lines, with `id` and `text`."""
    before, between, after = (np.frombuffer(part, np.uint8) for part in (b'{"id":"t', b'","text":"', b'"}\n'))
    with open(path, "wb") as file:
        for first in range(start, start + count, BATCH):
            numbers = np.arange(first, min(first + BATCH, start + count))
            digits = (numbers[:, None] // 10 ** np.arange(DIGITS)[::-1] % 10 + ord("0")).astype(np.uint8)
            columns = before, digits, between, spell(numbers, words, shared, seed), after
            file.write(np.hstack([np.broadcast_to(part, (len(numbers), part.shape[-1])) for part in columns]))
    return path
