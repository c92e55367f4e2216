"""Scan a parsed page into flat tables of its elements and blocks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.regions.blocks import BLOCK_COLUMNS, ELEMENT_COLUMNS, read_blocks
from lshdedup.regions.markup import EVENT_COLUMNS, NOTE_COLUMNS, count_marks, read_events
from lshdedup.regions.parsing import normalise as normalise
from lshdedup.regions.targets import TARGET_COLUMNS
from lshdedup.regions.thresholds import MOST_NAMES
from lshdedup.regions.vocabulary import MEANINGS, Bytes, Table
from lshdedup.tokens import CLASSES


class Outline(NamedTuple):
    elements: Table
    blocks: Table
    names: NDArray[np.uint16]
    text: Bytes
    notes: Table  # metadata and image sources, as spans of the markup
    targets: Table  # what the visible content points to; see targets.py


def scan(markup: bytes) -> Outline:
    source = np.frombuffer(markup, np.uint8)
    tags, values = count_marks(source)
    events = np.empty((2 * tags + 1, EVENT_COLUMNS), np.int32)
    names = np.empty(min(MOST_NAMES * tags, len(markup)), np.uint16)
    notes = np.empty((tags + values, NOTE_COLUMNS), np.int32)
    targets = np.empty((tags + values, TARGET_COLUMNS), np.int32)
    event_count, name_count, note_count, target_count = read_events(source, MEANINGS, events, names, notes, targets)
    elements = np.empty((min(tags, event_count) + 1, ELEMENT_COLUMNS), np.int32)
    blocks = np.empty((event_count + 1, BLOCK_COLUMNS), np.int32)
    text = np.empty(len(markup) + 2, np.uint8)
    element_count, block_count, size, target_count = read_blocks(
        source, events[:event_count], CLASSES, elements, blocks, text, targets[:target_count]
    )
    return Outline(
        elements[:element_count],
        blocks[:block_count],
        names[:name_count],
        text[:size],
        notes[:note_count],
        targets[:target_count],
    )
