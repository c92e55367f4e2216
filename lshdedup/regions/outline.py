"""Parse a page, and scan it into flat tables of its elements and blocks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from lshdedup.regions.blocks import BLOCK_COLUMNS, ELEMENT_COLUMNS, read_blocks
from lshdedup.regions.markup import EVENT_COLUMNS, MARK, NOTE_COLUMNS, count_marks, read_events
from lshdedup.regions.rules import NO_SELECTORS, TARGETS, Selectors
from lshdedup.regions.thresholds import MOST_NAMES
from lshdedup.regions.vocabulary import MEANINGS, Bytes, Table
from lshdedup.settings import MAIN
from lshdedup.tokens import CLASSES


class Outline(NamedTuple):
    elements: Table
    blocks: Table
    names: NDArray[np.uint16]
    text: Bytes
    notes: Table  # metadata and image sources, as spans of the markup


def normalise(html: str | bytes, selectors: Selectors = NO_SELECTORS) -> bytes:
    """The page (text, or valid UTF-8) as lexbor writes it, with a mark on each element that a selector matches."""
    try:
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)  # with events, <select> is quadratic
    except SelectolaxError as error:  # any bytes are HTML, so only an allocation can have failed
        raise MemoryError from error
    if selectors != NO_SELECTORS:
        # A later mark on an element replaces an earlier one, so `ignore` comes last and main just before it.
        order = sorted(range(len(TARGETS)), key=lambda target: (TARGETS[target] == "ignore", target == MAIN))
        matches = [(target, tree.css(selector)) for target in order for selector in selectors[target]]
        for target, nodes in matches:
            for node in nodes:
                node.attrs["lshdedup"] = f"{MARK:c}{target}"
    if (markup := tree.html) is None:
        raise MemoryError("lexbor could not write the page")
    return markup.encode()


def scan(markup: bytes) -> Outline:
    source = np.frombuffer(markup, np.uint8)
    tags, values = count_marks(source)
    events = np.empty((2 * tags + 1, EVENT_COLUMNS), np.int32)
    names = np.empty(min(MOST_NAMES * tags, len(markup)), np.uint16)
    notes = np.empty((tags + values, NOTE_COLUMNS), np.int32)
    event_count, name_count, note_count = read_events(source, MEANINGS, events, names, notes)
    elements = np.empty((min(tags, event_count) + 1, ELEMENT_COLUMNS), np.int32)
    blocks = np.empty((event_count + 1, BLOCK_COLUMNS), np.int32)
    text = np.empty(len(markup) + 2, np.uint8)
    element_count, block_count, size = read_blocks(source, events[:event_count], CLASSES, elements, blocks, text)
    return Outline(elements[:element_count], blocks[:block_count], names[:name_count], text[:size], notes[:note_count])
