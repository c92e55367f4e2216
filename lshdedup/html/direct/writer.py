"""The markup that is written so far, and the elements that are open at its end."""

from typing import Any

import numpy as np

from lshdedup.compiled import inlined, kernel
from lshdedup.html.direct import names as n
from lshdedup.html.vocabulary import Bytes, signed, unsigned
from lshdedup.tokens.vectors import WIDTH, copy_bytes

MOST_DEPTH = 256  # these bounds also keep the time linear
MOST_ATTRIBUTES = 64
MOST_LATE_COMMENTS = 32

WRITER = np.dtype(
    [
        ("size", np.int64),  # of the markup
        ("top", np.int64),  # the row of the innermost open element; row 0 is the document
        ("phase", np.int64),
        ("doctype", np.int64),
        ("in_form", np.bool_),  # no </form> has come since the last <form>
        ("late_count", np.int64),
        # For each open element: its kind, the hash of its name, and where the markup spells that name.
        ("kinds", np.int64, MOST_DEPTH),
        ("names", np.int64, MOST_DEPTH),
        ("starts", np.int64, MOST_DEPTH),
        ("lengths", np.int64, MOST_DEPTH),
        ("attributes", np.int64, MOST_ATTRIBUTES),  # the hashed names of those in the tag at hand
        ("late", np.int64, (MOST_LATE_COMMENTS, 3)),  # comments after the body: the phase, the start and the stop
    ],
    align=True,
)
Writer = Any  # one record of WRITER

LT, GT, SLASH = b"<>/"


class NeedsTree(Exception):
    """The page is not one that can be written in one pass."""


def spelled(text: str) -> int:
    """Up to 8 characters as one number, for `write`."""
    return int.from_bytes(text.encode(), "little")


@inlined
def byte_at(data: Bytes, at: int) -> int:
    return signed(data[unsigned(at)])


@inlined
def write(out: Bytes, size: int, spelling: int) -> int:
    """Add the bytes of a number, lowest first. Returns the new size, as `copy` does."""
    while spelling:
        out[unsigned(size)] = spelling & 0xFF
        size, spelling = size + 1, spelling >> 8
    return size


@inlined
def copy(source: Bytes, start: int, stop: int, out: Bytes, size: int) -> int:
    for at in range(start, stop, WIDTH):
        copy_bytes(source, at, out, size + at - start)
    return size + stop - start


@inlined
def top_kind(writer: Writer) -> int:
    return writer.kinds[unsigned(writer.top)]


@inlined
def top_name(writer: Writer) -> int:
    return writer.names[unsigned(writer.top)]


@inlined
def push(writer: Writer, kind: int, name: int, start: int, length: int) -> None:
    writer.top += 1
    if writer.top == MOST_DEPTH:
        raise NeedsTree("deep nesting")
    row = unsigned(writer.top)
    writer.kinds[row], writer.names[row], writer.starts[row], writer.lengths[row] = kind, name, start, length


@kernel
def imply(writer: Writer, out: Bytes, tags: n.Names, spelling: int) -> None:
    """Open an element whose start tag the page leaves out."""
    start = write(out, writer.size, LT)
    stop, name = write(out, start, spelling), 0
    for at in range(start, stop):
        name = n.mix(name, byte_at(out, at))
    writer.size = write(out, stop, GT)
    push(writer, n.look_up(tags, name), name, start, stop - start)


@kernel
def pop(writer: Writer, out: Bytes) -> None:
    start, length = writer.starts[unsigned(writer.top)], writer.lengths[unsigned(writer.top)]
    size = write(out, writer.size, LT | SLASH << 8)
    for at in range(length):
        out[unsigned(size + at)] = out[unsigned(start + at)]
    writer.size = write(out, size + length, GT)
    writer.top -= 1


@kernel
def close(writer: Writer, out: Bytes, row: int) -> None:
    """Close the open element of that row, and all inside it. Row 0 closes nothing."""
    while 0 < row <= writer.top:
        in_cell = writer.kinds[unsigned(row)] & (n.TABLE_PART | n.IS_TABLE)  # whose end is the end of its formatting
        if row < writer.top and top_kind(writer) & (n.EMBEDS if in_cell else n.EMBEDS | n.FORMATTING):
            raise NeedsTree("formatting that is not closed")
        pop(writer, out)


@inlined
def innermost(writer: Writer, name: int, kinds: int, barriers: int) -> int:
    """The row of the innermost element with that name or one of those kinds, or 0 if one of `barriers` comes first."""
    for row in range(writer.top, 0, -1):
        if writer.names[unsigned(row)] == name or writer.kinds[unsigned(row)] & kinds:
            return row
        if writer.kinds[unsigned(row)] & barriers:
            break
    return 0
