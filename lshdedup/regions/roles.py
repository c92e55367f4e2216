"""The part that each block and each target plays in its page, by which two pages are told apart."""

import re
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html import targets as g
from lshdedup.html import vocabulary as v
from lshdedup.html.address_hashes import hash_address, hash_bytes, is_file
from lshdedup.html.blocks import CHOSEN, ELEMENT, LINKED, PARENT, SAYS, STOP, STRONG, TAG, TRAITS, WITHIN, WORDS
from lshdedup.html.markup import HASH, NOT_CHOSEN
from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import Bytes, Table
from lshdedup.settings import MAIN
from lshdedup.tokens.forms import normalised
from lshdedup.tokens.symbols import BLOCK_END
from lshdedup.tokens.vectors import WIDTH, matching_bytes

# A role holds a zone, which says how surely the page puts the thing outside its content:
ZONE = 7
IN_MAIN = 0
NEAR = 1  # only the model left it out
OUTER = 2  # it lies outside <main>
NAMED = 3  # a class or id suggests the frame, or it is a landmark within the content
COMMENTS = 4
EDGE = 5  # it is one of the page's own landmarks
CHOSEN_FRAME = 6  # the user's selectors say so
# A block's role also holds these.
HEADING, H1, LINKS = 8, 16, 32  # LINKS: most of its words are links
FOLLOWS = 2048  # it stands to the block before it as the paragraphs and headings of one text do
BOLD_HEADING_WORDS = 20  # a block of up to so many words, all of them bold, is a heading
# A target's role is one of these, below a hash of its address. A file is both a link and a medium.
IS_LINK, IS_MEDIA, IS_REFRESH = 8, 16, 32
IS_PLACEHOLDERS = 64  # one target stands for all the empty elements in and near main, in their order
ROLE_BITS = 16
END = bytes([BLOCK_END])

_LANDMARKS = v.HEADER | v.NAV | v.ASIDE | v.FOOTER
_SAYS_FRAME = v.SAYS_HEADER | v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER
_SCRIPT = tuple(b"<script")
_LANGUAGE = re.compile(rb' lang="([A-Za-z]{2})')
LANGUAGE_BYTES = 4096  # a page declares its language on one of its first elements


class Layout(NamedTuple):
    """All that a page shows, in order."""

    text: bytes  # each block, and BLOCK_END after it
    roles: NDArray[np.uint16]  # of each block
    targets: NDArray[np.int64]  # main's links, the media and empty elements in and near it, and any redirect
    scripted: bool = False  # scripts may show more than the markup does
    language: int = 0  # the first two letters of its code


def lay_out(markup: bytes, outline: Outline, is_main: NDArray[np.bool_]) -> Layout:
    text, roles = outline.text[1:].copy(), np.empty(len(is_main), np.uint16)
    targets, source = np.empty(len(outline.targets), np.int64), np.frombuffer(markup, np.uint8)
    count, scripted = _lay_out(source, outline.elements, outline.blocks, outline.targets, is_main, text, roles, targets)
    declared = _LANGUAGE.search(markup, 0, LANGUAGE_BYTES)
    language = int.from_bytes(declared[1].lower()) if declared else 0
    return Layout(text.tobytes(), roles, targets[:count], scripted, language)


def lay_out_document(fields: Iterable[str], body: bytes) -> Layout:
    """A text with front matter, whose fields stand beside its body."""
    blocks = [*(field.encode("utf-8", "replace") for field in fields), body]
    text = b"".join(block.replace(END, b" ") + END for block in blocks)
    return Layout(text, np.array([NEAR] * (len(blocks) - 1) + [IN_MAIN], np.uint16), np.empty(0, np.int64))


def joined_text(text: bytes, taken: NDArray[np.bool_]) -> str:
    """Some of the blocks of a layout's text, with a line for each."""
    blocks = compress(text.split(END), taken.tolist())
    return normalised("NFC", b"\n".join(blocks).replace(b"\0", b"\n"))


@kernel
def _lay_out(
    markup: Bytes,
    elements: Table,
    blocks: Table,
    targets: Table,
    is_main: NDArray[np.bool_],
    text: Bytes,  # in and out
    roles: NDArray[np.uint16],  # out
    hashes: NDArray[np.int64],  # out
) -> tuple[int, bool]:
    """Returns the count of hashes, and whether the page has a script."""
    zones = find_zones(elements, blocks, is_main)
    for at in range(len(text)):
        text[at] = 0 if text[at] == BLOCK_END else text[at]
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        role = IN_MAIN if is_main[block] else max(NEAR, zones[element])
        is_bold = 0 < blocks[block, STRONG] == blocks[block, WORDS] <= BOLD_HEADING_WORDS
        role |= HEADING if is_bold or elements[element, WITHIN] & v.HEADING else 0
        role |= H1 if elements[element, WITHIN] & v.H1 else 0
        before = blocks[max(block - 1, 0), ELEMENT]
        if block and elements[element, PARENT] == elements[before, PARENT]:
            alike = elements[element, TAG] == elements[before, TAG] or (role | roles[block - 1]) & HEADING
            role |= FOLLOWS if alike else 0
        roles[block] = role | (LINKS if 2 * blocks[block, LINKED] > blocks[block, WORDS] else 0)
        text[blocks[block, STOP] - 2] = BLOCK_END

    count = placeholders = 0
    for target in range(len(targets)):
        kind, block, zone = targets[target, g.KIND], targets[target, g.BLOCK], zones[targets[target, g.ELEMENT]]
        start, stop = targets[target, g.START], targets[target, g.STOP]
        leads_away = kind == g.LINK and start < stop and markup[start] != HASH
        if leads_away and block < len(blocks) and is_main[block] and zone < NAMED:
            role = IS_LINK | (IS_MEDIA if is_file(markup, start, stop) else 0)
        elif kind == g.MEDIA and zone <= NAMED:
            role = IS_MEDIA | zone | (IS_LINK if zone <= NEAR and is_file(markup, start, stop) else 0)
        elif kind == g.REFRESH:
            role = IS_REFRESH
        else:
            if kind == g.PLACEHOLDER and zone <= NEAR:
                placeholders = hash_bytes(markup, start, stop, placeholders)
            continue
        hashes[count] = hash_address(markup, start, stop) << ROLE_BITS | role
        count += 1
    if placeholders:
        hashes[count], count = placeholders << ROLE_BITS | IS_PLACEHOLDERS, count + 1
    return count, _has_script(markup)


@inlined
def _has_script(markup: Bytes) -> bool:
    """Python's own search is slow among so many tags."""
    for start in range(0, len(markup), WIDTH):
        if start + 2 * WIDTH <= len(markup):
            starts = matching_bytes(markup, start, (_SCRIPT[0],)) & matching_bytes(markup, start + 2, (_SCRIPT[2],))
            if not starts & matching_bytes(markup, start + 3, (_SCRIPT[3],)):
                continue
        for at in range(start, min(start + WIDTH, len(markup) - len(_SCRIPT) + 1)):
            equal = 0
            while equal < len(_SCRIPT) and markup[at + equal] == _SCRIPT[equal]:
                equal += 1
            if equal == len(_SCRIPT):
                return True
    return False


@inlined
def find_zones(elements: Table, blocks: Table, is_main: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """An element that holds some of main is no part of the frame, whatever it calls itself."""
    zones, main_traits, selected = np.full(len(elements), NEAR, np.uint8), 0, False
    zones[0] = IN_MAIN
    for block in range(len(blocks)):
        if is_main[block]:
            element = blocks[block, ELEMENT]
            main_traits |= elements[element, WITHIN]
            selected |= elements[element, CHOSEN] == MAIN
            while zones[element] != IN_MAIN:
                zones[element], element = IN_MAIN, elements[element, PARENT]
    for element in range(1, len(elements)):
        parent, traits, chosen = elements[element, PARENT], elements[element, TRAITS], elements[element, CHOSEN]
        if zones[element] == IN_MAIN:
            continue
        if chosen != MAIN and (selected or chosen != NOT_CHOSEN):
            zone = CHOSEN_FRAME
        elif traits & _LANDMARKS and not elements[parent, WITHIN] & (v.MAIN_LANDMARK | v.ARTICLE):
            zone = EDGE
        elif elements[element, SAYS] & v.SAYS_COMMENTS:
            zone = COMMENTS
        elif traits & _LANDMARKS & ~v.HEADER or elements[element, SAYS] & _SAYS_FRAME:
            zone = NAMED
        else:
            zone = OUTER if main_traits & ~elements[element, WITHIN] & v.MAIN_LANDMARK else NEAR
        zones[element] = max(zone, zones[parent])
    return zones
