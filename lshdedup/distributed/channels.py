"""What the stages send each other. A page goes by its number: its place among all the run's pages, from 0."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.matching.corpus import PAGE_SCHEMA
from lshdedup.matching.groups import Groups
from lshdedup.matching.ranking import RANKED_BY
from lshdedup.matching.rows import DECISION_SCHEMA
from lshdedup.outputs.texts import TEXT_SCHEMA
from lshdedup.settings import SIGNATURE_LENGTH


class Channel(NamedTuple):
    name: str
    schema: pa.Schema


def _channel(name: str, *fields: pa.Field, **types: pa.DataType) -> Channel:
    return Channel(name, pa.schema([*fields, *types.items()]))


_NUMBER, _NUMBERS = pa.int64(), pa.large_list(pa.int64())
_RANKED = [PAGE_SCHEMA.field(name) for name in RANKED_BY]

# What reading leaves, with a row for each page.
PAGES = Channel("pages", PAGE_SCHEMA)
VALUES = _channel("values", values=pa.list_(pa.uint16(), SIGNATURE_LENGTH))
SHINGLES = _channel("shingles", shingles=pa.large_list(pa.uint64()))
TEXTS = Channel("texts", TEXT_SCHEMA)

OFFERS = _channel("offers", *_RANKED, page=_NUMBER, copy_key=pa.uint64(), count=_NUMBER)  # a part's best of some copies
DISTINCT = _channel("distinct", page=_NUMBER)  # the best of its copies in the whole run
COPIES = _channel("copies", original=_NUMBER, copy_key=pa.uint64(), part=_NUMBER, count=_NUMBER)

KEYS = _channel("keys", band=pa.uint8(), key=pa.uint64(), page=_NUMBER)
BUCKETS = _channel("buckets", members=_NUMBERS)
CROWDS = _channel("crowds", members=_NUMBERS, band=pa.uint8())
SLICES = _channel("slices", members=_NUMBERS)
LINKED = _channel("linked", members=_NUMBERS)
GROUPS = _channel("groups", members=_NUMBERS)

WANTED = _channel("wanted", page=_NUMBER, task=_NUMBER)
WANTED_COPIES = _channel("wanted copies", copy_key=pa.uint64(), task=_NUMBER)
SERVED = _channel("served", *PAGE_SCHEMA, *VALUES.schema, *SHINGLES.schema, page=_NUMBER)

CUT_SHORT = _channel("cut short", page=_NUMBER)
# The id, source and record are the canonical's.
DROPPED = _channel(
    "dropped",
    *(PAGE_SCHEMA.field(name) for name in ("id", "source", "record")),
    page=_NUMBER,
    canonical=_NUMBER,
    similarity=pa.float64(),
)
RUNNERS_UP = _channel("runners-up", *_RANKED, page=_NUMBER, canonical=_NUMBER)

ROWS = Channel("rows", DECISION_SCHEMA)
CANONICALS = _channel("canonicals", canonical=_NUMBER)
REFERENCES = _channel("references", source=pa.string(), record=_NUMBER, to_source=pa.string(), to_record=_NUMBER)


def values_column(values: NDArray[np.uint16]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(values.ravel(), SIGNATURE_LENGTH)


def values_of(batch: pa.RecordBatch) -> NDArray[np.uint16]:
    values: NDArray[np.uint16] = batch["values"].flatten().to_numpy()
    return values.reshape(-1, SIGNATURE_LENGTH)


def groups_table(groups: Groups) -> pa.Table:
    return pa.table({"members": pa.LargeListArray.from_arrays(groups.offsets, groups.members)})


def groups_of(table: pa.Table) -> Groups:
    lists = table["members"].combine_chunks()
    return Groups.of_sizes(lists.flatten().to_numpy().copy(), lists.value_lengths().to_numpy())
