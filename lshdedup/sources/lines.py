"""What JSON and CSV share: rows of bounded length that can be written back as they were."""

import codecs
import io
from collections.abc import Callable
from typing import Any

from lshdedup.settings import Limits, format_size
from lshdedup.sources.compression import Stream

BOMS = {"utf-8": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}

# A stretch of a file: its record number (0 for what is no record, or the rest of one too long to hold), its text,
# and what the format makes of it, or else the reason that it cannot be read. The pieces add up to the whole file.
Piece = tuple[int, Any, Any, str | None]


class Lines:
    """The lines of a stream, after any byte-order mark. They stay bytes unless there is an encoding to decode."""

    def __init__(self, stream: Stream, encoding: str | None, limits: Limits) -> None:
        marked = next((name for name, mark in BOMS.items() if stream.head.startswith(mark)), None)
        self.mark = stream.read(len(BOMS[marked])) if marked else b""
        self.encoding = encoding if marked is None or (marked == "utf-8" and encoding is None) else marked
        self.resume = stream.resume
        self.limit = 2 * limits.page_bytes + 2**20  # room for escapes and the other columns
        self.too_long = f"the row is longer than {format_size(self.limit)}; raise the limit with --page-bytes"
        self._errors = "replace" if marked and marked != "utf-8" else "surrogateescape"
        file: Any = stream
        self.head = ""
        if self.encoding:
            self.head = stream.head[len(self.mark) :].decode(self.encoding, "replace")
            file = io.TextIOWrapper(stream, self.encoding, self._errors, newline="")
        self.readline: Callable[[int], Any] = file.readline
        self.read: Callable[[int], Any] = file.read

    def encode(self, text: bytes | str) -> bytes:
        return text if isinstance(text, bytes) else text.encode(self.encoding or "utf-8", self._errors)
