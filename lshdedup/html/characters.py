"""For the remaining numba kernels. This file goes with the last of them."""

from lshdedup.compiled import inlined
from lshdedup.html.vocabulary import Bytes, signed


@inlined
def read_character(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The code point that starts at `at`, and its length in UTF-8."""
    length = min(2 + (markup[at] >= 0xE0) + (markup[at] >= 0xF0), stop - at)
    point = signed(markup[at]) & (0x7F >> length)
    for offset in range(1, length):
        point = point << 6 | (signed(markup[at + offset]) & 0x3F)
    return min(point, 0x10FFFF), length
