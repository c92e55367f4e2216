"""How pages leave an index: a user has them forgotten, or a complete crawl lacks them."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from lshdedup.index.search.freshness import catch_up, writing
from lshdedup.index.store.database import JOURNALS, SPILL, Store
from lshdedup.index.store.evidence import rewrite_evidence, sweep_evidence
from lshdedup.index.store.kept import read_kept, withdraw
from lshdedup.index.store.meta import mark_rewritten, next_generation
from lshdedup.index.store.versions import load_versions, retire, serials_of
from lshdedup.pages import Record
from lshdedup.results import Rows, schema_of
from lshdedup.settings import REGIONS
from lshdedup.sources.formats import DUMPS, format_of
from lshdedup.sources.source import valid_text
from lshdedup.sql import Database, delete_among, fetch_array, run, shown

SUSPICIOUS = 0.5  # if more of a site is missing, the crawl was probably cut off
PRESENT = "latest AND kind IS NOT NULL"  # pages and files that are not gone
UNVISITED = f"""
    SELECT id, url, site, seen FROM store.versions JOIN sites USING (site) ANTI JOIN given USING (id)
    WHERE {PRESENT} AND epoch_us(last_seen) <= seen ORDER BY id
"""


@dataclass(frozen=True, slots=True)
class Removal:
    id: str
    removed: bool  # false if the index did not know the id
    versions: int


def remove(store: Store, ids: Iterable[str], purge: bool) -> Rows[Removal]:
    wanted = list(dict.fromkeys(map(valid_text, ids)))
    with store.locked():
        if purge:
            with store.write() as db:
                counts = _delete(db, wanted)
                rewrite_evidence(db)
                mark_rewritten(db)
            for folder in (JOURNALS, SPILL):
                shutil.rmtree(store.path / folder, ignore_errors=True)
            store.rewrite()
            with store.read() as db:
                sweep_evidence(db)
                catch_up(store, db)
        else:
            with writing(store) as db:
                counts = _delete(db, wanted)
    columns = [wanted, [id in counts for id in wanted], [counts[id] for id in wanted]]
    return Rows(Removal, pa.table(columns, schema_of(Removal)))


def _delete(db: Database, ids: list[str]) -> Counter[str]:
    """With all that only they refer to. Counts the versions of each id that was known, if only by a failed visit."""
    wanted = set(ids)
    versions = [version for version in load_versions(db, serials_of(db, ids)) if version.id in wanted]
    counts, serials = Counter(version.id for version in versions), [version.serial for version in versions]
    for table in ("failures", "outages"):
        query = f"DELETE FROM store.{table} WHERE id IN (FROM given) RETURNING id"
        counts.update({id: 0 for (id,) in run(db, query, id=pa.array(ids, pa.string()))})
    if not versions:
        return counts
    retire(db, [version.serial for version in versions if version.latest], next_generation(db))
    withdraw(db, read_kept(db, serials, "serial")["number"])
    for table in ("versions", "evidence"):
        delete_among(db, f"store.{table}", serial=serials)

    files = pa.array({each.path for each in versions if format_of(each.source) not in DUMPS}, pa.string())
    run(db, "UPDATE store.shards SET file = NULL WHERE file IN (FROM given)", file=files)  # as telling as an id
    keys = pa.array({version.details for version in versions}, pa.uint64())
    run(db, "DELETE FROM store.details WHERE key IN (FROM given ANTI JOIN store.versions ON details = key)", key=keys)
    used = f"SELECT unnest([{', '.join(REGIONS)}]) AS region FROM store.versions"
    regions = list({region for version in versions for region in version.regions})
    unused = fetch_array(db, f"FROM given ANTI JOIN ({used}) USING (region)", region=regions)
    for table in ("regions", "texts", "passages"):
        delete_among(db, f"store.{table}", region=unused)
    return counts


class Vanished(NamedTuple):
    """A site of which `complete` found over half missing, or more than `max_gone`."""

    site: str
    missing: int
    pages: int  # before the run
    refused: bool  # it was more than `max_gone`, so none of them was marked gone


class Coverage:
    """Which sites a complete crawl saw and when, and which of their pages it did not bring."""

    def __init__(self, store: Store, at: int, max_gone: float | None) -> None:
        self.in_doubt = False  # part of an input was unreadable, and any page may have stood there
        self.vanished: list[Vanished] = []
        self._store, self._at = store, at
        self._max_gone = 1.0 if max_gone is None else max_gone
        self._sites: dict[str, int] = {}
        self._answered: list[str] = []  # a redirect or a server error is no page, but no proof of absence either
        self._failing: set[str] = set()
        self._with_pages: set[str] = set()
        self._pages_before: dict[str, int] = {}

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        with self._store.read() as db:
            sizes = run(db, f"SELECT site, count(*) FROM store.versions WHERE {PRESENT} GROUP BY site")
        self._pages_before = dict(sizes)
        for record in records:
            self.in_doubt |= record.hides_pages
            if record.kind == "skipped" and record.url:
                self._answered.append(record.id)
            if record.status and record.kind != "gone":
                self._failing.add(record.site)
            elif record.kind not in ("skipped", "error"):
                at = self._at if record.at is None else record.at
                self._sites[record.site] = max(at, self._sites.get(record.site, at))
                if record.is_page:
                    self._with_pages.add(record.site)
            yield record

    def missing(self, visited: pa.ChunkedArray) -> list[Record]:
        """A `gone` for each live page of those sites that was not visited, and has not been seen since."""
        # A crawler that meets only failures, and perhaps a 404 for robots.txt, has no links to follow.
        down = self._failing - self._with_pages
        sites = [{"site": site, "seen": at} for site, at in self._sites.items() if site not in down]
        if self.in_doubt or not sites:
            return []
        answered = pa.chunked_array([*visited.chunks, pa.array(self._answered, pa.string())])
        with self._store.read() as db, shown(db, "sites", pa.Table.from_pylist(sites)):
            rows = run(db, UNVISITED, id=answered)
        records = [Record(id, "", 1, "gone", url=url, site=site, at=at) for id, url, site, at in rows]
        for site, missing in sorted(Counter(record.site for record in records).items()):
            pages = max(missing, self._pages_before.get(site, 0))  # another writer may have added some meanwhile
            if missing / pages > min(SUSPICIOUS, self._max_gone):
                self.vanished.append(Vanished(site, missing, pages, refused=missing / pages > self._max_gone))
        refused = {each.site for each in self.vanished if each.refused}
        return [record for record in records if record.site not in refused]
