"""All that one run reads."""

import logging
import os
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Page, Record
from lshdedup.sources.archives.captures import read_archive
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.archives.wacz import check_member
from lshdedup.sources.columns import NoPages
from lshdedup.sources.compression import Stream
from lshdedup.sources.delimited import read_csv
from lshdedup.sources.formats import DUMPS, IN_MEMORY, TABLES, looks_binary, suffix_of
from lshdedup.sources.jsonl import Document, read_jsonl
from lshdedup.sources.listing import find_source, list_sources
from lshdedup.sources.memory import format_held, is_column, read_pages, split_inputs
from lshdedup.sources.source import STDIN, Place, ReadOptions, Source, is_unknown, may_be_asset, read_file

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
        items, self._held = split_inputs(inputs)
        formats = [format_held(item) for item in items]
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
        self._spooled: set[str] = set()  # the sources that can now be read from their spools
        self._check()
        tables = (source for source in self.sources if source.format in (*TABLES, "frames"))
        if self.options.rank_field and self.sources and not (any(tables) or any(isinstance(x, Mapping) for x in items)):
            raise LshdedupError(f"--rank needs a table with the column {self.options.rank_field!r}; no input is one.")

    @classmethod
    def share(
        cls, sources: list[Source], options: ReadOptions, originals: Originals | None = None, is_lone: bool = False
    ) -> "Inputs":
        """Sources that were listed elsewhere, and need no check."""
        share = cls([], options)
        share.sources, share._is_lone = sources, is_lone
        share.originals = originals or Originals(sources, options.limits)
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
                for record in self.read(source, strict=self._is_lone):
                    self.skipped += not record.is_page
                    yield record
            except NoPages as error:
                raise _refusal(source, error) from None
            self._file = None
            self._finished += source.size or 0

    def pages(self) -> Iterator[Record]:
        return (record for record in self.records() if record.is_page)

    def read_again(self, places: Iterable[Place]) -> Iterator[Record]:
        """The records at these places, in the order of the run."""
        wanted = defaultdict(set)
        for path, number in places:
            wanted[path].add(number)
        for source in self.sources:
            if (numbers := wanted.get(source.path)) and (source.size is not None or source.path in self._spooled):
                last = max(numbers)
                for record in self.read(source):
                    if record.record in numbers:
                        yield record
                    if record.record >= last:
                        break

    def read(self, source: Source, strict: bool = False) -> Iterator[Record]:
        """Whatever is wrong with a file becomes an `error` record, except that `strict` lets NoPages through."""
        is_first = source.size is None and source.path not in self._spooled
        if source.format == "pages":
            yield from read_pages(source, self._held if is_first else None, self.options)
        elif source.format == "frames":
            from lshdedup.sources.frames import read_frames

            yield from read_frames(source, self._held if is_first else None, self.options)
        elif source.format not in DUMPS:
            yield read_file(source, self.options)
        elif source.error or is_empty_dump(source):
            yield replace(source.entry(1, "error" if source.error else "skipped", source.error), hides_pages=True)
        else:
            if is_first and source.spool:
                with replace(source, spool=None).open() as stream, storage.open_write(source.spool) as copy:
                    shutil.copyfileobj(stream, copy)
            yield from self._read_dump(source, strict)
        if source.spool:
            self._spooled.add(source.path)

    def _read_dump(self, source: Source, strict: bool) -> Iterator[Record]:
        record = None
        try:
            with source.open() as self._file:
                for record in self._records_in(self._file, source, strict):
                    yield record
        except NoPages as error:
            if strict:
                raise
            expected = self.options.names_a_column and not isinstance(error, Document)  # a misspelt name must show
            asset = may_be_asset(source) and not expected
            yield source.entry(1, "skipped") if asset else source.entry(1, "error", str(error))
        except OSError as error:
            number = record.record + 1 if record else 1
            yield source.entry(number, "error", f"it cannot be read: {storage.explain(error)}")

    def _records_in(self, file: BinaryIO, source: Source, strict: bool) -> Iterator[Record]:
        options = self.options
        if source.format in ("parquet", "arrow"):
            from lshdedup.sources.columnar import read_columnar

            yield from read_columnar(source, file, options)
            return
        stream, packed = Stream(file), suffix_of(source.path)[1]
        try:
            if packed and not (stream.codec or stream.head):  # even nothing takes some bytes when it is compressed
                yield source.entry(1, "error", "the compressed file is cut off before its first byte")
            elif source.format == "archive":
                yield from read_archive(source, stream, options, self.originals)
                check_member(file)
            else:
                yield from (read_csv if source.format == "csv" else read_jsonl)(source, stream, options)
        except NoPages as error:  # a damaged table must not pass for one that holds no pages, which may be skipped
            damage = stream.find_damage(to_the_end=may_be_asset(source) and not (strict or options.names_a_column))
            if packed and not stream.codec and not strict:
                damage = "the file is not compressed as its name says, and may be damaged"
            if not damage and not looks_binary(stream.head):
                raise
            yield source.entry(1, "error", f"{damage or 'the file is damaged, or is no text'}; as it stands, {error}")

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
                first = next(self.read(source, strict=True), None)
                if first and first.kind != "skipped":
                    break
            except NoPages as error:
                refusals.append(_refusal(source, error))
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
    yield from Inputs.share(sources, options).read_again(places)


def _refusal(source: Source, error: NoPages) -> LshdedupError:
    name = "standard input" if source.path == STDIN else source.path or "the table"
    return LshdedupError(f"In {name}, {error}.")


def _some(sources: list[Source]) -> str:
    names = ", ".join(each.path if each.path.isprintable() else ascii(each.path) for each in sources[:NAMES_SHOWN])
    return names + (f" and {len(sources) - NAMES_SHOWN:,} more" if len(sources) > NAMES_SHOWN else "")


def _path(item: object) -> str:
    if not isinstance(item, str | os.PathLike):
        kind = type(item).__name__
        raise LshdedupError(f"An input of type {kind} cannot be read; give paths, tables, dicts or Page objects.")
    path = storage.normalise(item)
    return f"./{path}" if path == STDIN != item else path  # a file may be named "-"


def is_empty_dump(source: Source) -> bool:
    """A crawl that found nothing leaves such a file, and so does a download that failed. Other formats know better."""
    plain = source.format in ("jsonl", "csv", "archive") and not suffix_of(source.path)[1]
    return source.size == 0 and plain and not source.error and not may_be_asset(source)
