"""Typed rows over an Arrow table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints, overload

import pyarrow as pa

from lshdedup.scratch import Scratch

Row = TypeVar("Row")
CHUNK = 8192
ARROW_TYPES = {str: pa.string(), bytes: pa.binary(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class Rows(Sequence[Row], Generic[Row]):
    """A sequence of result rows. Each row's fields are the table's columns, and rows are built only when read."""

    def __init__(self, row_type: Callable[..., Row], table: pa.Table) -> None:
        self._row_type = row_type
        self._table = table

    def to_arrow(self) -> pa.Table:
        return self._table

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __iter__(self) -> Iterator[Row]:
        return self._build(self._table)

    @overload
    def __getitem__(self, place: int) -> Row: ...
    @overload
    def __getitem__(self, place: slice) -> list[Row]: ...
    def __getitem__(self, place: int | slice) -> Row | list[Row]:
        if isinstance(place, slice):
            return list(self._build(self._table[place]))
        return next(self._build(self._table.slice(range(len(self))[place], 1)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        rest = [f"... {len(self) - 5:,} more"] if len(self) > 5 else []
        return f"[{', '.join([*map(repr, self[:5]), *rest])}]"

    def _build(self, table: pa.Table) -> Iterator[Row]:
        return (self._row_type(**fields) for batch in table.to_batches(CHUNK) for fields in batch.to_pylist())


def schema_of(row_type: type, **others: pa.DataType) -> pa.Schema:
    """A column for each field of a dataclass. `others` has the types that do not follow from the annotations."""
    hints = get_type_hints(row_type)
    return pa.schema({name: others[name] if name in others else _arrow_type(hints[name]) for name in hints})


def _arrow_type(hint: Any) -> pa.DataType:
    if get_origin(hint) is list:
        return pa.list_(_arrow_type(*get_args(hint)))
    if get_args(hint):  # `X | None`, or a Literal, which is of strings
        return pa.string() if get_origin(hint) is Literal else _arrow_type(get_args(hint)[0])
    return ARROW_TYPES[hint] if hint in ARROW_TYPES else pa.struct(schema_of(hint))


def spilled(parts: Iterable[pa.Table], schema: pa.Schema, folder: Path | None = None) -> pa.Table:
    """The parts as one table that is mapped from a nameless file, so its size costs no memory."""
    with Scratch(folder) as scratch:
        with pa.ipc.new_stream(f"{scratch.path}/rows", schema) as file:
            for part in parts:
                file.write_table(part)
        return pa.ipc.open_stream(pa.memory_map(f"{scratch.path}/rows")).read_all()


class Failure(NamedTuple):
    """A page that could not be read."""

    id: str
    source: str
    record: int
    reason: str
