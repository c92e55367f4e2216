"""What JSON and CSV share: rows of bounded length that can be written back as they were."""

import io
from collections.abc import Callable
from typing import Any

from frostwork.encoding import autodetect_encoding, bom_encoding, codec_name, detect_encoding

from lshdedup.settings import Limits, format_size
from lshdedup.sources.compression import Stream
from lshdedup.sources.formats import Format

# A stretch of a file: its record number (0 for what is no record, or the rest of one too long to hold), its text,
# and what the format makes of it, or else the reason that it cannot be read. The pieces add up to the whole file.
Piece = tuple[int, Any, Any, str | None]


class Lines:
    """The lines of a stream, in the encoding that its byte-order mark names, or else its format suggests."""

    def __init__(self, stream: Stream, format: Format, limits: Limits) -> None:
        expected = autodetect_encoding(stream.head) if format == "csv" else "utf-8"
        only_returns = b"\r" in stream.head and b"\n" not in stream.head  # lines of bytes would not end at those
        self.encoding = codec_name(detect_encoding(stream.head, expected)) or expected
        self.are_bytes = format == "jsonl" and self.encoding == "utf-8" and not only_returns
        self.mark = stream.read(marked[1]) if (marked := bom_encoding(stream.head)) else b""
        self.head = stream.head[len(self.mark) :].decode(self.encoding, "replace")
        self.resume = stream.resume
        self.limit = 2 * limits.page_bytes + 2**20  # room for escapes and the other columns
        self.too_long = f"the row is longer than {format_size(self.limit)}; raise the limit with --page-bytes"
        self._errors = "replace" if self.encoding.startswith("utf-16") else "surrogateescape"
        file: Any = stream if self.are_bytes else io.TextIOWrapper(stream, self.encoding, self._errors, newline="")
        self.readline: Callable[[int], Any] = file.readline
        self.read: Callable[[int], Any] = file.read

    def encode(self, text: bytes | str) -> bytes:
        return text if isinstance(text, bytes) else text.encode(self.encoding, self._errors)
