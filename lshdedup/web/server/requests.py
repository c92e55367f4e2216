"""What callers of the JSON API may send."""

import base64
import binascii
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lshdedup.errors import PageError
from lshdedup.pages import Page
from lshdedup.sources.source import valid_text

Region = Literal["header", "nav", "main", "aside", "footer"]
Threshold = Annotated[float | None, Field(ge=0.5, le=1, description="By default, the server's.")]
Top = Annotated[int, Field(ge=1, le=10_000, description="The most matches to return.")]
Since = Annotated[datetime | None, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC))]

DEFAULT_TOP = 100


class PageQuery(BaseModel):
    """One page: the `id` of a stored one, or its `text`, or its `html`."""

    model_config = ConfigDict(extra="forbid")

    id: str | None = None
    text: str | None = None
    html: str | None = None
    url: str | None = Field(default=None, description="Chooses the site's selectors. It is never fetched.")
    base64: bool = Field(
        default=False, description="`text` or `html` holds a file's bytes, whose encoding is then detected."
    )

    @model_validator(mode="after")
    def _one_page(self) -> Self:
        if [self.id, self.text, self.html].count(None) != 2:
            raise ValueError("give exactly one of id, text and html")
        return self

    def page(self) -> str | Page:
        if self.id is not None:
            return valid_text(self.id)
        return Page("query", html=self._content(self.html), text=self._content(self.text), url=self.url)

    def _content(self, given: str | None) -> str | bytes | None:
        if given is None or not self.base64:
            return given
        try:
            return base64.b64decode(given, validate=True)
        except (binascii.Error, ValueError) as error:
            raise PageError("The page is not valid base64; encode it, or leave `base64` out.") from error


class SimilarQuery(PageQuery):
    """A page to search for, and how."""

    threshold: Threshold = None
    top: Top = DEFAULT_TOP
    region: Region = "main"


class CompareQuery(BaseModel):
    """Two pages, and the region of which to make a diff."""

    model_config = ConfigDict(extra="forbid")

    a: PageQuery
    b: PageQuery
    region: Region = "main"
