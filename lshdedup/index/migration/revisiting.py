"""Reading outdated pages from where they came, and writing them as `add` would on a visit that found the same bytes."""

import json
import pickle
from functools import partial
from typing import IO

import numpy as np
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.ingest.rereading import Rereading, Wanted
from lshdedup.index.ingest.visits import Visits
from lshdedup.index.store.kept import move_kept
from lshdedup.index.store.versions import Version
from lshdedup.matching.corpus import Part
from lshdedup.progress import Progress
from lshdedup.regions.rules import Rules
from lshdedup.settings import Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import ReadOptions, read_again

WRITE_BYTES = 64 * 2**20
REASONS = {
    "missing": "it is no longer in {source}",
    "changed": "{source} has changed since it was read",
    "unreadable": "{source}: {error}",
}


class Revisits:
    """Sketches wait in the file `spool` until they are written. `reasons` says why any page cannot be recomputed."""

    def __init__(self, rules: Rules, limits: Limits, passages: bool, spool: IO[bytes]) -> None:
        self._rules, self._limits, self._passages, self._spool = rules, limits, passages, spool
        self._groups: list[tuple[Visits, int]] = []  # what takes the batches there, and how many each
        self.reasons: dict[str, str] = {}

    def read(self, pages: list[Version], keeps_text: dict[int, bool], workers: int, progress: Progress) -> None:
        groups: dict[tuple[str, bool], list[Wanted]] = {}
        for page in pages:
            if page.path is None:
                self.reasons[page.id] = "it was not read from a file"
            else:  # it keeps the time at which it was last seen, since this is no visit
                wanted = Wanted(page.id, page.url, page.site, page.path, page.record, page.sha256, page.last_seen)
                groups.setdefault((page.read_options, keeps_text[page.serial]), []).append(wanted)
        done = 0
        for (stored_options, keep_text), group in groups.items():
            options = ReadOptions(**json.loads(stored_options), limits=self._limits)
            records = Rereading(group, partial(read_again, options=options), self._limits)
            plan, batches = Plan.for_index(self._rules, self._limits, keep_text, self._passages), 0
            for batch in sketch_stream(records, plan, workers):
                pickle.dump(batch, self._spool)
                batches += 1
                ids = (record.id for record in batch.records)
                self.reasons |= {id: error for id, error in zip(ids, batch.errors, strict=True) if error}
                progress("Reading again", done := done + len(batch), len(pages))
            self._groups.append((Visits(self._rules, options, keep_text), batches))
            for lost, loss in records.lost.items():
                self.reasons[lost.id] = REASONS[loss.cause].format(source=lost.source, error=loss.error)

    def write(self, db: Database, serials: dict[str, int]) -> None:
        """The pages with these ids, in place of those versions."""
        self._spool.seek(0)
        for visits, batches in self._groups:
            earlier, profiles = [], []
            for left in reversed(range(batches)):
                batch = pickle.load(self._spool)
                visits.put(batch := batch.take([at for at, each in enumerate(batch.records) if each.id in serials]))
                earlier += [serials[record.id] for record in batch.records]
                profiles.append(Part.of_sketches(batch).profiles)
                if visits.size >= WRITE_BYTES or not left:
                    visits.write(db)
            if earlier:
                move_kept(db, earlier, visits.serials, np.concatenate(profiles))
