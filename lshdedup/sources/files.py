"""Files that are one page each."""

import posixpath
import re

from frostwork.encoding import decode, detect_encoding

from lshdedup import storage
from lshdedup.errors import PageError
from lshdedup.pages import Record
from lshdedup.settings import Limits
from lshdedup.sources.formats import format_of, looks_binary
from lshdedup.sources.source import ReadOptions, Source, host_of, too_large, valid_text

SNIFF = 4096
# After any XML declaration and comments, a doctype or a tag of those that https://mimesniff.spec.whatwg.org lists.
HTML_START = re.compile(
    r"\ufeff?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+"
    r"<(?:!doctype\s+html|html|head|body|title|meta|script|style|iframe|frameset|h1|div|font|table|a|b|br|p)[\s>]",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


def begins_as_html(content: bytes) -> bool:
    head = content[:SNIFF]
    return bool(HTML_START.match(decode(head, detect_encoding(head, "utf-8"))))


def is_unknown(source: Source) -> bool:
    """Whether it is a file that neither its name nor its start shows to hold pages."""
    return source.format == "other" and read_file(source, ReadOptions()).kind == "skipped"


def read_file(source: Source, options: ReadOptions) -> Record:
    """The record of a file that is no dump. Its content is left for `load`, which runs in a worker."""
    record = Record(source.path, source.path, 1, "skipped", size=source.size or 0)
    if options.base_url:
        record.id = record.url = f"{valid_text(options.base_url).rstrip('/')}/{source.below}"
        record.site = host_of(record.url)
    else:
        record.site = source.folder or posixpath.dirname(source.path) or "."
    if options.by_time:
        record.at = source.modified // 1000
    if source.format == "html" or source.format == "text":
        record.kind = source.format
    elif source.format == "unreadable":
        record.kind, record.error = "error", f"it cannot be read: {source.error}"
        record.hides_pages = not (source.link and format_of(source.path) in ("html", "text"))  # it may be a folder
    elif source.format == "other":
        try:
            with source.open() as file:
                record.kind = "html" if begins_as_html(file.read(SNIFF)) else "skipped"
        except OSError as error:
            record.kind, record.error = "error", f"it cannot be read: {storage.explain(error)}"
    if record.kind in ("html", "text") and record.size > options.limits.page_bytes:
        record.kind, record.error = "error", too_large(options.limits)
    return record


def load(record: Record, limits: Limits) -> bytes | str:
    """A record's content, from its file if it holds none."""
    if record.error is not None:
        raise PageError(record.error)
    if record.content is not None:
        return record.content
    try:
        with storage.open_read(record.source, buffered=False) as file:
            content = file.read(min(record.size, limits.page_bytes) + 1)
            if len(content) != record.size:  # it has changed since it was listed
                content += storage.read_up_to(file, limits.page_bytes + 1 - len(content))
    except OSError as error:
        raise PageError(f"it cannot be read: {storage.explain(error)}") from error
    if len(content) > limits.page_bytes:
        raise PageError(too_large(limits))
    if looks_binary(content):
        from lshdedup.sources.compression import packed_with

        if codec := packed_with(content):
            raise PageError(f"the file is compressed with {codec}; unpack it")
    return content
