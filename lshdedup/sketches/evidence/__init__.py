"""All that a page shows, packed as integers, so that two pages can be told apart without their HTML."""

import numpy as np
from numpy.typing import NDArray

Evidence = NDArray[np.int64]  # see page.pxd
