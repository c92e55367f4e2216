"""The pages to be matched, in files that are written once and then mapped."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from lshdedup.settings import MAIN, SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sketches.signatures import shorten

if TYPE_CHECKING:
    from lshdedup.matching.similarity import Mains

PAGE_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "source": pa.string(),
        "record": pa.int64(),
        "url": pa.string(),
        "site": pa.string(),
        "at": pa.timestamp("us", "UTC"),
        "canonical_url": pa.string(),
        "revisit": pa.bool_(),
        "error": pa.string(),
        "size": pa.int64(),
        "sha256": pa.binary(),
        "words": pa.uint32(),
        "key": pa.uint64(),
        "guard": pa.uint64(),
    }
)
BATCH_ROWS = 65536


def main_regions(
    sketches: Sketches,
) -> tuple[pa.RecordBatch, NDArray[np.uint16], NDArray[np.uint64], NDArray[np.int64]]:
    """What matching needs of n pages: their rows, values (n, 128), shingles, and the number of shingles (n) of each."""
    has_main = sketches.slots[:, MAIN] != NO_REGION
    slots = sketches.slots[has_main, MAIN]

    def spread(column: NDArray[Any]) -> NDArray[Any]:
        by_page = np.zeros((len(sketches), *column.shape[1:]), column.dtype)
        by_page[has_main] = column[slots]
        return by_page

    columns: dict[str, Any] = {
        name: [getattr(record, name) for record in sketches.records]
        for name in ("id", "source", "record", "url", "site", "at", "revisit", "size")
    }
    columns |= {"canonical_url": sketches.canonical_urls, "error": sketches.errors, "sha256": sketches.sha256}
    columns |= {"words": spread(sketches.words), "key": spread(sketches.keys), "guard": sketches.guards}
    # A batch holds its main regions side by side, one for each page that has one.
    start, stop = sketches.offsets[[slots[0], slots[-1] + 1]] if len(slots) else (0, 0)
    pages = pa.RecordBatch.from_pydict(columns, PAGE_SCHEMA)
    return pages, spread(shorten(sketches.signatures)), sketches.shingles[start:stop], spread(np.diff(sketches.offsets))


class Corpus:
    """Append pages, then read them. With `exact` it also holds their shingles, about 8 bytes a word."""

    def __init__(self, folder: Path, exact: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.exact = folder, exact
        self._count = self._shingles = 0
        self._pending: list[pa.RecordBatch] = []
        self._pending_from = 0
        for name in ("values", "key", "words", "guard", "shingles", "offsets"):
            (folder / name).write_bytes(b"")
        (folder / "pages").write_bytes(PAGE_SCHEMA.serialize())
        self._write("offsets", np.zeros(1, np.int64))

    def __len__(self) -> int:
        return self._count

    def append_sketches(self, sketches: Sketches) -> None:
        self.append(*main_regions(sketches))

    def append(
        self,
        pages: pa.RecordBatch,
        values: NDArray[np.uint16],
        shingles: NDArray[np.uint64] | None = None,
        lengths: NDArray[np.int64] | None = None,
    ) -> None:
        pages = pages if pages.schema == PAGE_SCHEMA else pages.select(PAGE_SCHEMA.names).cast(PAGE_SCHEMA)
        self._write("values", values)
        for name in ("key", "words", "guard"):
            self._write(name, pages[name].to_numpy())
        if self.exact and shingles is not None and lengths is not None:
            self._write("shingles", shingles)
            self._write("offsets", self._shingles + np.cumsum(lengths))
            self._shingles += len(shingles)
        self._pending.append(pages)
        self._count += len(pages)
        if self._count - self._pending_from >= BATCH_ROWS:
            self._flush()

    @cached_property
    def pages(self) -> pa.Table:
        self._flush()
        return pa.ipc.open_stream(pa.memory_map(str(self.folder / "pages"))).read_all()

    @cached_property
    def values(self) -> NDArray[np.uint16]:
        return self._map("values", np.uint16).reshape(-1, SIGNATURE_LENGTH)

    def mains(self) -> "Mains":
        from lshdedup.matching.similarity import Mains

        numbers = self._map("key", np.uint64), self._map("words", np.uint32), self._map("guard", np.uint64)
        shingles = self._map("shingles", np.uint64), self._map("offsets", np.int64)
        return Mains(self.values, *numbers, *shingles, self.exact)

    def take(self, rows: NDArray[np.int64], folder: Path) -> Self:
        """A corpus of those rows alone."""
        taken, mains = type(self)(folder, self.exact), self.mains()
        for start in range(0, len(rows), 4096):
            part = rows[start : start + 4096]
            pages = pa.concat_batches(take_rows(self.pages, part).to_batches())
            spans = [mains.shingles[mains.offsets[row] : mains.offsets[row + 1]] for row in part if self.exact]
            lengths = np.array([len(span) for span in spans], np.int64)
            taken.append(pages, self.values[part], np.concatenate([mains.shingles[:0], *spans]), lengths)
        return taken

    def _write(self, name: str, data: NDArray[Any] | pa.Buffer) -> None:
        with open(self.folder / name, "ab") as file:
            file.write(np.ascontiguousarray(data).data if isinstance(data, np.ndarray) else data)

    def _flush(self) -> None:
        if self._pending:
            self._write("pages", pa.concat_batches(self._pending).serialize())
        self._pending, self._pending_from = [], self._count

    def _map(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        # Mapped as writable, though nothing writes, so that kernels are compiled for one kind of array.
        path = self.folder / name
        return np.asarray(np.memmap(path, dtype, "r+")) if path.stat().st_size else np.empty(0, dtype)


def take_rows(table: pa.Table, rows: NDArray[np.int64]) -> pa.Table:
    """`table.take`, which would first copy each column of a mapped table into memory."""
    order = np.argsort(rows, kind="stable")
    ascending, start, parts = rows[order], 0, []
    for batch in table.to_batches():
        first, last = np.searchsorted(ascending, [start, start + len(batch)])
        if last > first:
            parts.append(batch.take(ascending[first:last] - start))
        start += len(batch)
    return pa.Table.from_batches(parts, table.schema).take(np.argsort(order))
