"""Pages and dicts that a program hands over, and the file that lets a run read them twice."""

import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Page, Record
from lshdedup.sources.columns import Columns, Layouts, row_record
from lshdedup.sources.source import ReadOptions, Source

AS_HTML = Columns("page", (), "id", "url", "at")
AS_TEXT = Columns(None, ("page",), "id", "url", "at")
PAGES = Source("", None, "pages")

Row = Page | Mapping[str, Any]


def is_a(item: object, module: str, name: str) -> bool:
    """Imports nothing: whoever made the item has loaded its library."""
    return isinstance(item, getattr(sys.modules.get(module), name, ()))


def is_column(item: object) -> bool:
    return hasattr(type(item), "dtype") or hasattr(type(item), "chunks") or is_a(item, "datasets", "Column")


def is_frame(item: object) -> bool:
    """A single column is none: it may hold paths."""
    streams = hasattr(type(item), "__arrow_c_stream__") and not is_column(item)
    return streams or is_a(item, "datasets", "Dataset") or is_a(item, "polars", "LazyFrame")


def read_pages(source: Source, rows: Iterable[Row] | None, options: ReadOptions) -> Iterator[Record]:
    """If the source has a spool, the rows are copied to it. Without rows, it is read."""
    rows = spooled_pages(source) if rows is None else _spool(rows, source.spool) if source.spool else rows
    layouts = Layouts(source, options)
    return layouts.on_trial(
        page_record(row, number, options, source) if isinstance(row, Page) else layouts.record_of(number, row, plain)
        for number, row in enumerate(rows, 1)
    )


def plain(value: Any) -> Any:
    """A cell without the types of NumPy and pandas, which have three ways to say that it is missing."""
    if type(value) is str:
        return value
    value = value.tolist() if is_a(value, "numpy", "ndarray") or is_a(value, "numpy", "number") else value
    missing = type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    return None if missing else value


def _spool(rows: Iterable[Row], path: str) -> Iterator[Row]:
    """Pass the rows on, and keep a copy in the run's own scratch folder."""
    with storage.open_write(path) as file:
        for number, row in enumerate(rows, 1):
            try:
                pickle.dump(row if isinstance(row, Page) else dict(row), file)
            except (pickle.PicklingError, TypeError, AttributeError) as error:
                raise LshdedupError(f"Row {number:,} cannot be saved ({error}); leave that value out.") from error
            yield row


def spooled_pages(source: Source) -> Iterator[Row]:
    if source.spool:
        with storage.open_read(source.spool) as file, suppress(EOFError):
            while True:
                yield pickle.load(file)


def page_record(page: Page, number: int, options: ReadOptions, source: Source = PAGES) -> Record:
    content, columns = (page.text, AS_TEXT) if page.html is None else (page.html, AS_HTML)
    return row_record(
        source, number, {"page": content, "id": page.id, "url": page.url, "at": page.at}, columns, options
    )
