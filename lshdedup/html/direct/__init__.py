"""Write a page as regular markup in one pass, without building its tree.

On most pages, an HTML parser only ever adds to the end of the tree, so a stack of open elements is enough to write what
lexbor would, in a fraction of its time. A page that needs more, such as one whose misnested tags must be moved, is left
to lexbor, which is also what the tests compare with. The one difference is that names in SVG stay in lower case.
"""

from typing import NamedTuple

import numpy as np

from lshdedup.html.direct.names import ENTITIES, TAGS
from lshdedup.html.direct.reading import write_page
from lshdedup.html.direct.writer import WRITER, NeedsTree
from lshdedup.tokens.vectors import WIDTH

MOST_BYTES = 4 * 2**20  # the room for the worst case counts against a page's memory
GROWTH = 9  # no piece of a page grows more; the worst is a <td> that implies its row and the table's body
PADDING = bytes(2 * WIDTH)


class Written(NamedTuple):
    markup: bytes
    noscripts: list[bytes]  # the content of each <noscript>


def write_directly(html: bytes) -> Written | None:
    """`html` is valid UTF-8. Returns None if the page needs a tree."""
    if len(html) > MOST_BYTES:
        return None
    if b"\r" in html:
        html = html.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    out = np.empty(GROWTH * len(html) + len(PADDING), np.uint8)
    noscripts = np.empty((len(html) // len("<noscript>"), 2), np.int32)
    padded = np.frombuffer(html + PADDING, np.uint8)
    try:
        size, count = write_page(padded, len(html), TAGS, ENTITIES, np.empty(1, WRITER), out, noscripts)
    except NeedsTree:
        return None
    spans = noscripts[:count].tolist() if count else ()
    return Written(out[:size].tobytes(), [html[start:stop] for start, stop in spans])
