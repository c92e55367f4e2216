import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline

PARAGRAPH: int
ROW: int
LISTING: int
BULLET: int
QUOTE: int

def markdown_pieces(markup: bytes, scanned: Outline) -> bytes: ...
def unpacked(pieces: bytes) -> tuple[NDArray[np.void], NDArray[np.void], list[bytes], dict[int, bytes]]: ...
