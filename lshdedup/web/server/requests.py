"""What callers of the JSON API may send, and the page that it stands for."""

import base64
import re
from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import Page
from lshdedup.scratch import Scratch
from lshdedup.settings import LOWEST_THRESHOLD, Limits
from lshdedup.sources.compression import codec_of
from lshdedup.sources.formats import DUMPS, format_of
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions, begins_as_html, host_of, load, valid_text
from lshdedup.sources.times import stored_time


def _time(given: datetime | str | None) -> datetime | None:
    try:
        return stored_time(given)
    except LshdedupError as error:
        raise ValueError(str(error).rstrip(".")) from error


Region = Literal["header", "nav", "main", "aside", "footer"]
Threshold = Annotated[float | None, Field(ge=LOWEST_THRESHOLD, le=1, description="By default, the server's.")]
AnyThreshold = Annotated[float | None, Field(ge=0, le=1, description="By default, the server's.")]
Nearest = Annotated[int | None, Field(ge=1, le=10_000, description="Short for this `top` and a `threshold` of 0.")]
Top = Annotated[int, Field(ge=1, le=10_000, description="The most matches to return.")]
Covered = Annotated[float, Field(ge=0, le=1, description="The least share of the query's words that a page holds.")]
Since = Annotated[
    datetime | str | None,
    Field(union_mode="left_to_right", description="A time, or a span such as `24h`."),
    AfterValidator(_time),
]

TOP = 100


class File(BaseModel, extra="forbid"):
    """A file's `content` in base64. Its `name` tells its format, as on the command line."""

    name: Annotated[str, Field(max_length=1000)]
    content: str


class PageQuery(BaseModel, extra="forbid"):
    """One page: the `id` of a stored one, or its `text`, its `html` or its `file`."""

    FORMS: ClassVar[tuple[str, ...]] = ("id", "text", "html", "file")

    id: str | None = None
    text: str | None = None
    html: str | None = None
    file: File | None = None
    url: str | None = Field(default=None, description="Chooses the site's selectors. It is never fetched.")
    base64: bool = Field(default=False, description="`text` or `html` holds a file's bytes, in any encoding.")

    @model_validator(mode="after")
    def _one_page(self) -> Self:
        if sum(getattr(self, form) is not None for form in self.FORMS) != 1:
            raise ValueError(f"give exactly one of {', '.join(self.FORMS)}")
        return self

    def page(self, limits: Limits) -> str | Page:
        if self.id is not None:
            return valid_text(self.id)
        if self.file is not None:
            return _page_in(valid_text(self.file.name), _decoded(self.file.content), self.address(), limits)
        html, text = (_decoded(given) if given and self.base64 else given for given in (self.html, self.text))
        return Page("query", html=html, text=text, url=self.address())

    def address(self) -> str | None:
        """The URL, though it was typed without its scheme."""
        url = (self.url or "").strip()
        return (url if host_of(url) else f"https://{url}") if url else None


def _decoded(content: str) -> bytes:
    try:
        return base64.b64decode(content, validate=True)
    except ValueError as error:
        raise PageError("The page is not valid base64; encode it, or leave `base64` out.") from error


class SimilarQuery(PageQuery):
    """A page to search for, and how."""

    threshold: AnyThreshold = None
    top: Top = TOP
    nearest: Nearest = None
    region: Region = "main"


class SearchQuery(SimilarQuery):
    """The same, or whatever someone `typed`: an id, the URL of a stored page, HTML or text."""

    FORMS = (*PageQuery.FORMS, "typed")

    typed: str | None = None


class PassagesQuery(PageQuery):
    """A page or a part of one to search for, and how."""

    top: Top = TOP
    min_covered: Covered = 0.0


class TwoPages(BaseModel, extra="forbid"):
    a: PageQuery
    b: PageQuery
    region: Region = "main"


def _page_in(name: str, content: bytes, url: str | None, limits: Limits) -> Page:
    """A file, read as the command line would read it. Only the end of its name is used, to tell the format."""
    ending = re.sub(r"[^\w.?]", "_", name[-100:], flags=re.ASCII)
    if format_of(ending) in DUMPS:
        raise PageError(f"{name} is a table or an archive; search for its pages with `lshdedup similar`.")
    if format_of(ending) == "other" and not begins_as_html(content):
        codec = codec_of(content)
        cause = f"is compressed with {codec}; unpack it" if codec else "is not HTML, Markdown or plain text"
        raise PageError(f"{name} cannot be read: the file {cause}.")
    with Scratch() as scratch:
        file = scratch.path / f"sent-{ending}"
        file.write_bytes(content)
        try:
            record = next(Inputs(file, ReadOptions(limits=limits)).records())
            page = load(record, limits)
        except LshdedupError as error:
            raise PageError(f"{name} cannot be read: {str(error).replace(str(file), name).rstrip('.')}.") from error
    return Page("query", html=page, url=url) if record.kind == "html" else Page("query", text=page, url=url)
