"""One file of a run, the options that say how to read it, and its record if it is one page."""

import posixpath
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import BinaryIO

from frostwork.encoding import decode, detect_encoding

from lshdedup import storage
from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import Kind, Record
from lshdedup.settings import Limits, format_size
from lshdedup.sources.formats import Format, format_of, looks_binary, suffix_of

Place = tuple[str, int]  # a source's path and a record's number

STDIN = "-"
HOST = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:]*)")

SNIFF = 4096
# After any XML declaration and comments, a doctype or a tag of those that https://mimesniff.spec.whatwg.org lists.
HTML_START = re.compile(
    r"\ufeff?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+"
    r"<(?:!doctype\s+html|html|head|body|title|meta|script|style|iframe|frameset|h1|div|font|table|a|b|br|p)[\s>]",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


@dataclass(frozen=True)
class ReadOptions:
    html_field: str | None = None
    text_field: str | Sequence[str] | None = None  # several columns are joined
    id_field: str | None = None
    base_url: str | None = None
    limits: Limits = field(default_factory=Limits)
    by_time: bool = False  # times decide the result: a file has that of its last change, and a bad one is an error
    rank_field: str | None = None
    carry: bool = False  # each record of a table brings the row's other cells along
    every_url: bool = False  # an archive's downloads that are no pages are read too, as files

    def __post_init__(self) -> None:
        # An index stores these options and groups pages by them, so the same columns must have one spelling.
        names = self.text_fields
        object.__setattr__(self, "text_field", names if len(names) > 1 else names[0] if names else None)
        if self.base_url is not None and not host_of(self.base_url):
            raise LshdedupError(f"The base URL {self.base_url!r} names no host; write it like https://example.org/.")

    @property
    def text_fields(self) -> tuple[str, ...]:
        names = [self.text_field] if isinstance(self.text_field, str) else self.text_field or ()
        return tuple(dict.fromkeys(filter(None, names)))

    @property
    def names_a_column(self) -> bool:
        return bool(self.html_field or self.text_field or self.id_field or self.rank_field)


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one is far slower to make
class Source:
    path: str  # starts with the INPUT as typed; "-" for standard input, "" for what a program hands over
    size: int | None  # None for what can be read only once
    format: Format
    modified: int = 0  # nanoseconds since 1970
    folder: str | None = None  # the INPUT folder that it was found in; None if it was named itself
    spool: str | None = None  # where a copy is kept, of what can be read only once
    error: str | None = None
    link: bool = False
    member: tuple[str, ...] = ()  # its name in a WACZ file, after that of any other WACZ file in between

    @property
    def file(self) -> str:
        """The path of the file that holds it."""
        return self.path.removesuffix("".join(f"/{name}" for name in self.member))

    @property
    def below(self) -> str:
        """Its path below the INPUT folder."""
        if self.folder is None:
            return self.path.rpartition("/")[2]
        return self.path.removeprefix(storage.join(self.folder, ""))

    def open(self) -> AbstractContextManager[BinaryIO]:
        if self.path == STDIN and not self.spool:
            return nullcontext(sys.stdin.buffer)
        if self.member:
            from lshdedup.sources.archives.wacz import open_member

            return open_member(self.file, self.member)
        return storage.open_read(self.spool or self.path)

    def entry(self, number: int, kind: Kind, error: str | None = None) -> Record:
        """A record of a dump that has no name of its own. If it is an error, it may have been any page."""
        name, site = f"{self.path}:{number}", self.folder or self.path
        return Record(name, self.path, number, kind, site=site, error=error, hides_pages=kind == "error")


def may_be_asset(source: Source) -> bool:
    """Sites are full of these files, and few of them hold pages."""
    return source.folder is not None and suffix_of(source.path)[0] in ("json", "csv", "tsv")


def host_of(url: str) -> str:
    return found[1].lower() if (found := HOST.match(url)) else ""


def valid_text(text: str) -> str:
    """The text without lone surrogates, which JSON allows and UTF-8 does not."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def too_large(limits: Limits) -> str:
    return f"the page is larger than the limit of {format_size(limits.page_bytes)}; raise it with --page-bytes"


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
