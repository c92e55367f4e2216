"""The kept pages' main text, as Parquet, with the input's other columns.

The types of those are known only when all input has been read, since a later row or file may widen one. So each run of
rows waits as an Arrow stream of its own, in the first of its rows, and gets the common types when it is written.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.markdown.joining import joined_markdown
from lshdedup.matching.corpus import PART_ROWS, Corpus
from lshdedup.outputs.tables import write_batches
from lshdedup.outputs.written import written_blocks
from lshdedup.pages import Record
from lshdedup.regions.layout import joined_text
from lshdedup.results import spilled
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sources.columnar import TEXTS_MARK
from lshdedup.sources.source import valid_text
from lshdedup.sources.types import as_type, common_fields, conformed, storable, type_of

TEXT_SCHEMA = pa.schema(
    {"id": pa.string(), "url": pa.string(), "title": pa.string(), "text": pa.string(), "at": pa.timestamp("us", "UTC")}
)
# What waits until the run has decided.
SPOOL_SCHEMA = pa.schema([*TEXT_SCHEMA, ("pieces", pa.large_binary()), ("cells", pa.large_binary())])
REVISION_SCHEMA = pa.schema({"row": pa.int64(), "blocks": pa.large_list(pa.bool_())})

MOST_COLUMNS = 2000
PREFIX = "input_"


def text_batch(sketches: Sketches) -> pa.RecordBatch:
    """A row for each page, made with `Plan.text` or `Plan.markdown` on. A page that could not be read has a null."""
    texts = [
        None if error else sketches.texts[slot] if sketches.texts and slot != NO_REGION else markdown
        for slot, error, markdown in zip(
            sketches.slots[:, MAIN].tolist(), sketches.errors, sketches.markdown, strict=True
        )
    ]
    ids, urls, times = ([getattr(record, name) for record in sketches.records] for name in ("id", "url", "at"))
    cells = packed_cells(sketches.records)
    return pa.record_batch([ids, urls, sketches.titles, texts, times, sketches.pieces, cells], SPOOL_SCHEMA)


def revisions(corpus: Corpus) -> pa.Table:
    """The pages whose text is not just their main, in order, and which of its blocks each consists of."""
    mains = corpus.mains()
    rows = np.flatnonzero(mains.profiles["is_html"])

    def tables() -> Iterator[pa.Table]:
        for start in range(0, len(rows), PART_ROWS):
            changed, blocks, offsets = written_blocks(mains, rows[start : start + PART_ROWS])
            yield pa.table([changed, pa.LargeListArray.from_arrays(offsets, blocks)], REVISION_SCHEMA)

    return spilled(tables(), REVISION_SCHEMA, corpus.folder)


def write_texts(
    batches: Iterable[pa.RecordBatch],
    sizes: pa.ChunkedArray,
    revised: pa.Table,
    carried: pa.Schema,
    markdown: bool,
    destination: str,
) -> None:
    """Write the rows of some text batches that have a text, and a cluster size in `sizes`, as kept pages do.

    `carried` has the input's other columns. It is that of the whole run, so that all its files have one schema.
    """
    own = TEXT_SCHEMA.append(pa.field("cluster_size", pa.int64()))
    schema = pa.schema([*own, *as_written(carried, own.names)], TEXTS_MARK | (carried.metadata or {}))
    rows = revised["row"].to_numpy()

    def kept() -> Iterator[pa.RecordBatch]:
        start = 0
        for batch in batches:
            if (stop := start + len(batch)) <= len(sizes):
                first, last = np.searchsorted(rows, [start, stop])
                if last > first:
                    batch = _reworded(batch, rows[first:last] - start, revised["blocks"][first:last], markdown)
                size = sizes[start:stop].combine_chunks()
                wanted = pc.and_(size.is_valid(), batch["text"].is_valid())
                columns = [*batch.select(TEXT_SCHEMA.names).columns, size, *unpacked_cells(batch["cells"], carried)]
                yield _titled(pa.record_batch(columns, schema).filter(wanted))
            start = stop
        if start != len(sizes):
            raise LshdedupError(f"There are texts of {start:,} pages and decisions on {len(sizes):,}; run again.")

    _write_files(destination, schema, kept())


def _write_files(path: str, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
    """One file, except that in a bucket what an object cannot hold goes on in NAME-2.parquet and so forth."""

    def until_full(out: BinaryIO, first: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in chain(first, batches):
            yield batch
            if storage.is_remote(path) and out.tell() > storage.LARGEST_OBJECT:
                return

    for number, first in enumerate(chain([[]], ([batch] for batch in batches)), 1):
        with storage.publish(path if number == 1 else f"{path.removesuffix('.parquet')}-{number}.parquet") as out:
            write_batches(out, schema, until_full(out, first), use_dictionary=schema.names[len(TEXT_SCHEMA) :])


def _titled(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A page without a title of its own, as plain text is, takes that of its row."""
    given = next((batch[name] for name in batch.schema.names if name.casefold() == f"{PREFIX}title"), None)
    if given is None or given.type not in (pa.string(), pa.large_string()):
        return batch
    own = batch["title"]
    titles = pc.coalesce(pc.if_else(pc.equal(own, ""), None, own), given.cast(pa.string()), own)
    return batch.set_column(batch.schema.get_field_index("title"), "title", titles)


def _reworded(
    batch: pa.RecordBatch, rows: NDArray[np.int64], blocks: pa.ChunkedArray, markdown: bool
) -> pa.RecordBatch:
    texts, join = batch["text"].to_pylist(), joined_markdown if markdown else joined_text
    for row, taken in zip(rows.tolist(), blocks, strict=True):
        texts[row] = join(batch["pieces"][row].as_py(), np.array(taken.values))
    return batch.set_column(batch.schema.get_field_index("text"), "text", pa.array(texts, pa.string()))


def packed_cells(records: Sequence[Record]) -> pa.Array:
    """A value for each record, which is null unless a run begins there."""
    packed: list[bytes | None] = []
    cells = (record.cells for record in records)
    for _, group in groupby(cells, key=lambda row: id(row[0]) if isinstance(row, tuple) else type(row)):
        run = list(group)
        if isinstance(run[0], tuple):
            batch = _from_arrow(run[0][0].slice(run[0][1], len(run)))
        else:
            batch = _from_dicts(run) if run[0] else pa.record_batch({"": pa.nulls(len(run))}).select([])
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), batch.schema) as stream:
            stream.write_batch(batch)
        packed += [sink.getvalue().to_pybytes(), *[None] * (len(run) - 1)]
    return pa.array(packed, pa.large_binary())


def schemas_in(packed: pa.Array) -> Iterator[pa.Schema]:
    return (pa.ipc.open_stream(each.as_buffer()).schema for each in packed.drop_null())


def joined(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column, with a type that holds all its values."""
    fields = common_fields(schemas)
    _check_count(len(fields))
    return pa.schema(fields)


def as_written(carried: pa.Schema, taken: Sequence[str]) -> pa.Schema:
    """The columns as Parquet can hold them, under names that differ from `taken` in more than their letter case."""
    names = {name.casefold() for name in (*taken, *carried.names)}
    fields = {}
    for field in carried:
        name = field.name
        if name.casefold() in taken:
            while name.casefold() in names:
                name = PREFIX + name
            names.add(name.casefold())
        fields[name] = storable(field.type)
    return pa.schema(fields)


def unpacked_cells(packed: pa.Array, carried: pa.Schema) -> list[pa.Array]:
    """A column for each of `carried`, with a value for each row."""
    schema = pa.schema({field.name: storable(field.type) for field in carried})
    runs = (pa.ipc.open_stream(each.as_buffer()).read_next_batch() for each in packed.drop_null())
    return list(pa.concat_batches([conformed(run, schema) for run in runs]).columns) if schema else []


def _from_dicts(rows: list[Any]) -> pa.RecordBatch:
    names = dict.fromkeys(name for row in rows for name in row)
    _check_count(len(names))
    columns = ((name, [row.get(name) for row in rows]) for name in names)
    return pa.record_batch({_tidy(name): as_type(values, type_of(values)) for name, values in columns})


def _from_arrow(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A slice of a dictionary would bring all its values along, in every run."""
    kinds = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in batch.schema.types)
    columns = (as_type(column, storable(kind, pa.null())) for column, kind in zip(batch.columns, kinds, strict=True))
    return pa.record_batch(dict(zip(map(_tidy, batch.schema.names), columns, strict=True)))


def _tidy(name: str) -> str:
    return valid_text(name.strip())


def _check_count(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise LshdedupError(f"--main-text carries up to {MOST_COLUMNS:,} columns, and the input has more; drop some.")
