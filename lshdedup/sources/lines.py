"""What JSON and CSV share: rows of bounded length that can be written back as they were."""

import io
from collections.abc import Callable, Iterator
from typing import Any

from frostwork.encoding import autodetect_encoding, bom_encoding, codec_name, detect_encoding

from lshdedup.settings import Limits, format_size
from lshdedup.sources.compression import Stream
from lshdedup.sources.formats import Format

# A format cuts its file into parts of bounded length, and says of each whether a row ends with it.
Parts = Iterator[tuple[Any, bool]]
# A stretch of a file: its record number (0 for what is no record, or the rest of one too long to hold), its text,
# and any reason that it cannot be read. The pieces add up to the whole file.
Piece = tuple[int, Any, str | None]


class Lines:
    """The text of a stream, in the encoding that its byte-order mark names, or else its format suggests."""

    def __init__(self, stream: Stream, format: Format, limits: Limits) -> None:
        expected = autodetect_encoding(stream.head) if format == "csv" else "utf-8"
        self.encoding = codec_name(detect_encoding(stream.head, expected)) or expected
        self.stream = stream
        self.mark = stream.read(marked[1]) if (marked := bom_encoding(stream.head)) else b""
        self.head = stream.head[len(self.mark) :].decode(self.encoding, "replace")
        self.limit = 2 * limits.page_bytes + 2**20  # room for escapes and the other columns
        self._errors = "replace" if self.encoding.startswith("utf-16") else "surrogateescape"
        self.text = io.TextIOWrapper(stream, self.encoding, self._errors, newline="")

    def encode(self, text: bytes | str) -> bytes:
        return text if isinstance(text, bytes) else text.encode(self.encoding, self._errors)

    def pieces(self, parts: Callable[[], Parts], is_row: Callable[[Any], object]) -> Iterator[Piece]:
        """Join the parts into rows. They begin anew after any damage, and raise EOFError if the file ends too soon."""
        too_long = f"the row is longer than {format_size(self.limit)}; raise the limit with --page-bytes"
        number = 0
        while True:
            held, size, cut = [], 0, None
            try:
                for part, ends in parts():
                    if size >= self.limit:
                        yield 0, part, None
                    else:
                        held.append(part)
                        if (size := size + len(part)) >= self.limit:
                            yield (number := number + 1), part[:0].join(held), too_long
                        elif ends:
                            text = part[:0].join(held)
                            yield (number := number + 1) if is_row(text) else 0, text, None
                    if ends:
                        held, size = [], 0
            except EOFError as error:
                cut = str(error)
            damage, rest = self.stream.resume(), held[0][:0].join(held) if 0 < size < self.limit else ""
            yield (number := number + 1) if damage or cut or is_row(rest) else 0, rest, damage or cut
            if not damage:
                return
            if size:
                yield 0, "\n", None  # or the next row would be joined to the remains of this one
