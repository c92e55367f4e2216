"""What tags, attributes, roles and class names mean, as one hash table that kernels can read."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined

Bytes = NDArray[np.uint8]
Table = NDArray[np.int32]  # one row for each event, element or block; the columns are named where it is made

# np.intp and np.uintp, which give a kernel's variable one type. An unsigned index spares the check for a negative one.
signed: Callable[[Any], int] = np.intp  # type: ignore[assignment]
unsigned: Callable[[Any], int] = np.uintp  # type: ignore[assignment]

# An element's traits.
INLINE = 1 << 0
VOID = 1 << 1  # has no end tag
RAW = 1 << 2  # its content is not markup
UNSEEN = 1 << 3  # its content is never shown
HIDDEN = 1 << 4  # its content is not shown until a script or a click reveals it
PRE = 1 << 5
LINK = 1 << 6
STRONG = 1 << 7
MEDIA = 1 << 8
CONTROL = 1 << 9
HEADING = 1 << 10
H1 = 1 << 11
PARAGRAPH = 1 << 12
ITEM = 1 << 13
CELL = 1 << 14
FORM = 1 << 15
ARTICLE = 1 << 16
SECTION = 1 << 17
QUOTE = 1 << 18
NAMED = 1 << 19  # has a class, an id or a role
# Landmarks, by tag or role.
HEADER = 1 << 20
NAV = 1 << 21
MAIN_LANDMARK = 1 << 22
ASIDE = 1 << 23
FOOTER = 1 << 24
NOTE = 1 << 25  # a footnote or a notice, which some generators write as <aside>
ROOT = 1 << 26
BREAK = 1 << 27
TITLE = 1 << 28
FOREIGN = 1 << 29  # a <title> or <meta> inside it does not describe the page
METADATA = 1 << 30

# An element's kind, which says how its text is written. The first four are also styles of the text's bytes.
BOLD, EMPHASIS, CODE, FORMULA = 1, 2, 4, 8
ADDED = 16  # the style of a `|` between cells and of the `~~` around struck-out text
STRUCK, SUPERSCRIPT, SUBSCRIPT, INPUT, DROPDOWN, OPTION, NOSCRIPT, SCRIPT = (1 << bit for bit in range(5, 13))
TABLE, ROW, HEADS, LIST, NUMBERED, LIST_ITEM, BLOCKQUOTE = (1 << bit for bit in range(13, 20))
LEVEL_SHIFT = 20  # three bits hold a heading's level
SELECTED, TO_FRAGMENT = 1 << 23, 1 << 24  # an option that is chosen, and a link with a `#`
ONE_LINE, GAP = 1 << 25, 1 << 26  # a table's row that is one block, and a tag in it that would have ended a block
CODE_LINE = 1 << 27  # an inline element of the class `line`, which highlighters show as a block

# What a word in a class or an id suggests.
SAYS_HEADER, SAYS_NAV, SAYS_ASIDE, SAYS_FOOTER, SAYS_COMMENTS, SAYS_CONTENT = 1, 2, 4, 8, 16, 32
SAYS_STATE = 64  # `has-sidebar` describes the page, and is no sidebar
SAYS_LOOSELY = 128  # the word has other common senses, so its suggestion is never certain
SAYS_ADVERT, SAYS_FORUM = 256, 512
CERTAIN = 10  # shifted left by this, a suggestion comes from a name that can mean little else
SAYS_SLOT = 1 << 2 * CERTAIN  # says nothing alone, but `ad-slot` is an advert, where `ad-title` may be a page's content

# Attributes, and the kinds of metadata.
CLASS, ID, ROLE, ITEMPROP, HIDES, STYLE, SOURCE, KIND, VALUE, OPEN, HINT, SOURCES, HREF, ALT, EQUIV = range(1, 16)
TYPE, FIELD_VALUE, SELECTS, MULTIPLE, SIZE, COLUMNS, ROWS, FIRST_NUMBER, PROPERTY = range(16, 25)
NO_TEXT, LINKED_DATA = 1, 2  # what a `type` says
IS_TITLE, IS_DESCRIPTION, IS_ROBOTS, IS_CANONICAL = range(1, 5)

# Each kind of word starts its hash from its own seed.
TAG_SEED, ATTRIBUTE_SEED, ROLE_SEED, NAME_SEED, KIND_SEED, WORD_SEED, TYPE_SEED = range(1, 8)
SLOTS = 2048
BUCKET_BITS = 16

WORD_LISTS = {
    TAG_SEED: [
        (INLINE, "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb rp ruby s samp"),
        (INLINE, "small span strike strong sub sup time tspan tt u var wbr br img input link meta picture source"),
        (INLINE, "script style template noscript title svg path g use defs circle rect desc metadata slot"),
        (INLINE, "rt rtc math"),
        (VOID, "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr"),
        (RAW, "script style xmp iframe noembed noframes plaintext noscript"),
        (
            UNSEEN,
            "script style iframe noembed noframes template title datalist rp desc metadata defs audio video canvas",
        ),
        (UNSEEN, "noscript rt rtc"),
        (HIDDEN, "dialog"),
        (PRE, "pre listing xmp plaintext textarea"),
        (LINK, "a"),
        (STRONG, "b strong"),
        (MEDIA, "img source video audio iframe embed object frame image amp-img"),
        (CONTROL, "button select textarea label"),
        (HEADING, "h1 h2 h3 h4 h5 h6"),
        (H1, "h1"),
        (PARAGRAPH, "p"),
        (ITEM, "li dt dd"),
        (CELL, "td th"),
        (FORM, "form"),
        (ARTICLE, "article"),
        (SECTION, "section"),
        (QUOTE, "blockquote figure"),
        (HEADER, "header"),
        (NAV, "nav"),
        (MAIN_LANDMARK, "main"),
        (ASIDE, "aside"),
        (FOOTER, "footer"),
        (ROOT, "html body"),
        (BREAK, "br"),
        (TITLE, "title"),
        (FOREIGN, "svg math template"),
        (METADATA, "meta link"),
    ],
    ATTRIBUTE_SEED: [
        (CLASS, "class"),
        (ID, "id"),
        (ROLE, "role"),
        (ITEMPROP, "itemprop"),
        (HIDES, "hidden"),
        (STYLE, "style"),
        (SOURCE, "src data poster xlink:href data-src data-original data-lazy data-lazy-src"),
        (SOURCES, "srcset data-srcset data-lazy-srcset"),
        (KIND, "name rel"),
        (VALUE, "content"),
        (HREF, "href"),
        (ALT, "alt"),
        (EQUIV, "http-equiv"),
        (OPEN, "open"),
        (TYPE, "type"),
        (FIELD_VALUE, "value"),
        (SELECTS, "selected"),
        (MULTIPLE, "multiple"),
        (SIZE, "size"),
        (COLUMNS, "colspan"),
        (ROWS, "rowspan"),
        (FIRST_NUMBER, "start"),
        (PROPERTY, "property"),
        (HINT, "aria-label data-testid data-test-id data-test data-component data-module data-widget_type"),
    ],
    ROLE_SEED: [
        (HEADER, "banner"),
        (NAV, "navigation menubar search"),
        (MAIN_LANDMARK, "main"),
        (ASIDE, "complementary dialog alertdialog"),
        (FOOTER, "contentinfo"),
        (ARTICLE, "article"),
        (NOTE, "note doc-footnote doc-endnotes doc-notice doc-tip"),
    ],
    NAME_SEED: [
        (SAYS_HEADER, "masthead topbar header banner head top logo branding hd"),
        (SAYS_NAV, "nav navbar navigation menu breadcrumb breadcrumbs pagination navheader navfooter"),
        (SAYS_NAV, "mainmenu topnav sidenav subnav docnav toc pager skip"),
        (SAYS_ASIDE, "sidebar aside ad ads advert adverts advertisement sponsored side widget related promo"),
        (SAYS_ASIDE, "share social newsletter cookie cookies consent popup modal rail"),
        (SAYS_ADVERT, "ad ads advert adverts advertisement sponsored"),
        (SAYS_SLOT, "slot unit banner placeholder container wrapper box gpt dfp"),
        (SAYS_FORUM, "forum forums thread topic question discussion"),
        (SAYS_FOOTER, "footer colophon copyright foot bottom legal ft"),
        (SAYS_COMMENTS, "comments commentlist disqus comment respond replies"),
        (SAYS_CONTENT, "content main article post entry story"),
        (SAYS_STATE, "has with without no is not and show hide open fixed sticky layout template"),
        (SAYS_LOOSELY, "header banner head top logo branding hd toc pager skip side widget related promo share social"),
        (SAYS_LOOSELY, "newsletter cookie cookies consent popup modal rail foot bottom legal ft comment replies"),
        (SAYS_LOOSELY, "menu copyright"),
    ],
    KIND_SEED: [(IS_DESCRIPTION, "description"), (IS_ROBOTS, "robots"), (IS_CANONICAL, "canonical")],
    TYPE_SEED: [
        (NO_TEXT, "hidden password checkbox radio file image range color"),
        (LINKED_DATA, "application/ld+json"),
    ],
}
TAG_KINDS = [
    (BOLD, "b strong"),
    (EMPHASIS, "em i"),
    (CODE, "code kbd samp tt"),
    (FORMULA, "math"),
    (STRUCK, "del s strike"),
    (SUPERSCRIPT, "sup"),
    (SUBSCRIPT, "sub"),
    (INPUT, "input"),
    (DROPDOWN, "select"),
    (OPTION, "option"),
    (NOSCRIPT, "noscript"),
    (SCRIPT, "script"),
    (TABLE, "table"),
    (ROW, "tr"),
    (HEADS, "th thead caption"),
    (LIST, "ul ol menu"),
    (NUMBERED, "ol"),
    (LIST_ITEM, "li"),
    (BLOCKQUOTE, "blockquote"),
    *((level << LEVEL_SHIFT, f"h{level}") for level in range(1, 7)),
]


@inlined
def mix(hashed: int, byte: int) -> int:
    """One step of 32-bit FNV-1a, blind to the case of ASCII letters."""
    return ((hashed ^ (byte | 32)) * 0x01000193) & 0xFFFFFFFF


@inlined
def start_hash(seed: int) -> int:
    return (seed * 0x9E3779B1) & 0xFFFFFFFF


@inlined
def bucket_of(hashed: int) -> int:
    """The word's row in the model's weights."""
    return (hashed ^ (hashed >> BUCKET_BITS)) & ((1 << BUCKET_BITS) - 1)


@inlined
def slot_of(meanings: NDArray[np.int64], hashed: int) -> int:
    slot = (hashed >> 8) & (SLOTS - 1)
    while meanings[slot] != 0 and (meanings[slot] & 0xFFFFFFFF) != hashed:
        slot = (slot + 1) & (SLOTS - 1)
    return slot


@inlined
def meaning_of(meanings: NDArray[np.int64], hashed: int) -> int:
    """What MEANINGS holds for a word, or 0."""
    return meanings[slot_of(meanings, hashed)] >> 32


def _build() -> NDArray[np.int64]:
    """int64[2 * SLOTS] with linear probing: the meaning in the high half and the hash in the low, then tags' kinds."""
    step, start = getattr(mix, "py_func", mix), getattr(start_hash, "py_func", start_hash)  # compiles nothing
    table = [0] * (2 * SLOTS)

    def enter(seed: int, word: str) -> int:
        hashed = start(seed)
        for byte in word.encode():
            hashed = step(hashed, byte)
        slot: int = (hashed >> 8) % SLOTS
        while table[slot] and table[slot] & 0xFFFFFFFF != hashed:
            slot = (slot + 1) % SLOTS
        table[slot] |= hashed
        return slot

    for seed, entries in WORD_LISTS.items():
        for meaning, words in entries:
            for word in words.split():
                table[enter(seed, word)] |= meaning << 32
    for kind, words in TAG_KINDS:
        for word in words.split():
            table[SLOTS + enter(TAG_SEED, word)] |= kind
    return np.array(table, np.int64)


MEANINGS = _build()
