"""The records of one source, whatever its format."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Record
from lshdedup.sources.archives.captures import read_archive
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.archives.wacz import check_member
from lshdedup.sources.columns import NoPages
from lshdedup.sources.compression import Stream, looks_binary
from lshdedup.sources.delimited import read_csv
from lshdedup.sources.files import read_file
from lshdedup.sources.formats import IN_MEMORY, TABLES, suffix_of
from lshdedup.sources.jsonl import Document, read_jsonl
from lshdedup.sources.listing import find_source
from lshdedup.sources.memory import read_pages
from lshdedup.sources.source import STDIN, Place, ReadOptions, Source, may_be_asset

DUMPS = (*TABLES, "archive")


def read_again(places: Iterable[Place], options: ReadOptions) -> Iterator[Record]:
    """The records at these places, found by their paths alone. Those that are no longer there are left out."""
    places, sources = list(places), []
    for path in sorted({path for path, _ in places} - {"", STDIN}):
        with suppress(LshdedupError):
            if source := find_source(path):
                sources.append(source)
    yield from read_some(sources, places, options, Originals(sources, options.limits))


def read_some(
    sources: Iterable[Source], places: Iterable[Place], options: ReadOptions, originals: Originals
) -> Iterator[Record]:
    wanted = defaultdict(set)
    for path, number in places:
        wanted[path].add(number)
    for source in sources:
        last = max(numbers := wanted.get(source.path, ()), default=0)
        for record in read_records(source, options, originals) if numbers else ():
            if record.record in numbers:
                yield record
            if record.record >= last:
                break


def read_records(
    source: Source,
    options: ReadOptions,
    originals: Originals,
    opened: Callable[[BinaryIO], None] = lambda file: None,
    strict: bool = False,
) -> Iterator[Record]:
    """Whatever is wrong with a source becomes an `error` record, except that `strict` lets NoPages through."""
    if source.format in IN_MEMORY:
        yield from read_held(source, None, options)
        return
    if source.format not in DUMPS:
        yield read_file(source, options)
        return
    if source.error:
        yield source.entry(1, "error", source.error)
        return
    if is_empty_dump(source):
        yield replace(source.entry(1, "skipped"), hides_pages=True)
        return
    record = None
    try:
        with source.open() as file:
            opened(file)
            for record in _read_dump(source, file, options, originals, strict):
                yield record
            if source.member:
                check_member(file)
    except NoPages as error:
        if strict:
            raise
        expected = options.names_a_column and not isinstance(error, Document)  # then a misspelt name must show
        asset = may_be_asset(source) and not expected
        yield source.entry(1, "skipped") if asset else source.entry(1, "error", str(error))
    except OSError as error:
        yield source.entry(record.record + 1 if record else 1, "error", f"it cannot be read: {storage.explain(error)}")


def is_empty_dump(source: Source) -> bool:
    """A crawl that found nothing leaves such a file, and so does a download that failed. Other formats know better."""
    plain = source.format in ("jsonl", "csv", "archive") and not suffix_of(source.path)[1]
    return source.size == 0 and plain and not source.error and not may_be_asset(source)


def read_held(source: Source, items: Iterable[Any] | None, options: ReadOptions) -> Iterator[Record]:
    """The records of what a program hands over, or without `items` those of its copy in the spool."""
    if source.format == "pages":
        return read_pages(source, items, options)
    from lshdedup.sources.frames import read_frames

    return read_frames(source, items, options)


def _read_dump(
    source: Source, file: BinaryIO, options: ReadOptions, originals: Originals, strict: bool
) -> Iterator[Record]:
    if source.format in ("parquet", "arrow"):
        from lshdedup.sources.columnar import read_columnar

        return read_columnar(source, file, options)
    stream = Stream(file)
    # Even nothing takes some bytes when it is compressed.
    if suffix_of(source.path)[1] and not (stream.codec or stream.head):
        return iter([source.entry(1, "error", "the compressed file is cut off before its first byte")])
    if source.format == "archive":
        return read_archive(source, stream, options, originals)
    return _read_rows(source, stream, options, strict)


def _read_rows(source: Source, stream: Stream, options: ReadOptions, strict: bool) -> Iterator[Record]:
    """A damaged table must not pass for one that holds no pages, which may be skipped."""
    try:
        yield from (read_csv if source.format == "csv" else read_jsonl)(source, stream, options)
    except NoPages as error:
        damage = stream.find_damage(to_the_end=may_be_asset(source) and not (strict or options.names_a_column))
        if suffix_of(source.path)[1] and not stream.codec and not strict:
            damage = "the file is not compressed as its name says, and may be damaged"
        if not damage and not looks_binary(stream.head):
            raise
        yield source.entry(1, "error", f"{damage or 'the file is damaged, or is no text'}; as it stands, {error}")
