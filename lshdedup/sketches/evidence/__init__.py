"""All that a page shows, packed as integers, so that two pages can be told apart without their HTML."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.regions.layout import Layout
from lshdedup.regions.roles import END

Evidence = NDArray[np.int64]  # see page.pxd


def laid_out_text(title: str, layout: Layout) -> bytes:
    """The text to tokenise for a page that has a layout."""
    return b"".join([title.encode("utf-8", "replace").replace(END, b" "), END, layout.text])
