"""Which records of an archive are pages."""

from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

from lshdedup.errors import PageError
from lshdedup.pages import Kind, Record
from lshdedup.sources.archives.frames import Frame, read_frames
from lshdedup.sources.archives.responses import (
    WHOLE_PAGE,
    Response,
    canonical_link,
    decode_body,
    is_cut,
    parse_response,
    robots_rules,
)
from lshdedup.sources.archives.revisits import Originals, time_of
from lshdedup.sources.columns import failed
from lshdedup.sources.compression import Stream
from lshdedup.sources.files import begins_as_html
from lshdedup.sources.source import ReadOptions, Source, host_of, too_large

CAPTURES = (b"response", b"resource", b"conversion", b"revisit")
PAGE_SCHEMES = ("http:", "https:", "file:", "ftp:")  # crawlers file their own logs under metadata: and urn:
PAGE_TYPES: dict[bytes, Kind] = {b"text/html": "html", b"application/xhtml+xml": "html"}
PAGE_TYPES |= {b"text/plain": "text", b"text/markdown": "text", b"text/x-markdown": "text"}
VAGUE_TYPES = (b"", b"application/octet-stream", b"application/http", b"unknown/unknown", b"*/*", b"no-type")
NOT_MODIFIED = 304
REDIRECTS = (300, 301, 302, 303, 307, 308)
GONE = (404, 410)
ACCIDENTS = (b"time", b"disconnect")  # of the causes in WARC-Truncated; a limit on length cuts each visit alike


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
    if frame.type in (b"response", b"revisit") and (response := parse_response(frame.block)):
        return response
    content_type = frame.fields.get(b"content-type")
    return Response(200, {b"content-type": content_type} if content_type and frame.block else {}, frame.block)
