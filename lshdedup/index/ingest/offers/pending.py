"""The pages that were offered since the last commit."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.ingest.offers.offered import Offered
from lshdedup.index.ingest.offers.rivals import PENDING, Candidate
from lshdedup.index.ingest.visits import Visits
from lshdedup.index.search.files import KEPT
from lshdedup.index.search.freshness import writing
from lshdedup.index.search.kept import MOST_SCANNED
from lshdedup.index.store.database import Store
from lshdedup.index.store.kept import keep
from lshdedup.index.store.meta import take_numbers, write_meta
from lshdedup.pages import Record
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.pages import sketch_records
from lshdedup.sketches.workers import in_batches
from lshdedup.sources import ReadOptions

NAMES = ("id", "url", "source", "record")
PARTS_AT_ONCE = 128  # the sketches of single pages are joined, since gathering one costs as much as many


class Pending:
    def __init__(self) -> None:
        self.size = 0
        self.visits: list[Offered | tuple[Record, int]] = []  # the latter with a stored version of the same bytes
        self.latest: dict[str, Offered] = {}
        self.kept: list[Offered] = []
        self._buckets: dict[int, tuple[int, ...]] = {}  # places in `kept`

    def keep(self, page: Offered, keys: NDArray[np.uint64]) -> None:
        buckets, own = self._buckets, (len(self.kept),)
        buckets.update({key: (buckets[key] + own)[:MOST_SCANNED] if key in buckets else own for key in keys.tolist()})
        self.kept.append(page)

    def candidates(self, page: Offered, keys: NDArray[np.uint64]) -> Iterator[Candidate]:
        for place in set().union(*filter(None, map(self._buckets.get, keys.tolist()))):
            other = self.kept[place]
            estimate = page.estimate(other.signatures, other.main, other.guard, other.content)
            yield estimate, other.label == page.label, PENDING + place

    def write(self, store: Store, plan: Plan, threshold: float) -> str:
        """Returns the change that the last page made. Nothing here is used up, so a failed commit can be repeated."""
        visits, offered = Visits(plan.rules, ReadOptions(), plan.text, judged=True), []
        for each in self.visits:
            if isinstance(each, Offered):
                visits.expect(each.record)
                offered.append(each)
            else:
                visits.put_known(*each)
        parts: list[Sketches] = []
        for is_sketched, pages in groupby(offered, lambda page: page.sketches is not None):
            if is_sketched:
                parts += filter(None, (page.sketches for page in pages))
            else:
                parts += (sketch_records(batch, plan) for batch in in_batches(page.record for page in pages))
        for start in range(0, len(parts), PARTS_AT_ONCE):
            visits.fill(Sketches.joined(parts[start : start + PARTS_AT_ONCE]))
        with writing(store) as db:
            change = str(visits.write(db)["change"][-1])
            write_meta(db, kept_threshold=threshold, offered_turns=(turn := take_numbers(db, "turn")))
            if kept := self.kept:
                serials = dict(zip(offered, visits.serials, strict=True))
                names = {name: [getattr(page.record, name) for page in kept] for name in NAMES}
                rows = np.frombuffer(b"".join(page.kept_row.tobytes() for page in kept), KEPT)
                keep(db, turn, [serials[page] for page in kept], rows, **names)
        return change
