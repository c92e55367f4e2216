"""Finding the pages that must be read again, and reading them from where they came."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.errors import PageError
from lshdedup.index.rules import rules_version
from lshdedup.index.versions import LIVE, given
from lshdedup.pages import Record, content_hash
from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS, Limits
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sources import ReadOptions, load, read_again
from lshdedup.workers import sketch_stream


class Outdated(NamedTuple):
    """A page's latest version."""

    serial: int
    id: str
    url: str | None
    site: str
    last_seen: int
    sha256: bytes
    path: str | None
    record: int
    read_options: str
    is_text: bool
    text_kept: bool


def outdated_pages(db: Database, rules: Rules, resketch: bool, renormalise: bool) -> list[Outdated]:
    """Those read by other rules, those whose sketches need more than the kept text, and texts to normalise."""
    kinds = db.execute(f"SELECT DISTINCT kind, site FROM store.versions WHERE {LIVE}").fetchall()
    columns = [kind for kind, _ in kinds], [site for _, site in kinds], [rules_version(rules, *pair) for pair in kinds]
    kind, site, current = (pa.array(column, pa.string()) for column in columns)
    kept = " AND ".join(f"({name} IS NULL OR {name} IN (SELECT region FROM store.texts))" for name in REGIONS)
    query = f"""
        SELECT
            serial, id, url, site, epoch_us(last_seen), sha256, path, record, read_options,
            kind = 'text', kept AND worded
        FROM (SELECT *, {kept} AS kept, coalesce({", ".join(REGIONS)}) IS NOT NULL AS worded FROM store.versions)
        JOIN given USING (kind, site)
        WHERE {LIVE} AND (rules <> current OR ({resketch} AND NOT kept) OR ({renormalise} AND kind = 'text'))
    """
    with given(db, kind=kind, site=site, current=current):
        return list(map(Outdated._make, db.execute(query).fetchall()))


@dataclass
class Reading:
    """Pages that were read with the same options. `reasons` says why any cannot be recomputed."""

    options: ReadOptions
    keep_text: bool
    pages: list[Outdated] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)

    def sketch(self, rules: Rules, workers: int) -> Iterator[Sketches]:
        plan = Plan(rules, limits=self.options.limits, text=self.keep_text)
        for sketches in sketch_stream(self._records(), plan, workers):
            for record, error in zip(sketches.records, sketches.errors, strict=True):
                if error is not None:
                    self.reasons[record.id] = error
            yield sketches

    def _records(self) -> Iterator[Record]:
        places = defaultdict(list)
        for page in self.pages:
            if page.path is None:
                self.reasons[page.id] = "it was not read from a file"
            else:
                places[page.path, page.record].append(page)
        for record in read_again(list(places), self.options):
            for page in places.pop((record.source, record.record), ()):
                try:
                    content = load(record, self.options.limits) if record.kind not in ("gone", "skipped") else None
                except PageError as error:
                    self.reasons[page.id] = f"{page.path}: {error}"
                    continue
                if content is None or content_hash(content) != page.sha256:
                    self.reasons[page.id] = f"{page.path} has changed since it was read"
                else:  # at the time that it was last seen, since this is no visit
                    yield replace(record, content=content, id=page.id, url=page.url, site=page.site, at=page.last_seen)
        for pages in places.values():
            self.reasons |= {page.id: f"it is no longer in {page.path}" for page in pages}


def readings_of(pages: list[Outdated], limits: Limits) -> list[Reading]:
    readings: dict[tuple[str, bool], Reading] = {}
    for page in pages:
        if (key := (page.read_options, page.text_kept)) not in readings:
            readings[key] = Reading(ReadOptions(**json.loads(page.read_options), limits=limits), page.text_kept)
        readings[key].pages.append(page)
    return list(readings.values())
