"""Reading outdated pages from where they came, and writing them as `add` would on a visit that found the same bytes."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import numpy as np
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.ingest.rereading import Rereading, Wanted
from lshdedup.index.ingest.visits import Visits
from lshdedup.index.store.kept import move_kept
from lshdedup.index.store.migrating import Outdated
from lshdedup.index.store.versions import UNSAVED
from lshdedup.matching.corpus import Part
from lshdedup.regions.rules import Rules
from lshdedup.settings import Limits
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import ReadOptions, read_again

WRITE_BYTES = 64 * 2**20
REASONS = {
    "missing": "it is no longer in {source}",
    "changed": "{source} has changed since it was read",
    "unreadable": "{source}: {error}",
}


@dataclass
class PageGroup:
    """Pages that were read with the same options. `reasons` says why any cannot be recomputed."""

    options: ReadOptions
    keep_text: bool
    pages: list[Outdated] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)

    def sketch(self, rules: Rules, passages: bool, workers: int) -> Iterator[Sketches]:
        self.reasons |= {page.id: "it was not read from a file" for page in self.pages if page.path is None}
        # Each keeps the time at which it was last seen, since this is no visit.
        wanted = (Wanted(p.id, p.url, p.site, p.path, p.record, p.sha256, p.last_seen) for p in self.pages if p.path)
        records = Rereading(wanted, partial(read_again, options=self.options), self.options.limits)
        plan = Plan.for_index(rules, self.options.limits, self.keep_text, passages)
        for sketches in sketch_stream(records, plan, workers):
            for record, error in zip(sketches.records, sketches.errors, strict=True):
                if error is not None:
                    self.reasons[record.id] = error
            yield sketches
        for page, loss in records.lost.items():
            self.reasons[page.id] = REASONS[loss.cause].format(source=page.source, error=loss.error)

    def write(self, db: Database, batches: Iterable[Sketches], rules: Rules, skip: set[str]) -> None:
        kept = {page.id: page.serial for page in self.pages if page.is_kept}
        batches = iter(batches)
        for first in batches:
            visits = Visits(rules, self.options, self.keep_text)
            ids: list[str] = []
            profiles = []
            for batch in chain([first], batches):
                visits.put(batch := batch.take([at for at, each in enumerate(batch.records) if each.id not in skip]))
                if kept:
                    ids += [record.id for record in batch.records]
                    profiles.append(Part.of_sketches(batch).profiles)
                if visits.size >= WRITE_BYTES:
                    break
            visits.write(db)
            if ids:
                move_kept(db, [kept.get(id, UNSAVED) for id in ids], visits.serials, np.concatenate(profiles))


def group_pages(pages: list[Outdated], limits: Limits) -> list[PageGroup]:
    groups: dict[tuple[str, bool], PageGroup] = {}
    for page in pages:
        if (key := (page.read_options, page.text_kept)) not in groups:
            groups[key] = PageGroup(ReadOptions(**json.loads(page.read_options), limits=limits), page.text_kept)
        groups[key].pages.append(page)
    return list(groups.values())
