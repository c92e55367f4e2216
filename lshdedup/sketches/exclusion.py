"""The test behind `--exclude`: whether a page shares a run of words with any of many texts.

The texts' runs lie sorted by hash in one file, which each worker maps. A hit is confirmed on the words. Few places in a
page get that far: every run holds one of the texts' anchors, which are every sixth or so of their runs of 8 words, and
those are in a Bloom filter. A folded copy of it, small enough for the processor's cache, is asked first.
"""

import mmap
import shutil
import tempfile
from functools import lru_cache
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.sketches.batch import Exclusion
from lshdedup.sketches.runs import NO_TEXT, SHORTEST, enter_runs, first_texts

MOST_WORDS = 2**32 - 1
FOLDS = 8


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


def list_runs(words: NDArray[np.uint64], offsets: NDArray[np.int64], names: list[bytes], length: int) -> Runs:
    """Index the runs of `length` words of the texts that `hash_texts` gave."""
    sizes = np.diff(offsets)
    lengths = np.bincount(np.minimum(sizes[sizes >= min(length, SHORTEST)], length), minlength=length + 1)
    anchors = np.zeros(FOLDS << (len(words) // (16 * FOLDS)).bit_length(), np.uint64)
    entries = enter_runs(words, offsets, length, anchors)
    entries.sort()
    name_offsets = np.cumsum([0, *map(len, names)])
    folded, joined = np.bitwise_or.reduce(anchors.reshape(FOLDS, -1)), np.frombuffer(b"".join(names), np.uint8)
    return Runs(lengths, anchors, folded, entries, words, offsets, name_offsets, joined)


def write_runs(runs: Runs, file: BinaryIO) -> None:
    for array in (np.array([len(array) for array in runs], np.int64), *runs):
        file.write(array.data.cast("B"))


@lru_cache(maxsize=1)
def open_runs(exclusion: Exclusion) -> Runs:
    """Map the file, or a nameless copy of one that is remote."""
    with storage.open_read(exclusion.path) as source:
        if storage.is_remote(exclusion.path):
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(source, copy)
                copy.flush()
                data = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
        else:
            data = mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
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
    found = first_texts(words, offsets, np.array(wanted, np.int64), runs)
    return {
        place: runs.names[runs.name_offsets[found[place]] : runs.name_offsets[found[place] + 1]].tobytes().decode()
        for place in np.flatnonzero(found != NO_TEXT).tolist()
    }
