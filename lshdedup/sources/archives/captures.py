"""From an archive's records to pages: what a response's headers say, and its body as a browser would see it."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin

from lshdedup.errors import PageError
from lshdedup.pages import Kind, Record
from lshdedup.settings import Limits
from lshdedup.sources.archives.frames import HEADER_LIMIT, STATUS, WHOLE_PAGE, Fields, Frame, parse_headers, read_frames
from lshdedup.sources.archives.revisits import Originals, time_of
from lshdedup.sources.columns import failed
from lshdedup.sources.compression import STRAY_BYTES, Stream, codec_of, unpack_bare
from lshdedup.sources.formats import looks_binary
from lshdedup.sources.source import ReadOptions, Source, begins_as_html, host_of, too_large
from lshdedup.storage import read_up_to

CAPTURES = (b"response", b"resource", b"conversion", b"revisit")
PAGE_SCHEMES = ("http:", "https:", "file:", "ftp:")  # crawlers file their own logs under metadata: and urn:
PAGE_TYPES: dict[bytes, Kind] = {b"text/html": "html", b"application/xhtml+xml": "html"}
PAGE_TYPES |= {b"text/plain": "text", b"text/markdown": "text", b"text/x-markdown": "text"}
VAGUE_TYPES = (b"", b"application/octet-stream", b"application/http", b"unknown/unknown", b"*/*", b"no-type")
NOT_MODIFIED = 304
REDIRECTS = (300, 301, 302, 303, 307, 308)
GONE = (404, 410)
ACCIDENTS = (b"time", b"disconnect")  # of the causes in WARC-Truncated; a limit on length cuts each visit alike
HEADER_END = re.compile(rb"\n\r?\n")
LONG_LINE = re.compile(rb"\n[^\n]{2000}[^\n]*")  # cookies and security policies, which can pass fastwarc's limit
CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
MOST_CODINGS = 4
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


def read_archive(source: Source, stream: Stream, options: ReadOptions, originals: Originals) -> Iterator[Record]:
    for frame in read_frames(stream, options.limits):
        record = source.entry(frame.number, "skipped")
        originals.revisits += frame.type == b"revisit"
        if url := frame.uri().decode("utf-8", "backslashreplace"):
            record.id = record.url = url
            record.site = host_of(url) or record.site
        if frame.problem:
            failed(record, frame.problem, hides_pages=True)
        elif frame.type in CAPTURES and (url.lower().startswith(PAGE_SCHEMES) or ":" not in url):
            record.at = time_of(frame.fields.get(b"warc-date"))
            try:
                _read_capture(record, frame, options, originals)
            except PageError as error:
                failed(record, str(error))
        yield record


def _read_capture(record: Record, frame: Frame, options: ReadOptions, originals: Originals) -> None:
    response = _response(frame)
    revisit = record.revisit = frame.type == b"revisit"
    if response.status not in WHOLE_PAGE and not (revisit and response.status == NOT_MODIFIED):
        _note_answer(record, response)
        return
    if response.media_type not in (*PAGE_TYPES, *VAGUE_TYPES) and not options.every_url:
        record.status = response.status
        return
    headers = response.fields
    if revisit:
        original = originals.find(record.source, frame.number)
        if original is None:
            raise PageError("it is a revisit of a capture that is not among the inputs; add the archive that holds it")
        frame, first = original, _response(original)
        if first.status not in WHOLE_PAGE and not (frame.block and response.fields and response.status in WHOLE_PAGE):
            _note_answer(record, first)
            return
        if response.status == NOT_MODIFIED or not headers:  # only what it repeats or changes is sent again
            headers = first.fields | headers
        response = first
    _read_body(record, frame, response, options)
    if record.kind != "skipped":
        record.robots, record.canonical_url = robots_rules(headers), canonical_link(headers, record.url)


def _read_body(record: Record, frame: Frame, response: Response, options: ReadOptions) -> None:
    media_type, truncated = response.media_type, frame.fields.get(b"warc-truncated")
    record.cut = truncated is not None or (frame.whole and is_cut(response))
    if record.cut and (truncated is None or truncated in ACCIDENTS):
        record.status = response.status
    try:
        if b"warc-segment-number" in frame.fields:
            raise PageError("the capture is split into segments, which lshdedup does not join")
        if not frame.whole:
            raise PageError(too_large(options.limits))
        content = decode_body(response, options.limits, truncated is not None)
    except PageError:
        if options.every_url or media_type in PAGE_TYPES or begins_as_html(response.body):
            raise
        record.status = response.status
        return
    if media_type in PAGE_TYPES or (media_type in VAGUE_TYPES and begins_as_html(content)):
        record.kind, record.content, record.size = PAGE_TYPES.get(media_type, "html"), content, len(content)
        record.content_type = response.fields.get(b"content-type", b"").decode("latin-1") or None
    elif options.every_url:
        record.kind, record.content, record.size = "file", content, len(content)
    if record.kind == "skipped" or not content or content.isspace():
        record.status = response.status


def _note_answer(record: Record, response: Response) -> None:
    """Keep what an answer that is no page says about its URL."""
    if response.status == NOT_MODIFIED:  # the page is as the crawler knew it
        return
    record.kind, record.status = "gone" if response.status in GONE else "skipped", response.status
    if response.status in REDIRECTS and (location := response.fields.get(b"location", b"").strip()):
        record.location = location.decode("utf-8", "backslashreplace")
        with suppress(ValueError):  # what is no URL stays as the server wrote it
            record.location = urljoin(record.url or "", record.location)


def _response(frame: Frame) -> Response:
    """A record without HTTP in it counts as a plain 200 of the record's own type."""
    block, start = frame.block, 0
    while frame.type in (b"response", b"revisit") and (status := STATUS.match(block, start)):
        found = HEADER_END.search(block, status.end(), HEADER_LIMIT)
        end = found.end() if found else len(block)
        if status[1].startswith(b"1") and STATUS.match(block, end):  # such as 100 Continue, before the real answer
            start = end
            continue
        try:
            return Response(int(status[1]), parse_headers(LONG_LINE.sub(b"", block[start:end].lstrip())), block[end:])
        except OSError:
            raise PageError("the HTTP header is too long") from None
    content_type = frame.fields.get(b"content-type")
    return Response(200, {b"content-type": content_type} if content_type and block else {}, block)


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
