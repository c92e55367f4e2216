"""Pages that a program hands over, and the file that lets a run read them twice."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lshdedup import storage
from lshdedup.pages import Page, Record
from lshdedup.sources.columns import Columns, row_record
from lshdedup.sources.source import ReadOptions, Source

AS_HTML = Columns("page", (), "id", "url", "at")
AS_TEXT = Columns(None, ("page",), "id", "url", "at")


def read_pages(source: Source, pages: Iterable[Page], options: ReadOptions) -> Iterator[Record]:
    for number, page in enumerate(pages, 1):
        content, columns = (page.text, AS_TEXT) if page.html is None else (page.html, AS_HTML)
        yield row_record(
            source, number, {"page": content, "id": page.id, "url": page.url, "at": page.at}, columns, options
        )


def spool_pages(pages: Iterable[Page], path: str) -> Iterator[Page]:
    """Pass the pages on, and keep a copy in the run's own scratch folder."""
    with storage.open_write(path) as file:
        for page in pages:
            pickle.dump(page, file)
            yield page


def spooled_pages(path: str) -> Iterator[Page]:
    with storage.open_read(path) as file, suppress(EOFError):
        while True:
            yield pickle.load(file)
