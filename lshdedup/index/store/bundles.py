"""The bundles of the evidence file, which can be read without the database.

A bundle is its count of pages, the serial number and size of each, and then their evidence as one zstd frame.
"""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from lshdedup.errors import LshdedupError

PLACE = np.dtype([("place", np.uint64), ("bytes", np.uint32), ("checksum", np.uint32)])  # of a bundle
Place = tuple[int, int, int]
NO_PLACE = (0, 0, 0)


def bundle_of(pages: Mapping[int, bytes]) -> bytes:
    head = np.array([len(pages), *pages, *map(len, pages.values())], "<u4").tobytes()
    return head + bytes(pa.Codec("zstd", 3).compress(b"".join(pages.values()), asbytes=True))


def read_bundles(file: Path, bundles: Iterable[tuple[int, int, int, list[int]]]) -> Iterator[tuple[int, bytes]]:
    """Each bundle is given by its place, and the serial numbers that are wanted of it."""
    codec = pa.Codec("zstd")
    with open(file, "rb", buffering=0) as source:
        size = os.fstat(source.fileno()).st_size
        for place, length, checksum, wanted in bundles:
            data = os.pread(source.fileno(), length, place) if place + length <= size else b""
            if not data or zlib.crc32(data) != checksum:
                raise damaged(file)
            count = int.from_bytes(data[:4], "little")
            serials, sizes = np.frombuffer(data, "<u4", 2 * count, 4).reshape(2, count).tolist()
            whole = codec.decompress(data[4 + 8 * count :], sum(sizes), asbytes=True)
            for serial in wanted:
                if serial not in serials:
                    raise damaged(file)
                start = sum(sizes[: (number := serials.index(serial))])
                yield serial, whole[start : start + sizes[number]]


def damaged(file: Path) -> LshdedupError:
    return LshdedupError(f"{file} is damaged; restore it, or delete it and run `lshdedup migrate` on its index.")
