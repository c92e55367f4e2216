"""Where each record of an archive begins and ends.

fastwarc and warcio parse the headers, but their iterators cannot serve here: they pass over damage or stop at it,
return a cut-off record as whole, and do not say which bytes were a record's, which `--out` must know.
"""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from lshdedup.settings import Limits
from lshdedup.sources.compression import Stream

LINE = 2**16
HEADER_LIMIT = 2**18
STEP = 2**20
WARC_START = re.compile(rb"WARC/\d\.\d+\s*\n")
LISTS = (b"content-encoding", b"transfer-encoding", b"link", b"x-robots-tag")  # headers that add up, a line for each
ARC_2_EXTRAS = ["status", "checksum", "location", "offset", "file"]  # what version 2 has before a record's length

Fields = dict[bytes, bytes]  # with names in lower case
Echo = Callable[[int, bytes], None]  # is given every byte of the archive, with the number of the record it is part of


@dataclass(slots=True)
class Frame:
    number: int
    fields: Fields  # an ARC record has those that it would have in a WARC
    block: bytes = b""  # only its start, if that is more than a page may be
    whole: bool = True
    problem: str | None = None


def parse_headers(block: bytes) -> Fields:
    """The fields after the first line of a WARC or HTTP header. Raises OSError."""
    from fastwarc.warc import HeaderMap

    headers = HeaderMap()
    headers.parse(io.BytesIO(block))
    fields: Fields = {}
    for name, value in headers.items_bytes():
        name = name.lower()
        fields[name] = fields[name] + b"\n" + value if name in LISTS and name in fields else value
    return fields


def read_frames(stream: Stream, limits: Limits, echo: Echo | None = None) -> Iterator[Frame]:
    return iter(_Framer(stream, limits.page_bytes + HEADER_LIMIT, echo or (lambda number, data: None)))


class _Framer:
    def __init__(self, stream: Stream, keep: int, echo: Echo) -> None:
        self._stream, self._keep, self._echo = stream, keep, echo
        self._arc = _arc_parser(stream.head) if stream.head.startswith(b"filedesc://") else None
        self._number = 0

    def __iter__(self) -> Iterator[Frame]:
        line, _ = self._pass_blank_lines()
        damaged = False
        while True:
            if not line:
                if not (damage := self._stream.resume()):
                    return
                if not damaged:
                    self._number += 1
                    yield Frame(self._number, {}, problem=damage)
                line, damaged = self._pass_junk(self._stream.readline(LINE)), True
                continue
            self._number += 1
            frame = self._read_record(line) if self._starts_record(line) else None
            if frame is None:
                cut = not line.endswith(b"\n") and b"WARC/1.0\r".startswith(line[:5])
                name = "ARC" if self._arc else "WARC"
                frame = Frame(self._number, {}, problem="the record is cut off" if cut else f"this is no {name} record")
            else:
                line, blanks = self._pass_blank_lines()
                if line and blanks < (1 if self._arc else 2) and not self._starts_record(line):
                    frame.problem = frame.problem or "the record's length is not the one that its header declares"
            if damaged := frame.problem is not None:
                line = self._pass_junk(line)
            yield frame

    def _starts_record(self, line: bytes) -> bool:
        return bool(self._arc_fields(line) if self._arc else WARC_START.fullmatch(line))

    def _read_record(self, line: bytes) -> Frame:
        frame = Frame(self._number, self._arc_fields(line) if self._arc else {})
        header = bytearray(line)
        while not self._arc and line.strip() and len(header) < HEADER_LIMIT:
            header += (line := self._stream.readline(LINE))
        self._echo(self._number, bytes(header))
        try:
            frame.fields = frame.fields or parse_headers(bytes(header))
        except OSError:
            frame.problem = "the record's header is cut off" if not line else "the record's header is too long"
            return frame
        length = frame.fields.get(b"content-length", b"")
        if not line.endswith(b"\n"):
            frame.problem = "the record's header is cut off"
        elif not length.isdigit() or len(length) > 18:
            frame.problem = "the record's header has no valid Content-Length"
        else:
            self._read_block(frame, int(length))
        return frame

    def _read_block(self, frame: Frame, length: int) -> None:
        frame.block = data = self._stream.read(min(length, self._keep))
        frame.whole = length <= self._keep
        done = 0
        while data:
            self._echo(self._number, data)
            done += len(data)
            data = self._stream.read(min(length - done, STEP))
        if done < length:
            frame.problem = f"the record is cut off after {done:,} of its {length:,} bytes"

    def _pass_blank_lines(self) -> tuple[bytes, int]:
        blanks = 0
        while (line := self._stream.readline(LINE)).isspace():
            self._echo(self._number, line)
            blanks += 1
        return line, blanks

    def _pass_junk(self, line: bytes) -> bytes:
        """What lies between damage and the next record counts as part of the damaged one, so it is never dropped."""
        while line and not self._starts_record(line):
            self._echo(self._number, line)
            line = self._stream.readline(LINE)
        return line

    def _arc_fields(self, line: bytes) -> Fields:
        from warcio.statusandheaders import StatusAndHeadersParserException

        try:
            found = {name: value.encode() for name, value in self._arc.parse(io.BytesIO(), line).headers}  # type: ignore[union-attr]
        except StatusAndHeadersParserException:
            return {}
        if not (found["length"].isdigit() and found["archive-date"].isdigit() and b":" in found["uri"]):
            return {}
        return {
            b"warc-type": b"warcinfo" if line.startswith(b"filedesc://") else b"response",
            b"warc-target-uri": found["uri"],
            b"warc-date": found["archive-date"],
            b"content-type": found["content-type"],
            b"content-length": found["length"],
        }


def _arc_parser(head: bytes) -> Any:
    from warcio.recordloader import ARCHeadersParser

    parser = ARCHeadersParser()
    if head.partition(b"\n")[2].startswith(b"2 "):
        parser.headernames = [*parser.headernames[:-1], *ARC_2_EXTRAS, "length"]
    return parser
