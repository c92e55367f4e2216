"""The pages that were offered since the last commit."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.ingest.offers.offered import Offered
from lshdedup.index.ingest.offers.rivals import PENDING, Candidate, Compared
from lshdedup.index.ingest.visits import Visits
from lshdedup.index.search.kept import MOST_SCANNED
from lshdedup.index.store.kept import KEPT_SCHEMA, keep, next_turn
from lshdedup.index.store.summaries import Summary
from lshdedup.pages import Record
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.pages import sketch_records
from lshdedup.sketches.workers import in_batches
from lshdedup.sources import ReadOptions

PAGE_BYTES = 4000  # roughly what a page takes in memory until it is written, besides its content
PARTS_AT_ONCE = 128  # the sketches of single pages are joined, since gathering one costs as much as many


class Pending:
    def __init__(self) -> None:
        self.size = 0
        self._visits: list[Offered | tuple[Record, int]] = []  # the latter with a stored version of the same bytes
        self._latest: dict[str, Offered] = {}
        self._kept: list[Offered] = []
        self._buckets: dict[int, tuple[int, ...]] = {}  # places in `_kept`

    def __len__(self) -> int:
        return len(self._visits)

    def __contains__(self, id: str) -> bool:
        return id in self._latest

    def summary_of(self, id: str) -> Summary:
        return self._latest[id].summary

    def put(self, page: Offered, latest: bool) -> None:
        self._visits.append(page)
        self.size += PAGE_BYTES + 4 * page.record.size
        if latest:
            self._latest[page.record.id] = page

    def put_known(self, record: Record, serial: int) -> None:
        record.content = None
        self._visits.append((record, serial))
        self.size += PAGE_BYTES

    def keep(self, page: Offered, keys: NDArray[np.uint64]) -> None:
        buckets, own = self._buckets, (len(self._kept),)
        entries: dict[int, tuple[int, ...]] = dict.fromkeys(keys.tolist(), own)
        for key in buckets.keys() & entries:
            entries[key] = (buckets[key] + own)[:MOST_SCANNED]
        buckets.update(entries)
        self._kept.append(page)

    def candidates(self, page: Offered, keys: NDArray[np.uint64], least: float) -> Iterator[Candidate]:
        for place in set().union(*filter(None, map(self._buckets.get, keys.tolist()))):
            other = self._kept[place]
            guess = page.estimate(other.main, 0, other.content)
            if guess >= least and other.guard == page.guard:
                yield Candidate(guess, other.label == page.label, PENDING, place)

    def rival(self, place: int) -> Compared:
        return self._kept[place].compared()

    def gather(self, plan: Plan) -> Visits:
        """The work of a commit that needs no database. Nothing here is used up, so a failed commit can be repeated."""
        visits = Visits(plan.rules, ReadOptions(), plan.text, judged=True)
        for each in self._visits:
            if isinstance(each, Offered):
                visits.expect(each.record)
            else:
                visits.put_known(*each)
        parts: list[Sketches] = []
        for is_sketched, run in groupby(self._offered(), lambda page: page.sketches is not None):
            if is_sketched:
                parts += filter(None, (page.sketches for page in run))
            else:
                parts += (sketch_records(batch, plan) for batch in in_batches(page.record for page in run))
        for start in range(0, len(parts), PARTS_AT_ONCE):
            visits.fill(Sketches.joined(parts[start : start + PARTS_AT_ONCE]))
        return visits

    def record_kept(self, db: Database, visits: Visits) -> None:
        """Once the visits are written."""
        serials, pages = dict(zip(self._offered(), visits.serials, strict=True)), self._kept
        records = [page.record for page in pages]
        columns = {name: list(map(attrgetter(name), records)) for name in ("id", "url", "source", "record")}
        columns |= {name: list(map(attrgetter(name), pages)) for name in ("guard", "label", "content")}
        columns |= {"serial": [serials[page] for page in pages], "path": [None] * len(pages)}
        if pages:
            keep(db, next_turn(db), pa.table(columns, KEPT_SCHEMA))

    def _offered(self) -> Iterator[Offered]:
        return (each for each in self._visits if isinstance(each, Offered))
