"""The test behind `--exclude`: whether a page shares a run of words with any of many texts.

The texts' runs lie sorted by hash in one file, which each worker maps. A hit is confirmed on the words. Few places in a
page get that far: every run holds one of the texts' anchors, which are every sixth or so of their runs of 8 words, and
those are in a Bloom filter. A folded copy of it, small enough for the processor's cache, is asked first.
"""

import mmap
import shutil
import tempfile
from functools import lru_cache
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.sketches.batch import Exclusion
from lshdedup.sketches.runs import SHORTEST, Finder, enter_runs

MOST_WORDS = 2**32 - 1
FOLDS = 8
# A phrase is stock if so many different texts have it, or at least the smaller number and over half of them. The few
# questions on one reading passage do not make that passage stock.
MANY_TEXTS, FEWEST_TEXTS = 10, 3


class Runs(NamedTuple):
    """The runs of t texts."""

    lengths: NDArray[np.int64]  # (words in a run + 1) how many texts have runs of each length
    anchors: NDArray[np.uint64]  # a Bloom filter, with all of an anchor's bits in one number
    folded: NDArray[np.uint64]  # the same filter in fewer numbers
    entries: NDArray[np.uint64]  # `hash of a run << 32 | its place in words`, sorted
    words: NDArray[np.uint64]
    offsets: NDArray[np.int64]  # (t + 1) into words
    name_offsets: NDArray[np.int64]  # (t + 1) into names
    names: NDArray[np.uint8]


DTYPES = np.int64, np.uint64, np.uint64, np.uint64, np.uint64, np.int64, np.int64, np.uint8  # of those fields


def list_runs(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], names: list[bytes], length: int
) -> tuple[Runs, int]:
    """Index the runs of `length` words of the texts that `hash_texts` gave, and count those with stock runs."""
    sizes = np.diff(offsets)
    lengths = np.bincount(np.minimum(sizes[sizes >= min(length, SHORTEST)], length), minlength=length + 1)
    anchors = np.zeros(FOLDS << (len(words) // (16 * FOLDS)).bit_length(), np.uint64)
    entries = enter_runs(words, offsets, length, anchors)
    entries, with_stock = _without_stock_runs(entries, words, offsets, length)
    entries.sort()
    name_offsets = np.cumsum([0, *map(len, names)])
    folded, joined = np.bitwise_or.reduce(anchors.reshape(FOLDS, -1)), np.frombuffer(b"".join(names), np.uint8)
    return Runs(lengths, anchors, folded, entries, words, offsets, name_offsets, joined), with_stock


def _without_stock_runs(
    entries: NDArray[np.uint64], words: NDArray[np.uint64], offsets: NDArray[np.int64], length: int
) -> tuple[NDArray[np.uint64], int]:
    """A run counts if most of its words are the text's own. A text with no such run keeps those with the most."""
    if not (is_stock := _stock_words(words, offsets, min(length, SHORTEST))).any():
        return entries, 0
    own_before = np.append(0, np.cumsum(~is_stock))
    starts, texts = _places(entries, offsets)
    own = own_before[np.minimum(starts + length, offsets[texts + 1])] - own_before[starts]
    most = np.zeros(len(offsets), np.int64)
    np.maximum.at(most, texts, own)
    counts = own >= np.minimum(most[texts], length // 2 + 1)
    return entries[counts], len(np.unique(texts[~counts]))


def _stock_words(words: NDArray[np.uint64], offsets: NDArray[np.int64], length: int) -> NDArray[np.bool_]:
    """Whether each word lies in a run of this length that many different texts have."""
    different = [*{words[start:stop].tobytes(): text for text, (start, stop) in enumerate(pairwise(offsets))}.values()]
    many = min(MANY_TEXTS, max(FEWEST_TEXTS, len(different) // 2 + 1))
    entries = np.sort(enter_runs(words, offsets, length, np.zeros(1, np.uint64)))
    _, counts = np.unique(entries >> 32, return_counts=True)
    entries = entries[np.repeat(counts >= many, counts)]  # few are left for the slower steps
    starts, texts = _places(entries, offsets)
    hashes = entries >> 32
    holders = np.unique((hashes << 32 | texts.astype(np.uint64))[np.isin(texts, different)])
    held, counts = np.unique(holders >> 32, return_counts=True)
    starts = starts[np.isin(hashes, held[counts >= many])]
    is_stock = np.zeros(len(words), np.bool_)
    for step in range(length):
        is_stock[starts + step] = True
    return is_stock


def _places(entries: NDArray[np.uint64], offsets: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first word and the text of each run."""
    starts = (entries & MOST_WORDS).astype(np.int64)
    return starts, np.searchsorted(offsets, starts, side="right") - 1


def write_runs(runs: Runs, file: BinaryIO) -> None:
    for array in (np.array([len(array) for array in runs], np.int64), *runs):
        file.write(array.data.cast("B"))


@lru_cache(maxsize=1)
def open_runs(exclusion: Exclusion) -> Runs:
    """Map the file, or a nameless copy of one that is remote."""
    with storage.open_read(exclusion.path) as source, tempfile.TemporaryFile() as copy:
        if is_remote := storage.is_remote(exclusion.path):
            shutil.copyfileobj(source, copy)
            copy.flush()
        data = mmap.mmap((copy if is_remote else source).fileno(), 0, access=mmap.ACCESS_READ)
    counts = np.frombuffer(data, np.int64, len(DTYPES))
    arrays, at = [], counts.nbytes
    for dtype, count in zip(DTYPES, counts.tolist(), strict=True):
        arrays.append(np.frombuffer(data, dtype, count, at))
        at += arrays[-1].nbytes
    return Runs(*arrays)


def excluded_by(
    exclusion: Exclusion, words: NDArray[np.uint64], offsets: NDArray[np.int64], wanted: list[int]
) -> dict[int, str]:
    """By their places, the wanted texts that hold an excluded run, with the name of the first such run's text."""
    runs = open_runs(exclusion)
    return {
        place: runs.names[runs.name_offsets[text] : runs.name_offsets[text + 1]].tobytes().decode()
        for place, text in Finder(runs).first_texts(words, offsets, wanted).items()
    }
