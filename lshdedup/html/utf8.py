"""Tell whether bytes are UTF-8, several times as fast as decoding them, since most of a page is ASCII."""

import numpy as np

from lshdedup.compiled import kernel
from lshdedup.html.vocabulary import Bytes, signed, unsigned
from lshdedup.tokens.vectors import WIDTH, bytes_between, lowest_bit


def is_utf8(content: bytes) -> bool:
    return _is_utf8(np.frombuffer(content, np.uint8))


@kernel
def _is_utf8(data: Bytes) -> bool:
    at = 0
    while at < len(data):
        lead = signed(data[unsigned(at)])
        if lead < 0x80:
            at += lowest_bit(bytes_between(data, at, 0x80, 0xFF)) if at + WIDTH <= len(data) else 1
            continue
        stop = at + 2 + (lead >= 0xE0) + (lead >= 0xF0)
        if lead < 0xC2 or lead > 0xF4 or stop > len(data):
            return False
        # After these four leads, the second byte has a narrower range: no overlong form, surrogate or excess.
        least, most = 0x80 + 0x20 * (lead == 0xE0) + 0x10 * (lead == 0xF0), 0xBF - 0x20 * (lead == 0xED)
        if not least <= data[unsigned(at + 1)] <= (0x8F if lead == 0xF4 else most):
            return False
        if data[unsigned(stop - 1)] >> 6 != 2 or (lead >= 0xF0 and data[unsigned(at + 2)] >> 6 != 2):
            return False
        at = stop
    return True
