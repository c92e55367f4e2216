"""Where each record of an archive begins and ends.

fastwarc parses the headers, but its iterator cannot serve here, nor can warcio's: they pass over damage or stop at it,
return a cut-off record as whole, and do not say which bytes were a record's, which `--out` must know.
"""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from lshdedup.settings import Limits
from lshdedup.sources.compression import Stream

LINE = 2**16
HEADER_LIMIT = 2**18
STEP = 2**20
WARC_START = re.compile(rb"WARC/\d\.\d+\s*\n")
STATUS = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})", re.IGNORECASE)
WHOLE_PAGE = (200, 201, 202, 203)
LISTS = (b"content-encoding", b"transfer-encoding", b"link", b"x-robots-tag")  # headers that add up, a line for each

Fields = dict[bytes, bytes]  # with names in lower case
Echo = Callable[[int, bytes], None]  # is given every byte of the archive, with the number of the record it is part of


@dataclass(slots=True)
class Frame:
    number: int
    fields: Fields  # an ARC record has those that it would have in a WARC
    block: bytes = b""  # only its start, if that is more than a page may be
    whole: bool = True
    problem: str | None = None

    @property
    def type(self) -> bytes:
        return self.fields.get(b"warc-type", b"").lower()

    def uri(self, name: bytes = b"warc-target-uri") -> bytes:
        value = self.fields.get(name, b"")
        return value[1:-1] if value.startswith(b"<") and value.endswith(b">") else value  # as wget writes it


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


def read_frames(stream: Stream, limits: Limits, echo: Echo = lambda number, data: None) -> Iterator[Frame]:
    is_arc = stream.head.startswith(b"filedesc://")
    arc_version = 2 if stream.head.partition(b"\n")[2].startswith(b"2 ") else 1
    starts_record = partial(_arc_fields, version=arc_version) if is_arc else WARC_START.fullmatch
    number, damaged = 0, False

    def pass_lines(line: bytes, junk: bool) -> tuple[bytes, int]:
        """The first line that is not blank, or after `junk` the next record's, and how many were passed.

        Junk counts as part of the damaged record before it, so it is never dropped.
        """
        passed = 0
        while line.isspace() or (junk and line and not starts_record(line)):
            echo(number, line)
            line, passed = stream.readline(LINE), passed + 1
        return line, passed

    line, _ = pass_lines(stream.readline(LINE), junk=False)
    while line or (damage := stream.resume()):
        if not line and damaged:  # the record before has reported it
            line, _ = pass_lines(stream.readline(LINE), junk=True)
            continue
        frame = Frame(number := number + 1, {})
        if not line:
            frame.problem, line = damage, stream.readline(LINE)
        elif not starts_record(line):
            cut = not line.endswith(b"\n") and b"WARC/1.0\r".startswith(line[:5])
            frame.problem = "the record is cut off" if cut else f"this is no {'ARC' if is_arc else 'WARC'} record"
        else:
            frame.fields = _arc_fields(line, arc_version) if is_arc else {}
            frame.problem = _read_record(frame, line, stream, limits.page_bytes + HEADER_LIMIT, echo)
            line, blanks = pass_lines(stream.readline(LINE), junk=False)
            if line and blanks < (1 if is_arc else 2) and not starts_record(line):
                frame.problem = frame.problem or "the record's length is not the one that its header declares"
        if damaged := frame.problem is not None:
            line, _ = pass_lines(line, junk=True)
        yield frame


def _read_record(frame: Frame, line: bytes, stream: Stream, keep: int, echo: Echo) -> str | None:
    """Fill in the frame that begins with this line, and return its problem. An ARC record has its fields already."""
    header = bytearray(line)
    while not frame.fields and line.strip() and len(header) < HEADER_LIMIT:
        header += (line := stream.readline(LINE))
    echo(frame.number, bytes(header))
    try:
        frame.fields = frame.fields or parse_headers(bytes(header))
    except OSError:
        return "the record's header is too long" if line else "the record's header is cut off"
    if not line.endswith(b"\n"):
        return "the record's header is cut off"
    if not (declared := frame.fields.get(b"content-length", b"")).isdigit() or len(declared) > 18:
        return "the record's header has no valid Content-Length"
    length, done = int(declared), 0
    frame.block = data = stream.read(min(length, keep))
    frame.whole = length <= keep
    while data:
        echo(frame.number, data)
        done += len(data)
        data = stream.read(min(length - done, STEP))
    return f"the record is cut off after {done:,} of its {length:,} bytes" if done < length else None


def _arc_fields(line: bytes, version: int) -> Fields:
    """Empty unless the line is a URL, an address, a date, a type, five more in version 2, and a length."""
    url, *rest = line.rstrip().rsplit(b" ", after_url := 9 if version == 2 else 4)
    if len(rest) < after_url or not (b":" in url and rest[1].isdigit() and rest[-1].isdigit()):
        return {}
    is_utf8 = url.decode("utf-8", "ignore").encode() == url
    return {
        b"warc-type": b"warcinfo" if url.startswith(b"filedesc://") else b"response",
        b"warc-target-uri": url if is_utf8 else url.decode("latin-1").encode(),
        b"warc-date": rest[1],
        b"content-type": rest[2],
        b"content-length": rest[-1],
    }
