"""The records of one source, whatever its format."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from lshdedup import storage
from lshdedup.pages import Record
from lshdedup.sources.archives.captures import read_archive
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.archives.wacz import check_member
from lshdedup.sources.columns import NoPages
from lshdedup.sources.compression import Stream
from lshdedup.sources.delimited import read_csv
from lshdedup.sources.files import read_file
from lshdedup.sources.formats import IN_MEMORY, TABLES, looks_binary, suffix_of
from lshdedup.sources.jsonl import Document, read_jsonl
from lshdedup.sources.memory import read_pages
from lshdedup.sources.source import Place, ReadOptions, Source, may_be_asset

DUMPS = (*TABLES, "archive")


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
    record = None
    try:
        if source.format in IN_MEMORY:
            yield from read_held(source, None, options)
        elif source.format not in DUMPS:
            yield read_file(source, options)
        elif source.error or is_empty_dump(source):
            yield replace(source.entry(1, "error" if source.error else "skipped", source.error), hides_pages=True)
        else:
            with source.open() as file:
                opened(file)
                for record in _read_dump(source, file, options, originals, strict):
                    yield record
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

        yield from read_columnar(source, file, options)
        return
    stream, packed = Stream(file), suffix_of(source.path)[1]
    try:
        if packed and not (stream.codec or stream.head):  # even nothing takes some bytes when it is compressed
            yield source.entry(1, "error", "the compressed file is cut off before its first byte")
        elif source.format == "archive":
            yield from read_archive(source, stream, options, originals)
        else:
            yield from (read_csv if source.format == "csv" else read_jsonl)(source, stream, options)
    except NoPages as error:  # a damaged table must not pass for one that holds no pages, which may be skipped
        damage = stream.find_damage(to_the_end=may_be_asset(source) and not (strict or options.names_a_column))
        if packed and not stream.codec and not strict:
            damage = "the file is not compressed as its name says, and may be damaged"
        if not damage and not looks_binary(stream.head):
            raise
        yield source.entry(1, "error", f"{damage or 'the file is damaged, or is no text'}; as it stands, {error}")
