"""Reading outdated pages from where they came, and writing them as `add` would on a visit that found the same bytes."""

import json
import pickle
import tempfile
from functools import partial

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
    """Sketches wait in a nameless file until they are written. `reasons` says why any page cannot be recomputed."""

    def __init__(self, rules: Rules, limits: Limits, passages: bool) -> None:
        self._rules, self._limits, self._passages = rules, limits, passages
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._groups: list[
            tuple[ReadOptions, bool, int]
        ] = []  # the options, `keep_text` and count of some batches there
        self.reasons: dict[str, str] = {}

    def close(self) -> None:
        self._spool.close()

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
                self.reasons |= {
                    each.id: error for each, error in zip(batch.records, batch.errors, strict=True) if error
                }
                progress("Reading again", done := done + len(batch), len(pages))
            self._groups.append((options, keep_text, batches))
            for lost, loss in records.lost.items():
                self.reasons[lost.id] = REASONS[loss.cause].format(source=lost.source, error=loss.error)

    def write(self, db: Database, serials: dict[str, int]) -> None:
        """The pages with these ids, in place of those versions."""
        self._spool.seek(0)
        for options, keep_text, left in self._groups:
            while left:
                visits, earlier, profiles = Visits(self._rules, options, keep_text), [], []
                while left and visits.size < WRITE_BYTES:
                    batch, left = pickle.load(self._spool), left - 1
                    visits.put(batch := batch.take([at for at, each in enumerate(batch.records) if each.id in serials]))
                    earlier += [serials[record.id] for record in batch.records]
                    profiles.append(Part.of_sketches(batch).profiles)
                visits.write(db)
                if earlier:
                    move_kept(db, earlier, visits.serials, np.concatenate(profiles))
