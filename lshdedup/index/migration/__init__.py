"""Bringing an index up to new rules or settings. Pages are read with the database closed, then written at once."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from duckdb import DuckDBPyConnection as Database

from lshdedup.index.migration.rereading import group_pages
from lshdedup.index.migration.results import Collision, Migration, Rebased, Waiting
from lshdedup.index.migration.stored import recompute_ledger, sketch_kept_texts, winnow_kept_texts
from lshdedup.index.search.freshness import writing
from lshdedup.index.store import migrating
from lshdedup.index.store.database import Store
from lshdedup.index.store.meta import changed_settings, keeps_passages, read_meta, write_meta, write_settings
from lshdedup.index.store.passages import uncovered_ids
from lshdedup.index.store.versions import count_live
from lshdedup.progress import Progress
from lshdedup.regions.rules import Rules
from lshdedup.settings import Limits, Settings
from lshdedup.sketches.batch import Sketches

__all__ = ["Migration", "migrate"]


class _RollBack(Exception):
    """Ends a dry run, which does all that a real one does, so that its report cannot differ."""


def migrate(
    store: Store, config: str | os.PathLike[str] | None, dry_run: bool, limits: Limits, progress: Progress
) -> Migration:
    given = None if config is None else Rules.load(config)
    with store.read() as db:
        job = _Job(db, given, limits)
    with tempfile.TemporaryFile() as spool:
        job.read(spool, store.workers, progress)
        progress("Writing", 0, None)
        with suppress(_RollBack), writing(store) as db:
            result = job.write(db, spool, dry_run)
            if dry_run:
                raise _RollBack
    return result


class _Job:
    def __init__(self, db: Database, rules: Rules | None, limits: Limits) -> None:
        meta = read_meta(db)
        self.new_rules = {} if rules is None else {"rules": rules.to_json()}
        self.rules = rules or Rules.from_json(meta["rules"])
        self.settings = changed_settings(meta)
        self.passages = keeps_passages(meta)
        self.renormalise = "normalization" in self.settings
        self.resketch = len(self.settings) > self.renormalise
        self.pages = migrating.outdated_pages(db, self.rules, self.resketch, self.renormalise)
        self.groups = group_pages(self.pages, limits)
        self.count = count_live(db) if self.resketch else len({page.id for page in self.pages} | uncovered_ids(db))

    def read(self, spool: IO[bytes], workers: int, progress: Progress) -> None:
        done = 0
        for group in self.groups:
            for batch in group.sketch(self.rules, self.passages, workers):
                pickle.dump(batch, spool)
                done += len(batch)
                progress("Reading again", done, len(self.pages))
            pickle.dump(None, spool)
        spool.seek(0)

    def write(self, db: Database, spool: IO[bytes], dry_run: bool) -> Migration:
        first_serial = int(read_meta(db)["next_serial"])
        reasons = {id: reason for group in self.groups for id, reason in group.reasons.items()}
        superseded = migrating.superseded(db, self.pages)
        skipped = superseded | reasons.keys()
        if self.new_rules:
            write_meta(db, **self.new_rules)
        entries, collisions = recompute_ledger(db) if self.settings else (0, [])
        if self.settings:
            write_settings(db, Settings())
            migrating.mark_stale(db, (p for p in self.pages if p.id in reasons or (self.renormalise and p.is_text)))
        if self.resketch:
            write_meta(db, permutations="")
            sketch_kept_texts(db)
        for group in self.groups:
            group.write(db, _spooled(spool), self.rules, skipped)
        winnow_kept_texts(db)
        migrating.keep_source_names(db, first_serial)
        return Migration(
            dry_run=dry_run,
            settings=self.settings,
            pages=self.count - len(skipped),
            entries=entries,
            changed=[Rebased(*row) for row in migrating.split_differently(db, first_serial)],
            waiting=[Waiting(id, reasons[id]) for id in sorted(reasons.keys() - superseded)],
            collisions=collisions + [Collision("pages", ids) for ids in migrating.page_collisions(db, first_serial)],
        )


def _spooled(spool: IO[bytes]) -> Iterator[Sketches]:
    while (batch := pickle.load(spool)) is not None:
        yield batch
