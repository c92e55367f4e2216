"""The records of one source, whatever its format."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import BinaryIO

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Record
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.archives.wacz import check_member
from lshdedup.sources.columns import NoPages
from lshdedup.sources.compression import Stream, looks_binary
from lshdedup.sources.files import read_file
from lshdedup.sources.formats import IN_MEMORY, TABLES, suffix_of
from lshdedup.sources.jsonl import Document, read_jsonl
from lshdedup.sources.listing import find_source
from lshdedup.sources.memory import read_pages, spooled_pages
from lshdedup.sources.source import STDIN, Place, ReadOptions, Source, may_be_asset

DUMPS = (*TABLES, "archive")


def read_again(places: Iterable[Place], options: ReadOptions) -> Iterator[Record]:
    """The records at these places, found by their paths alone. Those that are no longer there are left out."""
    numbers = group_places(places)
    sources = []
    for path in sorted(numbers.keys() - {"", STDIN}):
        with suppress(LshdedupError):
            if source := find_source(path):
                sources.append(source)
    with closing(Originals(sources, options.limits)) as originals:
        yield from read_some(sources, numbers, options, originals)


def group_places(places: Iterable[Place]) -> dict[str, set[int]]:
    numbers = defaultdict(set)
    for path, number in places:
        numbers[path].add(number)
    return dict(numbers)


def read_some(
    sources: Iterable[Source], numbers: dict[str, set[int]], options: ReadOptions, originals: Originals
) -> Iterator[Record]:
    for source in sources:
        if wanted := numbers.get(source.path):
            last = max(wanted)
            for record in read_records(source, options, originals):
                if record.record in wanted:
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
        yield from _read_spool(source, options)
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


def _read_spool(source: Source, options: ReadOptions) -> Iterator[Record]:
    if source.format == "pages":
        return read_pages(source, spooled_pages(source), options)
    from lshdedup.sources.batches import batch_records
    from lshdedup.sources.frames import spooled_batches

    return batch_records(source, spooled_batches(source), options)


def _read_dump(
    source: Source, file: BinaryIO, options: ReadOptions, originals: Originals, strict: bool
) -> Iterator[Record]:
    if source.format == "parquet":
        from lshdedup.sources.parquet import read_parquet

        return read_parquet(source, file, options)
    if source.format == "arrow":
        from lshdedup.sources.arrow import read_arrow

        return read_arrow(source, file, options)
    stream = Stream(file)
    # Even nothing takes some bytes when it is compressed.
    if suffix_of(source.path)[1] and not (stream.codec or stream.head):
        return iter([source.entry(1, "error", "the compressed file is cut off before its first byte")])
    if source.format == "archive":
        from lshdedup.sources.archives.captures import read_archive

        return read_archive(source, stream, options, originals)
    return _read_rows(source, stream, options, strict)


def _read_rows(source: Source, stream: Stream, options: ReadOptions, strict: bool) -> Iterator[Record]:
    """A damaged table must not pass for one that holds no pages, which may be skipped."""
    from lshdedup.sources.delimited import read_csv

    try:
        yield from (read_csv if source.format == "csv" else read_jsonl)(source, stream, options)
    except NoPages as error:
        damage = stream.find_damage(to_the_end=may_be_asset(source) and not (strict or options.names_a_column))
        if suffix_of(source.path)[1] and not stream.codec and not strict:
            damage = "the file is not compressed as its name says, and may be damaged"
        if not damage and not looks_binary(stream.head):
            raise
        yield source.entry(1, "error", f"{damage or 'the file is damaged, or is no text'}; as it stands, {error}")
