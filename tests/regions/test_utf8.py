from itertools import product

import pytest

from lshdedup.html.utf8 import is_utf8

EDGES = bytes.fromhex("00 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ed ef f0 f1 f4 f5 ff")


@pytest.mark.parametrize(("before", "after"), [(0, 0), (62, 70)])
def test_bytes_are_valid_if_python_decodes_them(before, after):
    for length in range(5):
        for middle in product(EDGES, repeat=length):
            content = b"a" * before + bytes(middle) + b"a" * after
            assert is_utf8(content) == (len(content.decode(errors="ignore").encode()) == len(content)), content
