"""Take a template out of the text by which a page is compared."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.corpus import PART_ROWS
from lshdedup.matching.mains import Mains
from lshdedup.matching.similarity import CORRECTED, EXACT
from lshdedup.matching.templates.frames import Keys
from lshdedup.matching.templates.kernels import Templates, TemplateSet
from lshdedup.settings import Settings
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import OWN, TEMPLATE, roles_of
from lshdedup.sketches.minhash import shorten, sketch_words


def revise(mains: Mains, rows: NDArray[np.int64], frames: Keys, templates: Templates) -> None:
    """Change some pages in place, by the template of the frame that is given for each."""
    blocks, profiles = TemplateSet(templates.blocks), mains.profiles
    has_template = np.isin(frames, templates.frames)
    rows, frames = rows[has_template], frames[has_template]
    for start in range(0, len(rows), PART_ROWS):
        part = slice(start, start + PART_ROWS)
        words, offsets = blocks.take_out(mains, rows[part], frames[part])
        counts, keys, signatures, *_ = sketch_words(words, np.unique(offsets), Settings(mains.shingle))
        changed = rows[part][np.diff(offsets) > 0]
        mains.values[changed], profiles["key"][changed], profiles["words"][changed] = shorten(signatures), keys, counts
        profiles["guard"][changed], profiles["how"][changed] = 0, EXACT | CORRECTED


def compared_blocks(evidence: Evidence) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of the blocks that an HTML page shows are compared, and which were taken out of main as template."""
    roles = roles_of(evidence)
    return roles & OWN != 0, roles & (OWN | TEMPLATE) == TEMPLATE
