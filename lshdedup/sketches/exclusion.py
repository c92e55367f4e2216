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
from lshdedup.compiled import inlined, kernel
from lshdedup.sketches.batch import Exclusion
from lshdedup.tokens import mix

SHORTEST = 8  # a text with fewer words than a run counts as a whole, if it has this many
MOST_WORDS = 2**32 - 1
BASE = np.uint64(0x9E3779B97F4A7C15)
HALF, LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
NO_TEXT = -1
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
    entries = _enter(words, offsets, length, anchors)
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
    found = _first_texts(words, offsets, np.array(wanted, np.int64), *runs[:6])
    return {
        place: runs.names[runs.name_offsets[found[place]] : runs.name_offsets[found[place] + 1]].tobytes().decode()
        for place in np.flatnonzero(found != NO_TEXT).tolist()
    }


@inlined
def _anchoring(length: int) -> tuple[int, int, np.uint64]:
    """The words in an anchor, the step between anchors, and a factor that rolls older words out of an anchor's hash."""
    size = min(length, SHORTEST)
    return size, min(length - size + 1, SHORTEST), np.uint64(2) << np.uint64(63 // size)


@inlined
def _in_filter(anchors: NDArray[np.uint64], anchor: np.uint64) -> tuple[np.uint64, np.uint64]:
    """An anchor's place in the filter, and its bits there."""
    value, bits = mix(anchor), np.uint64(0)
    for shift in (0, 6, 12):
        bits |= np.uint64(1) << (value >> np.uint64(shift) & np.uint64(63))
    return value >> HALF & np.uint64(len(anchors) - 1), bits


@kernel
def _enter(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], length: int, anchors: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """Fill the filter, and return the unsorted entries."""
    size, step, factor = _anchoring(length)
    leaving = np.uint64(1)
    for _ in range(length):
        leaving *= BASE
    entries, count = np.empty(len(words), np.uint64), 0
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        anchor = run = np.uint64(0)
        due = start + size - 1
        for at in range(start, stop if stop - start >= size else start):
            word = mix(words[at])
            anchor, run = anchor * factor + word, run * BASE + word
            if at == due:
                place, bits = _in_filter(anchors, anchor)
                anchors[place] |= bits
                due += step
            if at - length >= start:
                run -= mix(words[at - length]) * leaving
            if at - length + 1 >= start or at == stop - 1:
                entries[count] = mix(run) & ~LOW | np.uint64(max(start, at - length + 1))
                count += 1
    return entries[:count]


@kernel
def _first_texts(
    page_words: NDArray[np.uint64],
    page_offsets: NDArray[np.int64],  # (m + 1) into page_words
    wanted: NDArray[np.int64],
    lengths: NDArray[np.int64],
    anchors: NDArray[np.uint64],
    folded: NDArray[np.uint64],
    entries: NDArray[np.uint64],
    words: NDArray[np.uint64],
    offsets: NDArray[np.int64],
) -> NDArray[np.int64]:
    """(m) the excluded text that each shares a run with, or NO_TEXT."""
    size, step, factor = _anchoring(len(lengths) - 1)
    found = np.full(len(page_offsets) - 1, NO_TEXT, np.int64)
    for page in wanted:
        own, anchor = page_words[page_offsets[page] : page_offsets[page + 1]], np.uint64(0)
        for at in range(len(own)):
            anchor = anchor * factor + mix(own[at])
            place, bits = _in_filter(anchors, anchor)
            if folded[place & np.uint64(len(folded) - 1)] & bits == bits and anchors[place] & bits == bits:
                last = at - size + 1
                found[page] = _text_at(own, max(0, last - step + 1), last, lengths, entries, words, offsets)
                if found[page] != NO_TEXT:
                    break
    return found


@kernel
def _text_at(
    own: NDArray[np.uint64],
    first: int,
    last: int,
    lengths: NDArray[np.int64],
    entries: NDArray[np.uint64],
    words: NDArray[np.uint64],
    offsets: NDArray[np.int64],
) -> int:
    """The text of a run that starts at one of these places in a page. A short text can only start at its anchor."""
    full = len(lengths) - 1
    for start in range(first, last + 1):
        run = np.uint64(0)
        for length in range(1, min(full, len(own) - start) + 1):
            run = run * BASE + mix(own[start + length - 1])
            if not lengths[length] or (length < full and start < last):
                continue
            key = mix(run) & ~LOW
            at = np.searchsorted(entries, key)
            while at < len(entries) and entries[at] & ~LOW == key:
                place = np.int64(entries[at] & LOW)
                text = np.searchsorted(offsets, place + 1) - 1
                same = min(full, offsets[text + 1] - place) == length
                for word in range(length):
                    same = same and words[place + word] == own[start + word]
                if same:
                    return int(text)
                at += 1
    return NO_TEXT
