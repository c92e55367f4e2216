"""A page as users hand it over, and as it travels through the pipeline."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal

from lshdedup.errors import LshdedupError

Kind = Literal["html", "text", "file", "error", "gone", "skipped"]
UTF8_TEXT = "text/x-row; charset=utf-8"  # the content type of a row's text that lshdedup has encoded itself


@dataclass(frozen=True)
class Page:
    """A page held in memory. Give either `html` or `text` (plain or Markdown)."""

    id: str
    html: str | bytes | None = None
    text: str | bytes | None = None
    url: str | None = None
    at: datetime | str | None = None

    def __post_init__(self) -> None:
        if (self.html is None) == (self.text is None):
            raise LshdedupError(f"Page {self.id!r} needs either html= or text=, and not both.")


@dataclass(slots=True)
class Record:
    """One entry of a source. An `error` is a page that cannot be read.

    Three kinds are not pages: `gone` (a 404 or 410), `file` (any other download, under `--every-url`) and `skipped`.
    """

    id: str
    source: str  # the file that holds it; "-" for standard input, "" for a Page
    record: int  # its place in the source, from 1
    kind: Kind
    content: bytes | str | None = None  # a str is already decoded; None means the whole file at `source`
    size: int = 0  # of the content
    content_type: str | None = None  # the HTTP header, for its charset
    url: str | None = None
    site: str = ""
    at: int | None = None  # capture time, in microseconds since 1970 UTC
    error: str | None = None
    revisit: bool = False  # its archive holds only a reference to another capture
    cut: bool = False  # its archive lacks the end of the body
    status: int | None = None  # of the HTTP answer, if that brought no page or file, or only a part of one by accident
    location: str | None = None  # where a redirect leads
    hides_pages: bool = False  # it is an error or an empty dump, and pages with other ids may stand unread behind it
    rank: float | None = None  # its number in the column that `--rank` names; never NaN
    robots: str = ""  # from the header X-Robots-Tag
    canonical_url: str = ""  # from the header Link
    # The other columns of its row, if the run carries them: a dict, or an Arrow batch and a place in it. This field
    # stands last, since it does not go to the workers.
    cells: Any = field(default=None, compare=False, repr=False)

    @property
    def is_page(self) -> bool:
        return self.kind not in ("file", "gone", "skipped")

    def __reduce__(self) -> tuple[type["Record"], tuple[object, ...]]:
        return Record, _FIELDS(self)  # a third of the default's cost, and every record goes to a worker


_FIELDS = attrgetter(*Record.__slots__[:-1])


def raw_bytes(content: bytes | str) -> bytes:
    return content if isinstance(content, bytes) else content.encode("utf-8", "replace")


def content_hash(content: bytes | str) -> bytes:
    """The SHA-256 that identifies a page's raw bytes."""
    return hashlib.sha256(raw_bytes(content)).digest()
