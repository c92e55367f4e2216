"""Reading pages again from where they came, and making sure that they are still the same."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from lshdedup.errors import PageError
from lshdedup.pages import Record, content_hash
from lshdedup.settings import Limits
from lshdedup.sources import load
from lshdedup.sources.source import Place


class Wanted(NamedTuple):
    """A page as it was first read. A file read alone lacks the name and the site that its folder gave it."""

    id: str
    url: str | None
    site: str
    source: str
    record: int
    sha256: bytes | None
    at: int | None = None


class Loss(NamedTuple):
    cause: Literal["missing", "changed", "unreadable"]
    error: str = ""  # for an unreadable page


class Rereading:
    """Yields the record of each page whose bytes are the same. `found` lists those in order, and `lost` the others."""

    def __init__(self, pages: Iterable[Wanted], read: Callable[[list[Place]], Iterator[Record]], limits: Limits):
        self.found: list[Wanted] = []
        self.lost: dict[Wanted, Loss] = {}
        self._pages, self._read, self._limits = pages, read, limits

    def __iter__(self) -> Iterator[Record]:
        places = defaultdict(list)  # a file that was rewritten and added again has held several pages at one place
        for page in self._pages:
            places[page.source, page.record].append(page)
        for record in self._read(list(places)):
            pages = places.pop((record.source, record.record), [])
            try:
                content = load(record, self._limits) if record.is_page else None
            except PageError as error:
                self.lost |= dict.fromkeys(pages, Loss("unreadable", str(error)))
                continue
            for page in pages:
                if content is None or content_hash(content) != page.sha256:
                    self.lost[page] = Loss("changed")
                else:
                    self.found.append(page)
                    yield replace(record, content=content, id=page.id, url=page.url, site=page.site, at=page.at)
        self.lost |= {page: Loss("missing") for pages in places.values() for page in pages}
