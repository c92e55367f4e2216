"""Scan a parsed page into flat tables of its elements and blocks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.blocks import BLOCK_COLUMNS, ELEMENT_COLUMNS, read_blocks
from lshdedup.html.lines import plan_lines
from lshdedup.html.markup import EVENT_COLUMNS, FACT_COLUMNS, NOTE_COLUMNS, count_marks, read_events
from lshdedup.html.targets import TARGET_COLUMNS
from lshdedup.html.vocabulary import MEANINGS, Bytes, Table
from lshdedup.regions.thresholds import MOST_NAMES
from lshdedup.tokens import CLASSES


class Outline(NamedTuple):
    elements: Table
    blocks: Table
    names: NDArray[np.uint16]
    text: Bytes
    notes: Table  # metadata, as spans of the markup
    targets: Table  # what the visible content points to; see targets.py
    styles: Bytes  # for each byte of the text: bold, emphasis, code, formula, or added by us
    facts: Table  # watched elements and those that may give a price, as spans of the markup


def scan(markup: bytes) -> Outline:
    source = np.frombuffer(markup, np.uint8)
    tags, values = count_marks(source)
    events = np.empty((2 * (tags + values) + 1, EVENT_COLUMNS), np.int32)
    names = np.empty(min(MOST_NAMES * tags, len(markup)), np.uint16)
    notes = np.empty((tags + values, NOTE_COLUMNS), np.int32)
    targets = np.empty((tags + values, TARGET_COLUMNS), np.int32)
    facts = np.empty((values, FACT_COLUMNS), np.int32)
    event_count, name_count, note_count, target_count, fact_count = read_events(
        source, MEANINGS, events, names, notes, targets, facts
    )
    events = events[:event_count]
    room = plan_lines(source, events, CLASSES)
    elements = np.empty((min(tags, event_count) + 1, ELEMENT_COLUMNS), np.int32)
    blocks = np.empty((event_count + 1, BLOCK_COLUMNS), np.int32)
    text, styles = np.empty(room, np.uint8), np.empty(room, np.uint8)
    element_count, block_count, size, target_count = read_blocks(
        source, events, CLASSES, elements, blocks, text, styles, targets[:target_count]
    )
    return Outline(
        elements[:element_count],
        blocks[:block_count],
        names[:name_count],
        text[:size],
        notes[:note_count],
        targets[:target_count],
        styles[:size],
        facts[:fact_count],
    )
