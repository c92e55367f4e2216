"""All that one run reads."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Page, Record
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.columns import NoPages
from lshdedup.sources.listing import list_sources
from lshdedup.sources.memory import read_pages, spool_pages
from lshdedup.sources.reading import group_places, read_records, read_some
from lshdedup.sources.source import STDIN, TABLES, Place, ReadOptions, Source

Input = str | os.PathLike[str] | Page


class Inputs:
    """Paths are checked and listed at once. Pages from an iterator are taken only as they are needed.

    Standard input, pipes and Pages can be read only once, unless there is a `spool` folder to copy them to.
    """

    def __init__(
        self, inputs: Input | Iterable[Input], options: ReadOptions | None = None, spool: Path | None = None
    ) -> None:
        self.options = options or ReadOptions()
        items, self._pages = _split(inputs)
        self.paths = [_path(item) for item in items if not isinstance(item, Page)]
        listed = list_sources(self.paths)
        for place, item in enumerate(items):
            if isinstance(item, Page):
                listed.insert(place, [Source("", None, "pages")])
                break
        self.sources = list(chain.from_iterable(listed))
        for place, source in enumerate(self.sources):
            if spool and source.size is None:
                self.sources[place] = replace(source, spool=storage.normalise(spool / f"input-{place}"))
        sizes = [source.size for source in self.sources if source.size is not None]
        self.total_bytes = sum(sizes) if len(sizes) == len(self.sources) else None
        self.originals = Originals(self.sources, (), self.options.limits)
        self._finished = 0
        self._file: BinaryIO | None = None
        self._spooled: set[str] = set()
        self._check_columns()

    @property
    def bytes_read(self) -> int:
        with suppress(OSError, ValueError):  # a pipe has no position, and neither has a closed file
            return self._finished + (self._file.tell() if self._file else 0)
        return self._finished

    def records(self) -> Iterator[Record]:
        self._finished = 0
        for source in self.sources:
            if source.format == "pages" and source.path not in self._spooled:
                pages = spool_pages(self._pages, source.spool) if source.spool else self._pages
                yield from read_pages(source, pages, self.options)
            else:
                if source.spool and source.path not in self._spooled:
                    with replace(source, spool=None).open() as stream, storage.open_write(source.spool) as copy:
                        shutil.copyfileobj(stream, copy)
                try:
                    yield from read_records(source, self.options, self.originals, self._watch, len(self.sources) == 1)
                except NoPages as error:
                    raise refusal_of(source, error) from None
            if source.spool:
                self._spooled.add(source.path)
            self._file = None
            self._finished += source.size or 0

    def read_again(self, places: Iterable[Place]) -> Iterator[Record]:
        """The records at these places, in the order of the run."""
        sources = (source for source in self.sources if source.size is not None or source.path in self._spooled)
        return read_some(sources, group_places(places), self.options, self.originals)

    def _watch(self, file: BinaryIO) -> None:
        self._file = file

    def _check_columns(self) -> None:
        """Refuse a run with nothing but tables, if none has the right columns. In any other run, each is an error."""
        if any(source.size is None or source.format in ("html", "text", "archive") for source in self.sources):
            return
        refusal = None
        for source in self.sources:
            if source.format in TABLES:
                try:
                    first = next(read_records(source, self.options, self.originals, strict=True), None)
                except NoPages as error:
                    refusal = refusal or refusal_of(source, error)
                else:
                    if first and first.kind != "skipped":
                        return
        others = (source for source in self.sources if source.format == "other")
        if refusal and all(next(read_records(each, self.options, self.originals)).kind != "html" for each in others):
            raise refusal


def refusal_of(source: Source, error: NoPages) -> LshdedupError:
    return LshdedupError(f"In {'standard input' if source.path == STDIN else source.path}, {error}.")


def _split(inputs: Input | Iterable[Input]) -> tuple[list[Input], Iterable[Page]]:
    """The items up to the first Page of an iterator, or all of a list, and the Pages."""
    if isinstance(inputs, str | bytes | dict | os.PathLike | Page) or not isinstance(inputs, Iterable):
        inputs = [inputs]  # type: ignore[list-item]
    if isinstance(inputs, list | tuple):
        return list(inputs), [item for item in inputs if isinstance(item, Page)]
    items: list[Input] = []
    rest = iter(inputs)
    for item in rest:
        items.append(item)
        if isinstance(item, Page):
            return items, map(_page, chain([item], rest))
    return items, ()


def _path(item: object) -> str:
    if not isinstance(item, str | os.PathLike):
        raise LshdedupError(f"An input of type {type(item).__name__} cannot be read; give paths or Page objects.")
    if item == STDIN:
        return STDIN
    path = storage.normalise(item)
    return f"./{path}" if path == STDIN else path


def _page(item: object) -> Page:
    if not isinstance(item, Page):
        raise LshdedupError(f"An iterator gave a {type(item).__name__} after a Page; put paths first, or use a list.")
    return item
