"""Finding the pages that a complete crawl of their site did not bring."""

from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa

from lshdedup.index.ingest.rows import Vanished
from lshdedup.index.store.database import Store
from lshdedup.pages import Record
from lshdedup.sql import Database, run, shown

SUSPICIOUS = 0.5  # if more of a site is missing, the crawl was probably cut off
PRESENT = "latest AND kind IS NOT NULL"


class Coverage:
    """Which sites a run saw and when, and whether it may have missed pages of theirs."""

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
            self._pages_before = count_by_site(db)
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
        if self.in_doubt or not self._sites:
            return []
        answered = pa.chunked_array([*visited.chunks, pa.array(self._answered, pa.string())])
        # A crawler that meets only failures, and perhaps a 404 for robots.txt, has no links to follow.
        down = self._failing - self._with_pages
        with self._store.read() as db:
            records = unvisited(db, {site: at for site, at in self._sites.items() if site not in down}, answered)
        for site, missing in sorted(Counter(record.site for record in records).items()):
            pages = max(missing, self._pages_before.get(site, 0))  # another writer may have added some meanwhile
            if missing / pages > min(SUSPICIOUS, self._max_gone):
                self.vanished.append(Vanished(site, missing, pages, refused=missing / pages > self._max_gone))
        refused = {each.site for each in self.vanished if each.refused}
        return [record for record in records if record.site not in refused]


def count_by_site(db: Database) -> dict[str, int]:
    """The number of pages and files that are not gone."""
    return dict(db.execute(f"SELECT site, count(*) FROM store.versions WHERE {PRESENT} GROUP BY site").fetchall())


def unvisited(db: Database, sites: dict[str, int], visited: pa.ChunkedArray) -> list[Record]:
    """A `gone` for each page or file of these sites that is not among `visited`, nor was seen after its site's time."""
    query = f"""
        SELECT id, url, site, seen FROM store.versions JOIN sites USING (site) ANTI JOIN given USING (id)
        WHERE {PRESENT} AND epoch_us(last_seen) <= seen ORDER BY id
    """
    times = pa.table({"site": pa.array(sites, pa.string()), "seen": pa.array(sites.values(), pa.int64())})
    with shown(db, "sites", times):
        rows = run(db, query, id=visited)
    return [Record(id, "", 1, "gone", url=url, site=site, at=at) for id, url, site, at in rows]
