"""Finding the pages that a complete crawl of their site did not bring."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from lshdedup.pages import Record
from lshdedup.sources.source import format_of
from lshdedup.store.database import Store
from lshdedup.store.visits import unvisited


class Coverage:
    """Which sites a run saw and when, and whether it may have missed pages of theirs."""

    def __init__(self, at: int) -> None:
        self.in_doubt = False  # part of an input was unreadable, and any page may have stood there
        self._at = at
        self._sites: dict[str, int] = {}
        self._answered: list[str] = []  # a redirect or a server error is no page, but no proof of absence either

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        cut_short: str | None = None  # a folder or archive that is in doubt unless it goes on
        for record in records:
            self.in_doubt |= cut_short not in (None, record.source)
            cut_short = None
            if record.kind == "skipped":
                if record.url:
                    self._answered.append(record.id)
            elif record.kind == "error":
                self.in_doubt |= record.id == f"{record.source}:{record.record}"
                if record.source not in ("", "-") and format_of(record.source) in ("archive", "other"):
                    cut_short = record.source
            else:
                at = self._at if record.at is None else record.at
                self._sites[record.site] = max(at, self._sites.get(record.site, at))
            yield record
        self.in_doubt |= cut_short is not None

    def missing(self, store: Store, visited: pa.ChunkedArray) -> list[Record]:
        """A `gone` for each live page of those sites that was not visited, and has not been seen since."""
        if self.in_doubt:
            return []
        answered = pa.chunked_array([*visited.chunks, pa.array(self._answered, pa.string())])
        with store.read() as db:
            return unvisited(db, self._sites, answered)
