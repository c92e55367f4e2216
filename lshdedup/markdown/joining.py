"""Join some of a page's pieces into one Markdown text."""

import marshal
import re
from collections.abc import Iterator
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.markdown.pieces import BULLET, LISTING, PARAGRAPH, QUOTE, ROW
from lshdedup.tokens.forms import normalised

PADDED_COLUMNS = 64  # a short row is filled up only so far, or one long row could make a table's size quadratic
TICKS = re.compile(rb"`{3,}")


class Holder(NamedTuple):
    """A list's item or a quote. The first of a page's holders is the page."""

    outer: int  # the holder around it
    marker: int  # an item's number, BULLET or QUOTE
    in_list: int  # the element of an item's list


def joined_markdown(pieces: bytes, taken: NDArray[np.bool_]) -> str:
    places, texts, rows, languages = marshal.loads(pieces)
    holders, chosen = list(map(Holder._make, rows)), taken.tolist()
    parts: list[bytes] = []
    before: list[int] = []
    form_before = PARAGRAPH
    second_style: set[int] = set()  # the lists whose markers differ, since they follow another list directly
    for holder, form, text in _leaves(compress(places, chosen), compress(texts, chosen), languages):
        if not holder:
            parts += [b"\n\n", text]
            before = []
            continue
        path = _path(holders, holder)
        shared = 0
        while shared < min(len(path), len(before)) and path[shared] == before[shared]:
            shared += 1
        if shared < min(len(path), len(before)):
            left, entered = before[shared], path[shared]
            same_kind = _marker(holders[left].marker, False)[-2:] == _marker(holders[entered].marker, False)[-2:]
            old_list, new_list = holders[left].in_list, holders[entered].in_list
            if same_kind and new_list != old_list and old_list not in second_style:
                second_style.add(new_list)
        markers = [_marker(holders[each].marker, holders[each].in_list in second_style) for each in path]
        indents = [marker if marker == b"> " else b" " * len(marker) for marker in markers]
        indent = b"".join(indents[:shared])
        tight = _follows_tightly(holders, before[shared:], path[shared:], shared > 0 and form_before == PARAGRAPH)
        parts += [b"\n" if tight else b"\n" + indent.rstrip() + b"\n", indent, *markers[shared:]]
        parts.append(_indented(text, b"".join(indents)) if b"\n" in text else text)
        before, form_before = path, form
    return normalised("NFC", b"".join(parts[1:]))


def _leaves(
    places: Iterator[tuple[int, int, int]], texts: Iterator[bytes], languages: dict[int, bytes]
) -> Iterator[tuple[int, int, bytes]]:
    """Each paragraph, heading, table and listing, after its holder and its form."""
    for (holder, form, element), group in groupby(zip(places, texts, strict=True), lambda pair: pair[0]):
        if form == ROW:
            yield holder, form, _table([text for _, text in group])
        elif form == LISTING:
            yield holder, form, _listing([text for _, text in group], languages[element])
        elif form == PARAGRAPH:
            yield from ((holder, form, text.replace(b"\n", b"  \n")) for _, text in group)
        else:
            yield from ((holder, form, b"#" * form + b" " + text) for _, text in group)


def _table(lines: list[bytes]) -> bytes:
    """A table must have a row of headings, so the first row serves as that."""
    rows = [[cell.strip() for cell in line.split(b"\t")] for line in lines]
    width = max(map(len, rows))
    rows[:1] = [rows[0] + [b""] * (width - len(rows[0])), [b"---"] * width]
    return b"\n".join(b"| %b |" % b" | ".join(row + [b""] * (min(width, PADDED_COLUMNS) - len(row))) for row in rows)


def _listing(lines: list[bytes], language: bytes) -> bytes:
    code = b"\n".join(line.removesuffix(b"\n") for line in lines).replace(b"\r", b"\n").lstrip(b"\n").rstrip()
    fence = max(TICKS.findall(code), key=len, default=b"``") + b"`"
    return b"%b%b\n%b\n%b" % (fence, language, code, fence)


def _path(holders: list[Holder], holder: int) -> list[int]:
    """A holder after all those around it."""
    path = []
    while holder:
        path.append(holder)
        holder = holders[holder].outer
    return path[::-1]


def _marker(number: int, in_second_style: bool) -> bytes:
    bullet, numbered = (b"* ", b"%d) ") if in_second_style else (b"- ", b"%d. ")
    return b"> " if number == QUOTE else bullet if number == BULLET else numbered % number


def _follows_tightly(holders: list[Holder], left: list[int], entered: list[int], after_paragraph: bool) -> bool:
    """An item needs no empty line after one of its own list, nor under the text of the item that holds its list."""
    if not entered or holders[item := entered[0]].marker == QUOTE:
        return False
    if left:
        return holders[left[0]].marker != QUOTE and holders[left[0]].in_list == holders[item].in_list
    return after_paragraph and holders[item].marker in (BULLET, 1) and holders[holders[item].outer].marker != QUOTE


def _indented(text: bytes, indent: bytes) -> bytes:
    first, *lines = text.split(b"\n")
    return b"\n".join([first, *(indent + line if line else indent.rstrip() for line in lines)])
