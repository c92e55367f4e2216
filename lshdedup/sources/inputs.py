"""All that one run reads."""

import logging
import os
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Page, Record
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.columns import NoPages
from lshdedup.sources.files import is_unknown
from lshdedup.sources.formats import IN_MEMORY, TABLES, Format
from lshdedup.sources.listing import find_source, list_sources
from lshdedup.sources.memory import is_column, is_frame
from lshdedup.sources.reading import is_empty_dump, read_held, read_records, read_some
from lshdedup.sources.source import STDIN, Place, ReadOptions, Source

FORMATS = "HTML, text, Markdown, JSON, CSV, Parquet, Arrow, WARC, WET, ARC and WACZ"
NAMES_SHOWN = 3
EMPTY = "the file has 0 bytes: the crawl found nothing, or a download failed"


class Frame(Protocol):
    """A table of pandas, polars, Arrow, DuckDB or any other library that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Input = str | os.PathLike[str] | Page | Mapping[str, Any] | Frame


class Inputs:
    """Paths are checked and listed at once. Pages, dicts and frames from an iterator are taken only as they are needed.

    Those, standard input and pipes can be read only once, unless there is a `spool` folder to copy them to.
    """

    def __init__(
        self, inputs: Input | Iterable[Input], options: ReadOptions | None = None, spool: Path | None = None
    ) -> None:
        self.options = options or ReadOptions()
        items, self._held = _split(inputs)
        formats = [_format(item) for item in items]
        try:
            self.paths = [_path(item) for item, format in zip(items, formats, strict=True) if not format]
            listed: list[str | Source] = [*self.paths]
            if format := next(filter(None, formats), None):
                listed.insert(formats.index(format), Source("", None, format))
            self.sources = list_sources(listed)
        except LshdedupError as error:
            if not is_column(inputs):
                raise
            cause = textwrap.shorten(str(error), 200)
            raise LshdedupError(f"A single column is read as paths; for texts, give its table. {cause}") from error
        for place, source in enumerate(self.sources):
            if spool and source.size is None:
                self.sources[place] = replace(source, spool=storage.normalise(spool / f"input-{place}"))
        sizes = [source.size for source in self.sources if source.size is not None]
        self.total_bytes = sum(sizes) if len(sizes) == len(self.sources) else None
        self.originals = Originals(self.sources, self.options.limits)
        self.skipped = 0  # of the records read so far, those that are no pages
        self._is_lone, self._finished = len(self.sources) == 1, 0
        self._file: BinaryIO | None = None
        self._spooled: set[str] = set()
        self._check()
        tables = (source for source in self.sources if source.format in (*TABLES, "frames"))
        if self.options.rank_field and self.sources and not (any(tables) or any(isinstance(x, Mapping) for x in items)):
            raise LshdedupError(f"--rank needs a table with the column {self.options.rank_field!r}; no input is one.")

    @classmethod
    def share(cls, sources: Iterable[Source], options: ReadOptions, originals: Originals, is_lone: bool) -> "Inputs":
        """Some of the sources of a run that another process has listed and checked."""
        share = cls([], options)
        share.sources, share.originals, share._is_lone = list(sources), originals, is_lone
        return share

    @property
    def may_wait(self) -> bool:
        """Whether the next page may be long in coming, as from a pipe or an iterator."""
        piped = any(source.size is None and source.format not in IN_MEMORY for source in self.sources)
        return piped or isinstance(self._held, Iterator)

    @property
    def bytes_read(self) -> int:
        with suppress(OSError, ValueError):  # a pipe has no position, and neither has a closed file
            return self._finished + (self._file.tell() if self._file else 0)
        return self._finished

    def records(self) -> Iterator[Record]:
        self._finished = self.skipped = 0
        for source in self.sources:
            try:
                for record in self._read(source):
                    self.skipped += not record.is_page
                    yield record
            except NoPages as error:
                raise refusal_of(source, error) from None
            if source.spool:
                self._spooled.add(source.path)
            self._file = None
            self._finished += source.size or 0

    def pages(self) -> Iterator[Record]:
        return (record for record in self.records() if record.is_page)

    def read_again(self, places: Iterable[Place]) -> Iterator[Record]:
        """The records at these places, in the order of the run."""
        sources = (source for source in self.sources if source.size is not None or source.path in self._spooled)
        return read_some(sources, places, self.options, self.originals)

    def _read(self, source: Source) -> Iterator[Record]:
        if source.path not in self._spooled:
            if source.format in IN_MEMORY:
                return read_held(source, self._held, self.options)
            if source.spool:
                with replace(source, spool=None).open() as stream, storage.open_write(source.spool) as copy:
                    shutil.copyfileobj(stream, copy)
        return read_records(source, self.options, self.originals, self._watch, self._is_lone)

    def _watch(self, file: BinaryIO) -> None:
        self._file = file

    def _check(self) -> None:
        """Refuse a run that has files and can read none. Beside others, a named or empty one gets a warning.

        Empty dumps with nothing else to read become errors, so that a failed download does not end with status 0.
        """
        empty, refusals = list(filter(is_empty_dump, self.sources)), []
        source = None
        for source in (each for each in self.sources if not (each.format == "special" or is_unknown(each))):
            if source.size is None or (source.format not in TABLES and not is_empty_dump(source)):
                break
            try:
                first = next(read_records(source, self.options, self.originals, strict=True), None)
                if first and first.kind != "skipped":
                    break
            except NoPages as error:
                refusals.append(refusal_of(source, error))
        else:
            # A folder with nothing but a .gitkeep or a .DS_Store is empty.
            files = [each for each in self.sources if each.folder is None or "/." not in f"/{each.below}"]
            if files and source is None:
                raise LshdedupError(f"No input is of a known format ({_some(files)}); lshdedup reads {FORMATS}.")
            if refusals:
                raise refusals[0]
            self.sources = [replace(each, error=EMPTY) if is_empty_dump(each) else each for each in self.sources]
            empty = []
        self.empty_files = [source.path for source in empty]  # dumps of 0 bytes that the run passes over
        named = [source for source in self.sources if source.folder is None and is_unknown(source)]
        for what, some in (("skipped for an unknown format", named), ("empty, and perhaps cut off", empty)):
            if some:
                logging.getLogger(__package__).warning("lshdedup: %s: %s.", what, _some(some))


def read_again(places: Iterable[Place], options: ReadOptions) -> Iterator[Record]:
    """The records at these places, found by their paths alone. Those that are no longer there are left out."""
    places, sources = list(places), []
    for path in sorted({path for path, _ in places} - {"", STDIN}):
        with suppress(LshdedupError):
            sources += find_source(path)
    yield from read_some(sources, places, options, Originals(sources, options.limits))


def refusal_of(source: Source, error: NoPages) -> LshdedupError:
    name = "standard input" if source.path == STDIN else "the table" if source.format in IN_MEMORY else source.path
    return LshdedupError(f"In {name}, {error}.")


def _some(sources: list[Source]) -> str:
    names = ", ".join(each.path if each.path.isprintable() else ascii(each.path) for each in sources[:NAMES_SHOWN])
    return names + (f" and {len(sources) - NAMES_SHOWN:,} more" if len(sources) > NAMES_SHOWN else "")


def _format(item: object) -> Format | None:
    """That of what is held in memory. A path has none."""
    if isinstance(item, str):
        return None
    return "pages" if isinstance(item, Page | Mapping) else "frames" if is_frame(item) else None


def _split(inputs: Any) -> tuple[list[Any], Iterable[Any]]:
    """All of a list, or an iterator's items up to the first that is no path; and all those that are no paths."""
    values = list(inputs.values()) if isinstance(inputs, Mapping) else []
    if values and all(isinstance(value, Iterable) and not isinstance(value, str | bytes) for value in values):
        raise LshdedupError("A dict of columns or of splits is no row; give one table, or a list of rows.")
    if isinstance(inputs, bytes | os.PathLike | str) or _format(inputs) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    if isinstance(inputs, list | tuple):
        return list(inputs), list(_alike(filter(_format, inputs)))
    items, rest = [], iter(inputs)
    for item in rest:
        items.append(item)
        if _format(item):
            return items, _alike(chain([item], rest))
    return items, ()


def _alike(items: Iterable[Any]) -> Iterator[Any]:
    first = None
    for item in items:
        if (format := _format(item)) is None:
            kind = type(item).__name__
            raise LshdedupError(f"An iterator gave a {kind} after a Page or a row; put paths first, or use a list.")
        if format != (first := first or format):
            raise LshdedupError("Tables cannot be mixed with Page objects or dicts; give one kind or the other.")
        yield item


def _path(item: object) -> str:
    if not isinstance(item, str | os.PathLike):
        kind = type(item).__name__
        raise LshdedupError(f"An input of type {kind} cannot be read; give paths, tables, dicts or Page objects.")
    path = storage.normalise(item)
    return f"./{path}" if path == STDIN != item else path  # a file may be named "-"
