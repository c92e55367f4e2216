"""The shorter forms of a signature."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

PART_LENGTHS = (5, 5, 20, 5, 5)  # of a fingerprint, for each region
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def shorten(signatures: NDArray[np.uint32]) -> NDArray[np.uint16]:
    """16 bits of each value (b-bit MinHash; Li and König, 2010), on which estimates and bands work.

    The low bits of an affine permutation depend only on the shingle's low bits, so two shingles that agree there
    would agree under all 128. Multiplying first makes each accidental agreement independent, at 1 in 65,536.
    """
    return ((signatures * np.uint32(0x9E3779B1)) >> np.uint32(16)).astype(np.uint16)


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
