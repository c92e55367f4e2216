"""What the stages send each other. A page goes by its number: its place among all the run's pages, from 0."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.matching.corpus import PAGE_SCHEMA, Part
from lshdedup.matching.groups import Groups
from lshdedup.matching.mains import PROFILE, Profiles
from lshdedup.matching.ranking import RANKED_BY
from lshdedup.matching.rows import PARTNER_SCHEMA, UNSIZED_SCHEMA
from lshdedup.matching.templates.kernels import FRAME_VALUES
from lshdedup.outputs.texts import REVISION_SCHEMA, SPOOL_SCHEMA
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
_PROFILE = pa.list_(pa.uint64(), PROFILE.itemsize // 8)
VALUES = _channel("values", values=pa.list_(pa.uint16(), SIGNATURE_LENGTH), profiles=_PROFILE)
EVIDENCE = _channel("evidence", evidence=_NUMBERS)
TEXTS = Channel("texts", SPOOL_SCHEMA)
CARRIED = Channel("carried", pa.schema({"schema": pa.binary()}))  # of a shard's other columns
STORED = (PAGES, VALUES, EVIDENCE)  # read by many stages; other channels by one
_WHOLE = [*PAGE_SCHEMA, *VALUES.schema, *EVIDENCE.schema]

CLAIMS = _channel("claims", key=pa.uint64())  # an address that a page names as canonical
ADDRESSES = _channel("addresses", key=pa.uint64(), page=_NUMBER)
NAMED = _channel("named", page=_NUMBER)

_FRAME_SKETCH = pa.list_(pa.uint32(), FRAME_VALUES)
FRAME_SKETCHES = _channel("frame sketches", sketch=_FRAME_SKETCH, page=_NUMBER)
FRAME_KEYS = _channel("frame keys", sketch=_FRAME_SKETCH, column=pa.uint8(), copy_key=pa.uint64(), page=_NUMBER)
SUPPORTS = _channel("supports", page=_NUMBER, column=pa.uint8(), support=pa.uint32())
FRAMED = _channel("framed", page=_NUMBER, frame=pa.uint64())
SAMPLES = _channel("samples", *_WHOLE, page=_NUMBER, frame=pa.uint64())
TEMPLATES = _channel("templates", frame=pa.uint64(), block=pa.uint64())
REVISIONS = Channel("revisions", REVISION_SCHEMA)

OFFERS = _channel("offers", *_RANKED, page=_NUMBER, copy_key=pa.uint64(), count=_NUMBER)  # a part's best of some copies
DISTINCT = _channel("distinct", page=_NUMBER)  # the best of its copies in the whole run
COPIES = _channel("copies", original=_NUMBER, copy_key=pa.uint64(), part=_NUMBER, count=_NUMBER)

KEYS = _channel("keys", band=pa.uint8(), key=pa.uint64(), page=_NUMBER)
THIN_KEYS = _channel("thin keys", key=pa.uint64(), page=_NUMBER)
BUCKETS = _channel("buckets", members=_NUMBERS)
CROWDS = _channel("crowds", members=_NUMBERS, band=pa.uint8())
SLICES = _channel("slices", members=_NUMBERS)
LINKED = _channel("linked", members=_NUMBERS)
GROUPS = _channel("groups", members=_NUMBERS)

WANTED = _channel("wanted", page=_NUMBER, task=_NUMBER)
WANTED_COPIES = _channel("wanted copies", copy_key=pa.uint64(), task=_NUMBER)
SERVED = _channel("served", *_WHOLE, page=_NUMBER)

CUT_SHORT = _channel("cut short", page=_NUMBER)
PARTNERS = Channel("partners", PARTNER_SCHEMA)
RUNNERS_UP = _channel("runners-up", *_RANKED, page=_NUMBER, canonical=_NUMBER)

ROWS = _channel("rows", *UNSIZED_SCHEMA, partner=_NUMBER)


def with_columns(table: pa.Table, **columns: NDArray[Any] | pa.ChunkedArray) -> pa.Table:
    return pa.table([*table.columns, *columns.values()], [*table.column_names, *columns])


def matrix_column(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def matrix_of(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    lists = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return np.array(lists.flatten()).reshape(-1, lists.type.list_size)


def profiles_of(batch: pa.RecordBatch) -> Profiles:
    return matrix_of(batch["profiles"]).ravel().view(PROFILE)


def whole_batch(part: Part) -> pa.RecordBatch:
    """The columns of PAGES, VALUES and EVIDENCE."""
    evidence = pa.LargeListArray.from_arrays(np.concatenate([[0], np.cumsum(part.lengths)]), part.evidence)
    profiles = part.profiles.view(np.uint64).reshape(-1, _PROFILE.list_size)
    columns = [*part.pages.columns, matrix_column(part.values), matrix_column(profiles), evidence]
    return pa.record_batch(columns, pa.schema(_WHOLE))


def part_of(batch: pa.RecordBatch) -> Part:
    evidence = batch["evidence"].flatten().to_numpy(), batch["evidence"].value_lengths().fill_null(0).to_numpy()
    return Part(batch, matrix_of(batch["values"]), profiles_of(batch), *evidence)


def groups_table(groups: Groups) -> pa.Table:
    return pa.table({"members": pa.LargeListArray.from_arrays(groups.offsets, groups.members)})


def groups_of(table: pa.Table) -> Groups:
    lists = table["members"].combine_chunks()
    return Groups.of_sizes(lists.flatten().to_numpy().copy(), lists.value_lengths().to_numpy())
