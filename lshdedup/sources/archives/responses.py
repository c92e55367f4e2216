"""An HTTP response as an archive holds it, and its body as a browser would see it."""

import io
import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

from lshdedup.errors import PageError
from lshdedup.settings import Limits
from lshdedup.sources.archives.frames import HEADER_LIMIT, Fields, parse_headers
from lshdedup.sources.compression import STRAY_BYTES, Stream, codec_of
from lshdedup.sources.source import too_large

STATUS = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})", re.IGNORECASE)
HEADER_END = re.compile(rb"\n\r?\n")
LONG_LINE = re.compile(rb"\n[^\n]{2000}[^\n]*")  # cookies and security policies, which can pass fastwarc's limit
CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
STEP = 2**18
MOST_CODINGS = 4


class Response(NamedTuple):
    status: int
    fields: Fields
    body: bytes  # as it was sent


def parse_response(block: bytes) -> Response | None:
    """None if the block does not begin as a response does."""
    start = 0
    while status := STATUS.match(block, start):
        found = HEADER_END.search(block, status.end(), HEADER_LIMIT)
        end = found.end() if found else len(block)
        if status[1].startswith(b"1") and STATUS.match(block, end):  # such as 100 Continue, before the real answer
            start = end
            continue
        try:
            return Response(int(status[1]), parse_headers(LONG_LINE.sub(b"", block[start:end].lstrip())), block[end:])
        except OSError:
            raise PageError("the HTTP header is too long") from None
    return None


def decode_body(response: Response, limits: Limits) -> bytes:
    """Undo chunking and compression. Many crawlers have done so already and left the header as it was."""
    declared = response.fields.get(b"content-encoding", b"") + b"," + response.fields.get(b"transfer-encoding", b"")
    codings = declared.lower().replace(b",", b" ").split()
    body = _join_chunks(response.body) if b"chunked" in codings else response.body
    codings = [coding for coding in codings if coding != b"chunked"][:MOST_CODINGS]
    if not codings and codec_of(body) == "gzip" and response.fields.get(b"content-type", b"").startswith(b"text/"):
        codings = [b"gzip"]  # others have dropped the header and left the body
    for coding in reversed(codings):
        if len(body) <= limits.page_bytes:
            body = _unpack(body, coding.decode("ascii", "replace"), limits.page_bytes)
    if len(body) > limits.page_bytes:
        raise PageError(too_large(limits))
    return body


def _join_chunks(body: bytes) -> bytes:
    if not CHUNK.match(body):
        return body
    joined, place = bytearray(), 0
    while (chunk := CHUNK.match(body, place)) and (size := int(chunk[1], 16)):
        place = chunk.end() + size
        joined += body[chunk.end() : place]
        if place > len(body):
            raise PageError("the chunked body is cut off")
    if not chunk and body[place:].strip(b"0\r\n"):
        raise PageError("the chunked body is damaged")
    return bytes(joined)


def _unpack(body: bytes, coding: str, limit: int) -> bytes:
    """At most a little over `limit` bytes."""
    if codec_of(body):
        stream = Stream(io.BytesIO(body))
        content = _read(stream.read, limit)
        if len(content) <= limit and (damage := stream.resume()) not in (None, STRAY_BYTES):
            raise PageError(f"in the body, {damage}")
        return content
    if coding == "br":
        from fastwarc.stream_io import BrotliReader

        try:
            return _read(BrotliReader(io.BytesIO(body)).read, limit) or body
        except OSError:
            pass
    elif coding == "deflate":
        for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it with and without zlib's header
            try:
                content = (inflater := zlib.decompressobj(window)).decompress(body, limit + 1)
            except zlib.error:
                continue
            if inflater.eof or len(content) > limit:
                return content
    if coding != "identity" and BINARY.search(body, 0, 1024) and not body.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise PageError(f"the body is neither text nor valid {coding[:20]} data")
    return body


def _read(read: Callable[[int], bytes], limit: int) -> bytes:
    pieces, size = [], 0
    while size <= limit and (piece := read(STEP)):
        pieces.append(piece)
        size += len(piece)
    return b"".join(pieces)
