from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline
from lshdedup.regions.model import Floats, Model, Trees
from lshdedup.regions.patterns import Patterns
from lshdedup.regions.split import Split

FEATURE_TYPE: np.dtype[np.void]  # the struct Features, by which a row of `features_of` can be read
DEPTH: int  # of a tree
FADE: float  # see thresholds.pxd

def split_markups(
    markups: Sequence[bytes],
    ignored: Sequence[Patterns],
    model: Model,
    with_outlines: bool,
    starting: Callable[[int], None],
) -> list[Split | None]:
    """None for a page that needs more memory than there is. `starting` is told each page's place before its turn."""

def targets_in_main(outline: Outline, is_main: NDArray[np.bool_], /) -> NDArray[np.bool_]:
    """For each target, whether it belongs to the main region."""

def candidates_of(outline: Outline, /) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The blocks that the model sees, and those among them in which its belief counts."""

def cues_of(outline: Outline, /) -> NDArray[np.uint16]:
    """For each block, the rows of the weights that its Cues name."""

def first_scores(outline: Outline, cues: NDArray[np.uint16], weights: Floats, /) -> NDArray[np.void]:
    """The struct Scores for each block."""

def features_of(outline: Outline, cues: NDArray[np.uint16], scores: NDArray[np.void], /) -> Floats: ...
def beliefs_of(rows: Floats, trees: Trees) -> Floats: ...
