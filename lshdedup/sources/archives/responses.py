"""An HTTP response as an archive holds it: what its headers say, and its body as a browser would see it."""

import io
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin

from lshdedup.errors import PageError
from lshdedup.settings import Limits
from lshdedup.sources.archives.frames import HEADER_LIMIT, Fields, parse_headers
from lshdedup.sources.compression import STRAY_BYTES, Stream, codec_of, unpack_bare
from lshdedup.sources.formats import looks_binary
from lshdedup.sources.source import too_large
from lshdedup.storage import read_up_to

STATUS = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})", re.IGNORECASE)
HEADER_END = re.compile(rb"\n\r?\n")
LONG_LINE = re.compile(rb"\n[^\n]{2000}[^\n]*")  # cookies and security policies, which can pass fastwarc's limit
CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
MOST_CODINGS = 4
WHOLE_PAGE = (200, 201, 202, 203)
# A name before a colon is a crawler's, unless it is that of a rule with a value.
CRAWLER = re.compile(r"(?:^|,)\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:", re.IGNORECASE)
LINK = re.compile(r'<([^<>]*)>((?:[^,"<\n]|"[^"\n]*")*+)')
CANONICAL = re.compile(r""";\s*rel\s*=\s*(?:["'][^"';]*?\b)?canonical\b""", re.IGNORECASE)


class Response(NamedTuple):
    status: int
    fields: Fields
    body: bytes  # as it was sent

    @property
    def media_type(self) -> bytes:
        return self.fields.get(b"content-type", b"").replace(b",", b";").partition(b";")[0].strip().lower()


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


def robots_rules(fields: Fields) -> str:
    """The rules of `X-Robots-Tag` that are meant for all crawlers or for Google's."""
    rules = []
    for line in fields.get(b"x-robots-tag", b"").decode("latin-1").splitlines():
        for_all, *named = CRAWLER.split(line)
        rules.append(for_all)
        rules += [rule for name, rule in zip(named[::2], named[1::2], strict=True) if name.lower() == "googlebot"]
    return ", ".join(filter(None, map(str.strip, rules)))


def canonical_link(fields: Fields, url: str | None) -> str:
    """The first canonical URL in `Link`, or ""."""
    for target, parameters in LINK.findall(fields.get(b"link", b"").decode("utf-8", "backslashreplace")):
        if CANONICAL.search(parameters):
            with suppress(ValueError):  # it is no URL
                return str(urljoin(url or "", target.strip()))
    return ""


def is_cut(response: Response) -> bool:
    """Whether the body ends before the server said it would, as after a dropped connection."""
    fields, body = response.fields, response.body
    # A document with both its ends was only miscounted. When wget tries again, it stores the end without the start.
    if body[-32:].rstrip().lower().endswith(b"</html>") and b"<html" in body[:1024].lower():
        return False
    if b"chunked" in fields.get(b"transfer-encoding", b"").lower():
        place = 0
        while (chunk := CHUNK.match(body, place)) and (size := int(chunk[1], 16)):
            place = min(chunk.end() + size, len(body))
        return place > 0 and not chunk and b"\n" not in (rest := body[place:].strip()) and rest != b"0"
    declared = fields.get(b"content-length", b"").strip()
    if not declared.isdigit() or len(body) >= float(declared):
        return False
    unpacked_by_crawler = fields.get(b"content-encoding", b"identity") != b"identity" and not looks_binary(body)
    return not unpacked_by_crawler


def decode_body(response: Response, limits: Limits, truncated: bool = False) -> bytes:
    """Undo chunking and compression. Many crawlers have done so already and left the header as it was.

    A body that the crawler says it has `truncated` is read as far as it goes.
    """
    declared = response.fields.get(b"content-encoding", b"") + b"," + response.fields.get(b"transfer-encoding", b"")
    codings = declared.lower().replace(b",", b" ").split()
    body = _join_chunks(response.body, truncated) if b"chunked" in codings else response.body
    codings = [coding for coding in codings if coding != b"chunked"][:MOST_CODINGS]
    if not codings and codec_of(body) == "gzip" and response.fields.get(b"content-type", b"").startswith(b"text/"):
        codings = [b"gzip"]  # others have dropped the header and left the body
    for coding in reversed(codings):
        if len(body) <= limits.page_bytes:
            body = _unpack(body, coding.decode("ascii", "replace"), limits.page_bytes, truncated)
    if len(body) > limits.page_bytes:
        raise PageError(too_large(limits))
    return body


def _join_chunks(body: bytes, truncated: bool) -> bytes:
    if not CHUNK.match(body):
        return body
    joined, place = bytearray(), 0
    while (chunk := CHUNK.match(body, place)) and (size := int(chunk[1], 16)):
        place = chunk.end() + size
        joined += body[chunk.end() : place]
        if place > len(body) and not truncated:
            raise PageError("the chunked body is cut off")
    rest = b"" if chunk else body[place:].strip(b"0\r\n")
    if rest and not (truncated and b"\n" not in rest):  # the cut may fall in the line that gives a chunk's size
        raise PageError("the chunked body is damaged")
    return bytes(joined)


def _unpack(body: bytes, coding: str, limit: int, truncated: bool) -> bytes:
    """At most a little over `limit` bytes."""
    if codec_of(body):
        stream = Stream(io.BytesIO(body))
        content = read_up_to(stream, limit + 1)
        damage = stream.resume() if len(content) <= limit else None
        if damage not in (None, STRAY_BYTES) and not (truncated and content and not stream.lossy):
            raise PageError(f"in the body, {damage}")
        return content
    content, whole = unpack_bare(body, coding, limit)
    if (whole and (content or coding == "deflate")) or (truncated and content and looks_binary(body)):
        return content
    if coding != "identity" and looks_binary(body):
        raise PageError(f"the body is neither text nor valid {coding[:20]} data")
    return body
