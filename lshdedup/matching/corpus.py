"""The pages to be matched, in files that are written once and then mapped."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from lshdedup.matching.mains import PROFILE, Mains, Profiles, text_key
from lshdedup.matching.similarity import EXACT, own_words
from lshdedup.settings import DEFAULT_SHINGLE, MAIN, SIGNATURE_LENGTH, Settings
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import HTML, THIN_WORDS, read_headers
from lshdedup.sketches.minhash import shorten, sketch_words

PAGE_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "source": pa.string(),
        "record": pa.int64(),
        "url": pa.string(),
        "site": pa.string(),
        "title": pa.string(),
        "at": pa.timestamp("us", "UTC"),
        "canonical_url": pa.string(),
        "revisit": pa.bool_(),
        "cut": pa.bool_(),
        "error": pa.string(),
        "size": pa.int64(),
        "sha256": pa.binary(),
        "words": pa.uint32(),
        "replies": pa.uint32(),  # the words of prose in its comments
        "key": pa.uint64(),
        "copy_key": pa.uint64(),  # equal for pages that no verdict can tell apart
        "noindex": pa.bool_(),
        "named": pa.bool_(),  # another page names it as canonical; false until ranking looks
        "rank": pa.float64(),
        "excluded_by": pa.string(),
    }
)
BATCH_ROWS = 65536
PART_ROWS = 1024
NO_EVIDENCE = np.empty(0, np.int64)
NOINDEX = r"\bnoindex\b|(^|,)\s*none\b"  # and not `max-image-preview: none`


class Part(NamedTuple):
    """What matching needs of n pages."""

    pages: pa.RecordBatch
    values: NDArray[np.uint16]  # (n, 128)
    profiles: Profiles  # (n)
    evidence: Evidence
    lengths: NDArray[np.int64]  # (n) of each page's evidence

    @classmethod
    def none(cls) -> Self:
        columns = dict.fromkeys([*PAGE_SCHEMA.names, "guard", "robots"], ())
        return cls.of_columns(columns, np.empty((0, SIGNATURE_LENGTH), np.uint16))

    @classmethod
    def of_sketches(cls, sketches: Sketches) -> Self:
        has_main = sketches.slots[:, MAIN] != NO_REGION
        slots = sketches.slots[has_main, MAIN]

        def spread(column: NDArray[Any]) -> NDArray[Any]:
            by_page = np.zeros((len(sketches), *column.shape[1:]), column.dtype)
            by_page[has_main] = column[slots]
            return by_page

        columns: dict[str, Any] = {
            name: [getattr(record, name) for record in sketches.records]
            for name in ("id", "source", "record", "url", "site", "at", "revisit", "cut", "size", "rank")
        }
        columns |= {"canonical_url": sketches.canonical_urls, "error": sketches.errors, "sha256": sketches.sha256}
        columns |= {"title": sketches.titles, "robots": sketches.robots, "excluded_by": sketches.excluded_by}
        columns |= {"words": spread(sketches.words), "key": spread(sketches.keys), "guard": sketches.guards}
        if sketches.digests:  # only then may the pages meet those of an index
            pages = zip(sketches.slots[:, MAIN].tolist(), sketches.titles, sketches.guards.tolist(), strict=True)
            columns["content"] = contents_of(sketches.sha256)
            columns["text"] = [
                text_key(sketches.digests[main], title, guard) if main >= 0 else 0 for main, title, guard in pages
            ]
        return cls.of_columns(
            columns, spread(shorten(sketches.signatures)), *_cut(sketches.evidence, *sketches.spans.T)
        )

    @classmethod
    def of_columns(
        cls,
        columns: dict[str, Any],
        values: NDArray[np.uint16],
        evidence: Evidence = NO_EVIDENCE,
        lengths: NDArray[np.int64] | None = None,
    ) -> Self:
        """`columns` has those of PAGE_SCHEMA that cannot be derived, `guard`, `robots`, maybe `content` and `text`."""
        lengths = np.zeros(len(values), np.int64) if lengths is None else lengths
        words, keys, guards = (np.asarray(columns[name], np.uint64) for name in ("words", "key", "guard"))
        has_evidence, headers = lengths > 0, read_headers(evidence, lengths)
        profiles = np.empty(len(values), PROFILE)
        profiles["key"], profiles["words"] = keys, words
        profiles["guard"], profiles["label"] = guards * (words < THIN_WORDS), headers["title"]
        profiles["content"], profiles["text"] = columns.get("content", 0), columns.get("text", 0)
        profiles["is_html"], profiles["how"] = headers["flags"] & HTML, EXACT
        robots = pa.array(columns["robots"], pa.string())
        columns = columns | {
            "copy_key": (keys + np.where(has_evidence, headers["digest"], profiles["text"])) ^ profiles["guard"],
            "noindex": pc.match_substring_regex(robots, NOINDEX, ignore_case=True).fill_null(False),
            "replies": headers["replies"],
            "named": np.zeros(len(values), np.bool_),
        }
        return cls(pa.RecordBatch.from_pydict(columns, PAGE_SCHEMA), values, profiles, evidence, lengths)


class Corpus:
    """Append pages, then read them. Their evidence takes about 8 bytes for each word that they show."""

    def __init__(
        self,
        folder: Path,
        exact: bool,
        cross_check: bool = False,
        words_only: bool = False,
        shingle: int = DEFAULT_SHINGLE,
    ) -> None:
        """Without `exact`, similarities are estimates even where there is evidence."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.exact, self.cross_check = folder, exact, cross_check and exact
        self.words_only, self.shingle = words_only, shingle
        self.revised: Mains | None = None  # see `Mains`
        self._count = self._evidence = 0
        self._pending: list[pa.RecordBatch] = []
        self._pending_from = 0
        for name in ("values", "profiles", "evidence", "offsets"):
            (folder / name).write_bytes(b"")
        (folder / "pages").write_bytes(PAGE_SCHEMA.serialize())
        self._write("offsets", np.zeros(1, np.int64))

    def __len__(self) -> int:
        return self._count

    def append(self, part: Part) -> None:
        for name in ("values", "profiles", "evidence"):
            self._write(name, getattr(part, name))
        self._write("offsets", self._evidence + np.cumsum(part.lengths))
        self._evidence += len(part.evidence)
        self._pending.append(part.pages.select(PAGE_SCHEMA.names))
        self._count += len(part.pages)
        if self._count - self._pending_from >= BATCH_ROWS:
            self._flush()

    @cached_property
    def pages(self) -> pa.Table:
        self._flush()
        return pa.ipc.open_stream(pa.memory_map(str(self.folder / "pages"))).read_all()

    def mains(self) -> Mains:
        """Templates change these arrays in place."""
        values = self._map("values", np.uint16).reshape(-1, SIGNATURE_LENGTH)
        profiles = self._map("profiles", PROFILE)
        evidence = self._map("evidence", np.int64), self._map("offsets", np.int64)
        cross_check = self.cross_check and self.shingle == DEFAULT_SHINGLE
        return Mains(values, profiles, *evidence, self.exact, cross_check, self.words_only, self.shingle, self.revised)

    def count_without_evidence(self) -> int:
        mains = self.mains()
        return int(np.count_nonzero(mains.profiles["words"][np.diff(mains.offsets) == 0]))

    def parts(self, rows: NDArray[np.int64]) -> Iterator[Part]:
        mains = self.mains()
        for start in range(0, len(rows), PART_ROWS):
            some = rows[start : start + PART_ROWS]
            pages = pa.concat_batches(take_rows(self.pages, some).to_batches())
            evidence = _cut(mains.evidence, mains.offsets[some], mains.offsets[some + 1])
            yield Part(pages, mains.values[some], mains.profiles[some], *evidence)

    def reshingle(self, shingle: int) -> None:
        if shingle != self.shingle:
            self.shingle = shingle
            resketch(self.mains(), np.arange(len(self)))

    def _write(self, name: str, data: NDArray[Any] | pa.Buffer) -> None:
        with open(self.folder / name, "ab") as file:
            file.write(np.ascontiguousarray(data).data if isinstance(data, np.ndarray) else data)

    def _flush(self) -> None:
        if self._pending:
            self._write("pages", pa.concat_batches(self._pending).serialize())
        self._pending, self._pending_from = [], self._count

    def _map(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        path = self.folder / name
        return np.asarray(np.memmap(path, dtype, "r+")) if path.stat().st_size else np.empty(0, dtype)


def resketch(mains: Mains, rows: NDArray[np.int64]) -> None:
    """Make some pages' signatures again, in place, from the own text in their evidence."""
    for start in range(0, len(rows), PART_ROWS):
        some = rows[start : start + PART_ROWS]
        counts, keys, signatures, *_ = sketch_words(*own_words(mains, some), Settings(mains.shingle))
        mains.values[some], mains.profiles["key"][some] = shorten(signatures), keys
        mains.profiles["words"][some] = counts


def _cut(evidence: Evidence, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> tuple[Evidence, NDArray[np.int64]]:
    """Some spans end to end, and the length of each."""
    if len(starts) and np.array_equal(starts[1:], stops[:-1]):
        return evidence[starts[0] : stops[-1]], stops - starts
    spans = [evidence[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
    return np.concatenate([NO_EVIDENCE, *spans]), stops - starts


def contents_of(sha256: pa.Array | pa.ChunkedArray | list[bytes | None]) -> NDArray[np.uint64]:
    """The `content_key` of each hash, or 0 where there is none."""
    hashes = pa.array(sha256, pa.binary()).fill_null(bytes(32)).cast(pa.binary(32))
    return np.frombuffer(hashes.buffers()[1] or b"", "<u8")[4 * hashes.offset :][: 4 * len(hashes) : 4].copy()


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
