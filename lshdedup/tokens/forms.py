"""Unicode normalisation in linear time."""

import re
import unicodedata
from typing import Literal

# A piece ends before a letter that cannot join the one before it, or else inside an absurd run of marks.
PIECES = re.compile(r".{1,256}[\W\u1160-\u11ff\u3131-\u318e\uff9e-\uffdc]{0,64}", re.DOTALL)


def normalised(form: Literal["NFC", "NFKC"], text: bytes) -> str:
    """In pieces: sorting a run of marks is quadratic, and most pieces are normal already, which is quick to see."""
    if text.isascii():
        return text.decode()
    return "".join([unicodedata.normalize(form, piece) for piece in PIECES.findall(text.decode("utf-8", "replace"))])
