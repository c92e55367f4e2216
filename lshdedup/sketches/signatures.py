"""A page's fingerprint, from its regions' signatures."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

PART_LENGTHS = (5, 5, 20, 5, 5)  # of a fingerprint, for each region
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def fingerprint_of(parts: Sequence[tuple[bytes, NDArray[np.uint16]] | None]) -> str:
    """40 characters from each region's digest and shortened signature, or None for an empty region."""
    characters = []
    for part, length in zip(parts, PART_LENGTHS, strict=True):
        if part is None:
            characters.append("0" * length)
            continue
        digest, values = part
        characters += [DIGITS[value % len(DIGITS)] for value in values[: length - 1].tolist()]
        characters.append(DIGITS[1 + int.from_bytes(digest[:4]) % (len(DIGITS) - 1)])  # only an empty part is all 0
    return "".join(characters)
