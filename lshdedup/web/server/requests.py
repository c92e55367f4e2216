"""What callers of the JSON API may send."""

import base64
from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from lshdedup.changes.recent import stored_time
from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import Page
from lshdedup.settings import LOWEST_THRESHOLD, Limits
from lshdedup.sources.source import host_of, valid_text
from lshdedup.web.server.uploads import page_in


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

DEFAULT_TOP = 100


class Strict(BaseModel):
    """A misspelt field is an error."""

    model_config = ConfigDict(extra="forbid")


class File(Strict):
    """A file's `content` in base64. Its `name` tells its format, as on the command line."""

    name: Annotated[str, Field(max_length=1000)]
    content: str


class PageQuery(Strict):
    """One page: the `id` of a stored one, or its `text`, its `html` or its `file`."""

    FORMS: ClassVar[tuple[str, ...]] = ("id", "text", "html", "file")

    id: str | None = None
    text: str | None = None
    html: str | None = None
    file: File | None = None
    url: str | None = Field(default=None, description="Chooses the site's selectors. It is never fetched.")
    base64: bool = Field(
        default=False, description="`text` or `html` holds a file's bytes, whose encoding is then detected."
    )

    @model_validator(mode="after")
    def _one_page(self) -> Self:
        if sum(getattr(self, form) is not None for form in self.FORMS) != 1:
            raise ValueError(f"give exactly one of {', '.join(self.FORMS)}")
        return self

    def page(self, limits: Limits) -> str | Page:
        if self.id is not None:
            return valid_text(self.id)
        if self.file is not None:
            return page_in(valid_text(self.file.name), _decoded(self.file.content), self.address(), limits)
        return Page("query", html=self._content(self.html), text=self._content(self.text), url=self.address())

    def address(self) -> str | None:
        """The URL, though it was typed without its scheme."""
        url = (self.url or "").strip()
        return (url if host_of(url) else f"https://{url}") if url else None

    def _content(self, given: str | None) -> str | bytes | None:
        return _decoded(given) if given is not None and self.base64 else given


def _decoded(content: str) -> bytes:
    try:
        return base64.b64decode(content, validate=True)
    except ValueError as error:
        raise PageError("The page is not valid base64; encode it, or leave `base64` out.") from error


class SimilarQuery(PageQuery):
    """A page to search for, and how."""

    threshold: AnyThreshold = None
    top: Top = DEFAULT_TOP
    nearest: Nearest = None
    region: Region = "main"

    def options(self, usual: float) -> tuple[float, int, str]:
        """The threshold, the most matches and the region to search by."""
        threshold = self.threshold if self.threshold is not None else 0 if self.nearest else usual
        return threshold, self.nearest or self.top, self.region


class SearchQuery(SimilarQuery):
    """The same, or whatever someone `typed`: an id, the URL of a stored page, HTML or text."""

    FORMS = (*PageQuery.FORMS, "typed")

    typed: str | None = None


class PassagesQuery(PageQuery):
    """A page or a part of one to search for, and how."""

    top: Top = DEFAULT_TOP
    min_covered: Covered = 0.0


class NamesQuery(Strict):
    ids: Annotated[list[str], Field(max_length=1000)]


class TwoPages(Strict):
    a: PageQuery
    b: PageQuery


class CompareQuery(TwoPages):
    """Two pages, and the region of which to make a diff."""

    region: Region = "main"
