"""The records of one source, whatever its format."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import BinaryIO

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Record
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.columns import NoPages
from lshdedup.sources.compression import Stream
from lshdedup.sources.files import read_file
from lshdedup.sources.listing import source_of
from lshdedup.sources.memory import read_pages, spooled_pages
from lshdedup.sources.source import STDIN, TABLES, Place, ReadOptions, Source, suffix_of

DUMPS = (*TABLES, "archive")
ASSET_SUFFIXES = ("json", "csv", "tsv")  # sites are full of these, and few of them hold pages


def read_again(places: Iterable[Place], options: ReadOptions) -> Iterator[Record]:
    """The records at these places, found by their paths alone. Those that are no longer there are left out."""
    numbers = group_places(places)
    sources = []
    for path in sorted(numbers.keys() - {"", STDIN}):
        try:
            if (entry := storage.describe(path)) and entry.kind == "file":
                sources.append(source_of(entry))
        except LshdedupError:
            continue
    with closing(Originals(sources, (), options.limits)) as originals:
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
    if source.format == "pages":
        yield from read_pages(source, spooled_pages(source.spool) if source.spool else (), options)
        return
    if source.format not in DUMPS:
        yield read_file(source, options)
        return
    record = None
    try:
        with source.open() as file:
            opened(file)
            for record in _read_dump(source, file, options, originals):
                yield record
    except NoPages as error:
        if strict:
            raise
        expected = options.html_field or options.text_field or options.id_field  # then a misspelt name must show
        asset = source.folder is not None and not expected and suffix_of(source.path)[0] in ASSET_SUFFIXES
        yield source.entry(1, "skipped") if asset else source.entry(1, "error", str(error))
    except OSError as error:
        yield source.entry(record.record + 1 if record else 1, "error", f"it cannot be read: {storage.explain(error)}")


def _read_dump(source: Source, file: BinaryIO, options: ReadOptions, originals: Originals) -> Iterator[Record]:
    if source.format == "parquet":
        from lshdedup.sources.parquet import read_parquet

        return read_parquet(source, file, options)
    if source.format == "archive":
        from lshdedup.sources.archives.captures import read_archive

        return read_archive(source, Stream(file), options, originals)
    if source.format == "csv":
        from lshdedup.sources.delimited import read_csv

        return read_csv(source, Stream(file), options)
    from lshdedup.sources.jsonl import read_jsonl

    return read_jsonl(source, Stream(file), options)
