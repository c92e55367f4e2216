"""Take a template out of the text by which a page is compared."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.corpus import resketch
from lshdedup.matching.mains import Mains
from lshdedup.matching.templates.frames import Keys
from lshdedup.matching.templates.kernels import Templates, take_out
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import OWN, TEMPLATE, roles_of


def revise(mains: Mains, rows: NDArray[np.int64], frames: Keys, templates: Templates) -> None:
    """Change some pages in place, by the template of the frame that is given for each."""
    has_template = np.isin(frames, templates.frames)
    rows, frames = rows[has_template], frames[has_template]
    resketch(mains, rows[take_out(mains, rows, frames, templates.blocks)])


def compared_blocks(evidence: Evidence) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of the blocks that an HTML page shows are compared, and which were taken out of main as template."""
    roles = roles_of(evidence)
    return roles & OWN != 0, roles & (OWN | TEMPLATE) == TEMPLATE
