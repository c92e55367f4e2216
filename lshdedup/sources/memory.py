"""What a program hands over in place of paths: telling its kind, and reading Pages and dicts."""

import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Page, Record
from lshdedup.sources.columns import OWN_COLUMNS, Columns, Layouts, row_record
from lshdedup.sources.formats import Format
from lshdedup.sources.source import ReadOptions, Source

AS_HTML, AS_TEXT = (Columns([name, *OWN_COLUMNS], ReadOptions()) for name in ("html", "text"))
PAGES = Source("", None, "pages")

Row = Page | Mapping[str, Any]


def is_a(item: object, module: str, name: str) -> bool:
    """Imports nothing: whoever made the item has loaded its library."""
    return isinstance(item, getattr(sys.modules.get(module), name, ()))


def is_column(item: object) -> bool:
    return hasattr(type(item), "dtype") or hasattr(type(item), "chunks") or is_a(item, "datasets", "Column")


def format_held(item: object) -> Format | None:
    """That of what is held in memory. A path has none, and neither has a single column, which may hold paths."""
    if isinstance(item, str | Page | Mapping):
        return None if isinstance(item, str) else "pages"
    streams = hasattr(type(item), "__arrow_c_stream__") and not is_column(item)
    return "frames" if streams or is_a(item, "datasets", "Dataset") or is_a(item, "polars", "LazyFrame") else None


def split_inputs(inputs: Any) -> tuple[list[Any], Iterable[Any]]:
    """All of a list, or an iterator's items up to the first that is no path; and all those that are no paths."""
    values = list(inputs.values()) if isinstance(inputs, Mapping) else []
    if values and all(isinstance(value, Iterable) and not isinstance(value, str | bytes) for value in values):
        raise LshdedupError("A dict of columns or of splits is no row; give one table, or a list of rows.")
    if isinstance(inputs, bytes | os.PathLike | str) or format_held(inputs) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    if isinstance(inputs, list | tuple):
        return list(inputs), list(_alike(filter(format_held, inputs)))
    items, rest = [], iter(inputs)
    for item in rest:
        items.append(item)
        if format_held(item):
            return items, _alike(chain([item], rest))
    return items, ()


def _alike(items: Iterable[Any]) -> Iterator[Any]:
    first = None
    for item in items:
        if (format := format_held(item)) is None:
            kind = type(item).__name__
            raise LshdedupError(f"An iterator gave a {kind} after a Page or a row; put paths first, or use a list.")
        if format != (first := first or format):
            raise LshdedupError("Tables cannot be mixed with Page objects or dicts; give one kind or the other.")
        yield item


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
    row = {"id": page.id, "html": page.html, "text": page.text, "url": page.url, "at": page.at}
    return row_record(source, number, row, AS_TEXT if page.html is None else AS_HTML, options)
