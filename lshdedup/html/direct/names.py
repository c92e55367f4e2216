"""How the HTML standard treats each tag and each entity, as hash tables that kernels can read."""

from collections import defaultdict
from collections.abc import Mapping
from html.entities import html5

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined
from lshdedup.html.vocabulary import signed, unsigned

Names = NDArray[np.int64]  # (slots, 2) with linear probing: a name's hash, and what it means

SPECIAL = 1 << 0  # a stray end tag does not reach past it
SCOPE = 1 << 1  # nor does the end tag of a block
CLOSES_P = 1 << 2
BLOCK = 1 << 3  # its end tag closes all that is open inside it
OPTIONAL_END = 1 << 4
FORMATTING = 1 << 5  # a parser opens it again if anything but its own end tag closes it
EMBEDS = 1 << 6  # formatting does not reach into it
VOID = 1 << 7
RAW = 1 << 8
TEXT_ONLY = 1 << 9  # like RAW, but with entities
FOR_HEAD = 1 << 10
HEADING = 1 << 11
DEFINITION = 1 << 12
ITEM = 1 << 13
STOPS_ITEM = 1 << 14  # an item inside it does not close one outside
LIST = 1 << 15
RUBY_PART = 1 << 16
DROPS_NEWLINE = 1 << 17
TABLE_PART = 1 << 18
SECTION = 1 << 19
CELL = 1 << 20
HOLDS_NO_TEXT = 1 << 21  # a parser moves text and most elements out of it, to before the table
CHOICE = 1 << 22
IN_CHOICES = 1 << 23  # a <select>, and what is open in it
ROOT = 1 << 24
UNSUPPORTED = 1 << 25
FITS_SVG = 1 << 26  # an HTML tag that SVG has too
HOLDS_HTML = 1 << 27  # in SVG
IN_SVG = 1 << 28
IS_P, IS_TABLE, IS_ROW, IS_COLUMNS, IS_BUTTON, IS_SELECT = (1 << bit for bit in range(29, 35))
LEAVES_SVG = 1 << 35

_BLOCKS = "address article aside blockquote center details dir div dl fieldset figcaption figure footer header hgroup "
_BLOCKS += "listing main menu nav ol pre search section summary ul"
_TAG_LISTS = [
    (SPECIAL | CLOSES_P | BLOCK, _BLOCKS + " dd dt li p h1 h2 h3 h4 h5 h6"),
    (CLOSES_P | BLOCK, "dialog"),
    (SPECIAL | CLOSES_P, "form hr"),
    (SPECIAL | BLOCK, "button select"),
    (SPECIAL | SCOPE | BLOCK | EMBEDS, "applet marquee object"),
    (SPECIAL | SCOPE, "html table caption td th"),
    (OPTIONAL_END, "dd dt li optgroup option p rb rp rt rtc"),
    (FORMATTING, "a b big code em font i nobr s small strike strong tt u"),
    (VOID, "area base basefont bgsound br col embed hr img input keygen link meta param source track wbr"),
    (RAW, "iframe noembed noframes noscript script style"),
    (TEXT_ONLY, "textarea title"),
    (FOR_HEAD, "base basefont bgsound link meta noframes noscript script style title"),
    (HEADING, "h1 h2 h3 h4 h5 h6"),
    (DEFINITION, "dd dt"),
    (ITEM, "li"),
    (LIST, "ol ul"),
    (RUBY_PART, "rb rp rt rtc"),
    (DROPS_NEWLINE, "listing pre textarea"),
    (SPECIAL | TABLE_PART, "caption col colgroup tbody td tfoot th thead tr"),
    (SECTION, "tbody tfoot thead"),
    (CELL, "td th"),
    (HOLDS_NO_TEXT, "colgroup table tbody tfoot thead tr"),
    (CHOICE, "optgroup option"),
    (SPECIAL | ROOT, "body head html"),
    (UNSUPPORTED, "frame frameset image math plaintext selectedcontent template xmp"),
    (FITS_SVG, "a image style title"),
    (FITS_SVG | HOLDS_HTML, "desc foreignobject title"),
    (LEAVES_SVG, "ruby span sub sup var"),  # as does any other tag of these lists that does not fit SVG
    (IS_P, "p"),
    (IS_TABLE, "table"),
    (IS_ROW, "tr"),
    (IS_COLUMNS, "colgroup"),
    (IS_BUTTON, "button"),
    (IS_SELECT, "select"),
]

POINT_BITS = 21  # an entity means one code point, and above these bits perhaps a second
_FACTOR = 0x2545F4914F6CDD1D


@inlined
def mix(hashed: int, byte: int) -> int:
    """One step of a name's hash, which starts at 0. With 64 bits, it can stand for the name."""
    return signed((unsigned(hashed) + unsigned(byte)) * unsigned(_FACTOR))  # a signed product must not overflow


@inlined
def look_up(names: Names, hashed: int) -> int:
    """What a name means, or 0."""
    last = len(names) - 1
    slot = unsigned(hashed >> 40 & last)
    while names[slot, 0] != hashed and names[slot, 0] != 0:
        slot = unsigned(signed(slot) + 1 & last)
    return names[slot, 1]


def hash_of(name: str) -> int:
    hashed = 0
    for byte in name.encode():
        hashed = (hashed + byte) * _FACTOR
    return (hashed + 2**63) % 2**64 - 2**63


def _table(meanings: Mapping[str, int], slots: int) -> Names:
    rows: dict[int, tuple[int, int]] = {}
    for name, meaning in meanings.items():
        slot = (hashed := hash_of(name)) >> 40
        while slot % slots in rows:
            slot += 1
        rows[slot % slots] = hashed, meaning
    table = np.zeros((slots, 2), np.int64)
    table[list(rows)] = list(rows.values())
    return table


def _kinds() -> dict[str, int]:
    kinds: dict[str, int] = defaultdict(int)
    for kind, names in _TAG_LISTS:
        for name in names.split():
            kinds[name] |= kind | (STOPS_ITEM if kind & SPECIAL and name not in ("address", "div", "p") else 0)
    return dict(kinds)


KINDS = _kinds()
TAGS = _table(KINDS, 512)
ENTITIES = _table({name: ord(text[0]) | ord(text[1:] or "\0") << POINT_BITS for name, text in html5.items()}, 4096)
A, BODY, BR, COL, FORM, HEAD, HTML = map(hash_of, ("a", "body", "br", "col", "form", "head", "html"))
NOBR, NOSCRIPT, OPTION, SCRIPT, STYLE, SVG = map(hash_of, ("nobr", "noscript", "option", "script", "style", "svg"))
