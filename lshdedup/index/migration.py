"""Bringing an index up to new rules or settings. Pages are read with the database closed, then written at once."""

import json
import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa

from lshdedup.index.ingest.rereading import Rereading, Wanted
from lshdedup.index.ingest.visits import Visits
from lshdedup.index.search.freshness import writing
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import cannot_be_compared
from lshdedup.index.store.kept import move_kept
from lshdedup.index.store.ledger import read_bodies, read_entries, save_entry
from lshdedup.index.store.meta import changed_settings, keeps_passages, read_meta, write_meta, write_settings
from lshdedup.index.store.regions import lacks_passages, save_passages, sign_regions
from lshdedup.index.store.versions import HAS_TEXT, LIVE, Version, load_versions, update_versions
from lshdedup.matching.corpus import Part
from lshdedup.pages import content_hash
from lshdedup.progress import Progress
from lshdedup.regions.body import read_body
from lshdedup.regions.rules import Rules, rules_version
from lshdedup.settings import REGIONS, Limits, Settings
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.winnowing import winnow_texts
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import read_again
from lshdedup.sources.source import ReadOptions
from lshdedup.sql import Database, run

STALE = "stale"  # no rules have this version, so `add` reads the page again
WRITE_BYTES = 64 * 2**20
REASONS = {
    "missing": "it is no longer in {source}",
    "changed": "{source} has changed since it was read",
    "unreadable": "{source}: {error}",
}
# Each takes the first new serial number. Pages are read by their full paths, and keep the names that they had.
KEEP_SOURCE_NAMES = """
    UPDATE store.versions v SET source = old.source FROM store.versions old
    WHERE v.serial >= ? AND old.id = v.id AND old.version = v.version - 1
"""
SPLIT_DIFFERENTLY = """
    SELECT id, regions, similarity FROM versions
    SEMI JOIN (FROM store.versions WHERE serial >= ? AND changed > 0) USING (id, version) ORDER BY similarity, id
"""
BATCH_BYTES, BATCH_ROWS = 32 * 2**20, 20_000


@dataclass(frozen=True)
class Rebased:
    """A page that the new rules split differently."""

    id: str
    regions: list[str]  # those whose text differs
    similarity: float | None  # of main, to what the old rules made of it


@dataclass(frozen=True)
class Waiting:
    """A page that could not be recomputed. It stays in the index, and `add` reads it again on its next visit."""

    id: str
    reason: str


@dataclass(frozen=True)
class Collision:
    """Pages whose main texts, or ledger entries whose bodies, differed and are now the same."""

    kind: str  # "pages" or "ledger"
    ids: list[str]  # of entries, the first holds the body


@dataclass(frozen=True)
class Migration:
    dry_run: bool
    settings: dict[str, list[object]]  # those that changed, each with its old and its new value
    pages: int  # how many were recomputed
    entries: int  # likewise, in the ledger
    changed: list[Rebased]
    waiting: list[Waiting]
    collisions: list[Collision]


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
        outdated = outdated_pages(db, rules, resketch, renormalise)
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
            for rows in kept_texts(db, unhashed=True):
                hashes = pa.array(winnow_texts([text.encode() for _, text in rows]), pa.large_binary())
                save_passages(db, np.array([region for region, _ in rows], np.int32), hashes)
            run(db, KEEP_SOURCE_NAMES, first)
            changed = [Rebased(*row) for row in run(db, SPLIT_DIFFERENTLY, first)]
            waiting = [Waiting(id, revisits.reasons[id]) for id in sorted({page.id for page in current} - {*readable})]
            collisions += [Collision("pages", ids) for ids in page_collisions(db, first)]
            if dry_run:
                raise _RollBack
    recomputed = len(outdated) - len(pages) + len(readable)
    return Migration(dry_run, settings, recomputed, entries, changed, waiting, collisions)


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
                batch = batch.take([at for at, record in enumerate(batch.records) if record.id in serials])
                for record in batch.records:
                    visits.expect(record)
                    earlier.append(serials[record.id])
                visits.fill(batch)
                profiles.append(Part.of_sketches(batch).profiles)
                if visits.size >= WRITE_BYTES or not left:
                    visits.write(db)
            if earlier:
                move_kept(db, earlier, visits.serials, np.concatenate(profiles))


def sketch_kept_texts(db: Database) -> None:
    """Sketch every region whose text was kept. The others lose their signatures, which no longer compare."""
    db.execute("UPDATE store.regions SET signature = NULL; DELETE FROM store.passages; DELETE FROM store.evidence")
    write_meta(db, permutations="")
    for rows in kept_texts(db):
        words, keys, signatures, _, _ = sketch_texts([text.encode() for _, text in rows], Settings())
        values = [row.tobytes() for row in shorten(signatures).astype("<u2")]
        sign_regions(db, region=[region for region, _ in rows], words=words, key=keys, signature=values)


def recompute_ledger(db: Database) -> tuple[int, list[Collision]]:
    """The number of entries, and those whose bodies collide. Of those, all but one keep their old body and hash."""
    entries = {entry["id"]: entry for entry in read_entries(db, id=None).to_pylist()}
    holders = {entry["body_sha256"]: [id] for id, entry in entries.items() if entry["state"] != "cancelled"}
    for id, _, state, _, old in read_bodies(db, list(entries)):
        if (body := normalise_again(old)) != old:
            rivals = holders.setdefault(content_hash(body).hex(), []) if state != "cancelled" else []
            rivals.append(id)
            if len(rivals) == 1:
                save_entry(db, id, body=body, body_sha256=content_hash(body).hex())
    collisions = [ids for ids in holders.values() if len(ids) > 1]
    query = "UPDATE ledger_entries SET normalization = ? WHERE NOT list_contains(?, id)"
    run(db, query, Settings().normalization, [id for ids in collisions for id in ids[1:]])
    run(db, "DELETE FROM store.ledger_texts")  # so that the next claim makes all signatures again
    return len(entries), [Collision("ledger", ids) for ids in collisions]


def normalise_again(body: str) -> str:
    """A stored body under today's normalisation."""
    # Its BOM and front matter are gone already. A character in front keeps a second one of either in the body.
    return read_body(f".{body}").text[1:]


def outdated_pages(db: Database, rules: Rules, resketch: bool, renormalise: bool) -> list[tuple[int, bool, bool]]:
    """The serial number of each, whether its text was kept, and whether it needs more than that text."""
    kinds = db.execute(f"SELECT DISTINCT kind, site FROM store.versions WHERE {LIVE}").fetchall()
    columns = [kind for kind, _ in kinds], [site for _, site in kinds], [rules_version(rules, *pair) for pair in kinds]
    kind, site, current = (pa.array(column, pa.string()) for column in columns)
    query = f"""
        SELECT serial, kept AND coalesce({", ".join(REGIONS)}) IS NOT NULL,
            rules <> current OR ({resketch} AND NOT kept) OR ({renormalise} AND kind = 'text') OR incomparable AS unread
        FROM (SELECT *, {HAS_TEXT} AS kept, {cannot_be_compared(db)} AS incomparable FROM store.versions)
        JOIN given USING (kind, site) WHERE {LIVE} AND (unread OR {resketch} OR {lacks_passages(db)})
    """
    return run(db, query, kind=kind, site=site, current=current)


def page_collisions(db: Database, first_serial: int) -> list[list[str]]:
    """The sets of pages whose main texts differed and are now the same, unless they are mere copies."""
    query = f"""
        SELECT list(v.id ORDER BY v.id) AS ids
        FROM (FROM store.versions WHERE {LIVE} AND main IS NOT NULL) v
        LEFT JOIN store.versions old ON old.id = v.id AND old.version = v.version - 1
        GROUP BY v.main, v.guard
        HAVING count(DISTINCT if(v.serial >= ?, (old.main, if(v.guard = 0, 0, old.guard)), (v.main, v.guard))) > 1
            AND count(DISTINCT v.sha256) > 1
        ORDER BY count(*) DESC, ids
    """
    return [ids for (ids,) in run(db, query, first_serial)]


def kept_texts(db: Database, unhashed: bool = False) -> Iterator[list[tuple[int, str]]]:
    """By region, in batches between which the caller may write: all, or the live mains that lack their passages."""
    mains = f"WHERE region IN (SELECT main FROM store.versions WHERE {LIVE} AND {lacks_passages(db)})"
    size = f"sum(strlen(text) + {BATCH_BYTES // BATCH_ROWS}) OVER (ORDER BY region)"
    texts = f"SELECT region, {size} // {BATCH_BYTES} AS batch FROM store.texts {mains if unhashed else ''}"
    for (regions,) in run(db, f"SELECT list(region) FROM ({texts}) GROUP BY batch ORDER BY batch"):
        yield run(db, "SELECT region, text FROM store.texts SEMI JOIN given USING (region)", region=regions)
