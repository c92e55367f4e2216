"""An HTML page, split into its regions and its metadata."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline
from lshdedup.regions.layout import Layout


class Split(NamedTuple):
    texts: tuple[bytes, ...]  # UTF-8, in the order of REGIONS, with one NUL between blocks
    title: str
    description: str
    robots: str
    canonical_url: str  # resolved against any <base href>, and not yet against the page's URL
    guess: bool  # main is only a guess
    layout: Layout
    is_main: NDArray[np.bool_]  # for each block. This and the next two are there if outlines were asked for
    outline: Outline | None
    main_targets: NDArray[np.bool_]  # whether each of the outline's targets belongs to main
