"""A page once it is split: its regions and metadata, and all that it shows in order."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline
from lshdedup.regions.roles import END, IN_MAIN, NEAR
from lshdedup.tokens.forms import normalised


class Layout(NamedTuple):
    """With the role (roles.pxd) of each block and target."""

    text: bytes  # each block, and END after it
    roles: NDArray[np.uint16]  # of each block
    targets: NDArray[np.int64]  # main's links, the media and empty elements in and near it, and any redirect
    scripted: bool = False  # scripts may show more than the markup does
    language: int = 0  # the first two letters of its code


class Split(NamedTuple):
    texts: tuple[bytes, ...]  # UTF-8, in the order of REGIONS, with one NUL between blocks
    title: str
    description: str
    robots: str
    canonical_url: str  # resolved against any <base href>, and not yet against the page's URL
    guess: bool  # main is only a guess
    layout: Layout
    is_main: NDArray[np.bool_]  # for each block. This and the next two are there if outlines were asked for
    outline: Outline | None
    main_targets: NDArray[np.bool_]  # whether each of the outline's targets belongs to main


def lay_out_document(fields: Iterable[str], body: bytes) -> Layout:
    """A text with front matter, whose fields stand beside its body."""
    blocks = [*(field.encode("utf-8", "replace") for field in fields), body]
    text = b"".join(block.replace(END, b" ") + END for block in blocks)
    return Layout(text, np.array([NEAR] * (len(blocks) - 1) + [IN_MAIN], np.uint16), np.empty(0, np.int64))


def laid_out_text(title: str, layout: Layout) -> bytes:
    """The text to tokenise for a page that has a layout."""
    return b"".join([title.encode("utf-8", "replace").replace(END, b" "), END, layout.text])


def joined_text(text: bytes, taken: NDArray[np.bool_]) -> str:
    """Some of the blocks of a layout's text, with a line for each."""
    blocks = compress(text.split(END), taken.tolist())
    return normalised("NFC", b"\n".join(blocks).replace(b"\0", b"\n"))
