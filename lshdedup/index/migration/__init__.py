"""Bringing an index up to new rules or settings. Pages are read with the database closed, then written at once."""

import os
from contextlib import suppress
from dataclasses import replace
from tempfile import TemporaryFile

from lshdedup.index.migration.results import Collision, Migration, Rebased, Waiting
from lshdedup.index.migration.revisiting import Revisits
from lshdedup.index.migration.stored import recompute_ledger, sketch_kept_texts, winnow_kept_texts
from lshdedup.index.search.freshness import writing
from lshdedup.index.store import migrating
from lshdedup.index.store.database import Store
from lshdedup.index.store.meta import changed_settings, keeps_passages, read_meta, write_meta, write_settings
from lshdedup.index.store.versions import load_versions, update_versions
from lshdedup.progress import Progress
from lshdedup.regions.rules import Rules
from lshdedup.settings import Limits, Settings

__all__ = ["Migration", "migrate"]
STALE = "stale"  # no rules have this version, so `add` reads the page again


class _RollBack(Exception):
    """Ends a dry run, which does all that a real one does, so that its report cannot differ."""


def migrate(
    store: Store, config: str | os.PathLike[str] | None, dry_run: bool, limits: Limits, progress: Progress
) -> Migration:
    with store.read() as db:
        meta = read_meta(db)
        rules = Rules.from_json(meta["rules"]) if config is None else Rules.load(config)
        settings = changed_settings(meta)
        renormalise, resketch = "normalization" in settings, bool(settings.keys() - {"normalization"})
        outdated = migrating.outdated_pages(db, rules, resketch, renormalise)
        keeps_text = {serial: text_kept for serial, text_kept, unread in outdated if unread}
        pages = load_versions(db, list(keeps_text))
    with TemporaryFile() as spool:
        revisits = Revisits(rules, limits, keeps_passages(meta), spool)
        revisits.read(pages, keeps_text, store.workers, progress)
        progress("Writing", 0, None)
        with suppress(_RollBack), writing(store) as db:
            first = int(read_meta(db)["next_serial"])
            current = [page for page in load_versions(db, list(keeps_text)) if page.latest]  # others may have written
            readable = {page.id: page.serial for page in current if page.id not in revisits.reasons}
            entries, collisions = recompute_ledger(db) if settings else (0, [])
            if config is not None:
                write_meta(db, rules=rules.to_json())
            if settings:
                write_settings(db, Settings())
                stale = [page for page in current if page.id not in readable or (renormalise and page.kind == "text")]
                update_versions(db, [replace(page, rules=STALE) for page in stale], ["rules"])
            if resketch:
                sketch_kept_texts(db)
            revisits.write(db, readable)
            winnow_kept_texts(db)
            migrating.keep_source_names(db, first)
            changed = [Rebased(*row) for row in migrating.split_differently(db, first)]
            waiting = [Waiting(id, revisits.reasons[id]) for id in sorted({page.id for page in current} - {*readable})]
            collisions += [Collision("pages", ids) for ids in migrating.page_collisions(db, first)]
            if dry_run:
                raise _RollBack
    recomputed = len(outdated) - len(pages) + len(readable)
    return Migration(dry_run, settings, recomputed, entries, changed, waiting, collisions)
