"""Evidence as an index stores it: of the words, only those of main, in three bytes each.

All that comes before the words is written in varints. A block's ends and a symbol's place count from the one before.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import Evidence, open_page, short_word, word_span

Packed = NDArray[np.uint8]
MOST_BYTES = 20  # that one value of the evidence can take
LOW = 0xFFFFFFFF


def shorten_evidence(evidence: Evidence, spans: NDArray[np.int64]) -> list[bytes]:
    """That of n pages, whose starts and stops are in `spans` (n, 2). No template may have changed it."""
    packed = np.empty(MOST_BYTES * int(np.diff(spans).sum()), np.uint8)
    offsets = np.zeros(len(spans) + 1, np.int64)
    _shorten(evidence.copy(), spans.copy(), packed, offsets)
    data, ends = packed[: offsets[-1]].tobytes(), offsets.tolist()
    return [data[start:stop] for start, stop in pairwise(ends)]


def restore_evidence(packed: bytes) -> Evidence:
    """The words outside main come back as zeros, so that each block keeps its length."""
    return _restore(np.frombuffer(packed, np.uint8)) if packed else np.empty(0, np.int64)


@kernel
def _shorten(evidence: Evidence, spans: NDArray[np.int64], packed: Packed, offsets: NDArray[np.int64]) -> None:
    size = 0
    for number in range(len(spans)):
        if spans[number, 1] > spans[number, 0]:
            whole = evidence[spans[number, 0] : spans[number, 1]]
            page, size = open_page(whole), _put(packed, size, len(whole))
            for value in whole[: p.HEADER + len(page.blocks)]:
                size = _put(packed, size, value)
            before = 0
            for ends in page.ends:
                size, before = _put(packed, _put(packed, size, ends - before >> 32), ends - before & LOW), ends
            for target in page.targets:
                size = _put(packed, size, target)
            before = 0
            for entry in page.symbols:
                size, before = _put(packed, _put(packed, size, (entry >> 32) - before), entry & LOW), entry >> 32
            for block in range(len(page.blocks)):
                start, stop = word_span(page.ends, block)
                for at in range(start, stop if page.blocks[block] & p.OWN else start):
                    word = short_word(page.words[at])
                    packed[size], packed[size + 1], packed[size + 2] = word & 255, word >> 8 & 255, word >> 16
                    size += 3
        offsets[number + 1] = size


@kernel
def _restore(packed: Packed) -> Evidence:
    length, at = _get(packed, 0)
    evidence = np.zeros(length, np.int64)
    for place in range(p.HEADER):
        evidence[place], at = _get(packed, at)
    evidence[p.FLAGS] |= p.SHORTENED
    page = open_page(evidence)
    for block in range(len(page.blocks)):
        page.blocks[block], at = _get(packed, at)
    for block in range(len(page.blocks)):
        symbols, at = _get(packed, at)
        words, at = _get(packed, at)
        page.ends[block] = (page.ends[block - 1] if block else 0) + (symbols << 32 | words)
    for target in range(len(page.targets)):
        page.targets[target], at = _get(packed, at)
    place = 0
    for entry in range(len(page.symbols)):
        step, at = _get(packed, at)
        code, at = _get(packed, at)
        place += step
        page.symbols[entry] = place << 32 | code
    for block in range(len(page.blocks)):
        start, stop = word_span(page.ends, block)
        for word in range(start, stop if page.blocks[block] & p.OWN else start):
            page.words[word] = np.int64(packed[at]) | np.int64(packed[at + 1]) << 8 | np.int64(packed[at + 2]) << 16
            at += 3
    return evidence


@inlined
def _put(packed: Packed, at: int, value: int) -> int:
    """Seven bits in each byte, the lowest first. Returns where the next value goes."""
    while value >> 7 != 0:
        packed[at] = value & 127 | 128
        at, value = at + 1, value >> 7 & (1 << 57) - 1
    packed[at] = value
    return at + 1


@inlined
def _get(packed: Packed, at: int) -> tuple[int, int]:
    value = shift = 0
    while packed[at] & 128:
        value, shift, at = value | int(np.int64(packed[at] & 127)) << shift, shift + 7, at + 1
    return value | int(np.int64(packed[at])) << shift, at + 1
