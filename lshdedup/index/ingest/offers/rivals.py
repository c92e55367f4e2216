"""An offered page, and the kept pages that it may duplicate: those that are stored, and those that await a commit."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.ingest.visits import Visits, now
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.bands import LOW, MOST_SCANNED, KeptPages, runs_with
from lshdedup.index.search.files import KEPT, Tables
from lshdedup.index.search.freshness import CurrentTables, writing
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import evidence_of
from lshdedup.index.store.kept import keep
from lshdedup.index.store.meta import take_numbers, write_meta
from lshdedup.index.store.pages import Summary, read_summaries
from lshdedup.index.store.regions import details_key
from lshdedup.index.store.shared import SharedStore
from lshdedup.matching.corpus import NO_EVIDENCE
from lshdedup.matching.mains import content_key
from lshdedup.pages import Record, content_hash, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.regions.rules import rules_version
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import THIN_WORDS, read_headers
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.pages import evidence_of_text, sketch_records
from lshdedup.sketches.workers import in_batches, sketch_page
from lshdedup.sources.source import ReadOptions

# A rank is one of these plus a page's number. Of equally similar pages, that of the lower rank is named. A commit turns
# pending pages into stored ones, so a kind between those two would make the canonical depend on when the commit came.
STORED, PENDING, ADDED = (kind << 32 for kind in range(3))

Candidate = tuple[float, bool, int]  # its estimate, whether it has the page's title, and its rank

MOST_EVIDENCE = 1024  # pages whose evidence is at hand; the pages of a crowd all meet the same candidates
BLOCK_ROWS, MOST_BLOCKS = 1024, 128  # summaries are read in blocks, since a query costs as much as a thousand rows
NAMES = ("id", "url", "source", "record")
PARTS_AT_ONCE = 128  # the sketches of single pages are joined, since gathering one costs as much as many


class Compared(NamedTuple):
    """What a comparison needs of one page. `guard`, `content` and `text` are as in matching/mains.pxd."""

    id: str
    signatures: Signatures
    main: int  # its row there
    evidence: Evidence
    guard: int
    content: int
    text: int = 0
    serial: int | None = None  # if it is stored


class Offered:
    """A page, sketched just far enough for its verdict.

    A plain text has no `sketches` yet: most of their cost is the same for one text as for many, so they wait.
    """

    def __init__(self, record: Record, plan: Plan) -> None:
        self.record, self._plan, self.sha256 = record, plan, content_hash(record.content or "")
        self.rules, self.content = rules_version(plan.rules, record.kind, record.site), content_key(self.sha256)
        self.sketches: Sketches | None = None
        is_plain = record.kind == "text" and not plan.rules.has_patterns
        body = read_body(record.content or "", record.content_type) if is_plain else None
        if body and not body.front_matter:
            words, keys, values, *_ = sketch_texts([raw_bytes(body.text)], plan.settings)
            self._text, self.main, self.guard, self.label = body.text, 0, 0, 0
        else:
            page = self.sketches = sketch_page(record, plan)
            words, keys, values = page.words, page.keys, page.signatures
            self.main, self.guard = page.slots.item(0, MAIN), page.guards.item(0)
            self.label = read_headers(page.evidence, np.array([len(page.evidence)]))["title"].item()
        self.signatures = Signatures(shorten(values), keys, words)
        self.has_words = self.main != NO_REGION and words.item(self.main) > 0
        self.kept_row = np.array([(self.main, 0, 0, self.guard, self.label, self.content)], KEPT)

    def estimate(self, others: Signatures, main: int, guard: int, content: int) -> float:
        """Its similarity to a page with this main, guard and content."""
        if content == self.content:
            return 1.0
        return self.signatures.estimate(self.main, others, main) if guard == self.guard else 0.0

    @cached_property
    def compared(self) -> Compared:
        evidence = self.sketches.evidence if self.sketches else evidence_of_text(self._text)
        return Compared(self.record.id, self.signatures, self.main, evidence, self.guard, self.content)

    @cached_property
    def summary(self) -> Summary:
        page = self.sketches = self.sketches or sketch_page(self.record, self._plan)
        regions = [None if slot == NO_REGION else page.digests[slot] for slot in page.slots[0].tolist()]
        at, details = now() if self.record.at is None else self.record.at, details_key(raw_bytes(page.details[0]))
        shown = page.titles[0], page.descriptions[0], page.robots[0], page.canonical_urls[0]
        return Summary(regions, self.record.id, at, self.sha256, self.rules, details, *shown, self.guard)


class Stored:
    """Candidates come from the search tables. The database is opened only for what those lack."""

    def __init__(self, store: Store, threshold: float, with_text: bool) -> None:
        self._store, self._threshold, self._with_text = SharedStore(store), threshold, with_text
        self._evidence, self._block = lru_cache(MOST_EVIDENCE)(self._read_evidence), lru_cache(MOST_BLOCKS)(self._read)
        self._current = CurrentTables(store)
        self._use(self._current.get())

    def refresh(self) -> None:
        if (tables := self._current.get()) is not self.tables:
            if tables.manifest.meta["epoch"] != self.tables.manifest.meta["epoch"]:
                self._evidence.cache_clear()
                self._block.cache_clear()
            self._use(tables)

    def _use(self, tables: Tables) -> None:
        self.tables, self._kept = tables, KeptPages.of_tables(tables, self._threshold)
        self._added = runs_with(tables, tables.unjudged, self._threshold) if tables.unjudged.any() else None

    def summary_of(self, serial: int) -> Summary | None:
        start = serial - serial % BLOCK_ROWS
        return self._block(range(start, min(start + BLOCK_ROWS, len(self.tables.pages)))).get(serial)

    def candidates(self, page: Offered, keys: NDArray[np.uint64]) -> Iterator[Candidate]:
        kept, tables = self._kept, self.tables
        for number in kept.runs.pages_under(keys, MOST_SCANNED):
            main, _, _, guard, label, content = kept.rows.item(number)
            if not kept.withdrawn[number]:
                yield page.estimate(tables.signatures, main, guard, content), label == page.label, STORED + number
        if self._added:
            runs, shape = self._added
            keys = np.append(page.signatures.band_keys([page.main], *shape), page.content & ~LOW)
            for serial in filter(tables.unjudged.item, runs.pages_under(keys, MOST_SCANNED)):
                main, content = tables.pages.item(serial, MAIN), tables.contents.item(serial)
                yield page.estimate(tables.signatures, main, page.guard, content), False, ADDED + serial

    def rival(self, rank: int) -> Compared | None:
        """None for a version without a main, or one that was removed a moment ago."""
        serial = rank - ADDED if rank >= ADDED else self._kept.rows["serial"].item(rank)
        main = self.tables.pages.item(serial, MAIN) if rank >= ADDED else self._kept.rows["main"].item(rank)
        if main == NO_REGION:
            return None
        tables, evidence = self.tables, self._evidence(serial)
        if len(evidence) and tables.signatures.words[main] >= THIN_WORDS and not tables.retired[serial]:
            id, guard, content, text = tables.id_of(serial), 0, tables.contents.item(serial), 0
        elif page := self.summary_of(serial):
            id, guard, content = page.id, page.guard, content_key(page.sha256 or b"")
            text = 0 if len(evidence) else page.text_key
        else:
            return None
        return Compared(id, tables.signatures, main, evidence, guard, content, text, serial)

    def _read(self, serials: range) -> dict[int, Summary]:
        with self._store.read() as db:
            return read_summaries(db, serials, self._with_text)

    def _read_evidence(self, serial: int) -> Evidence:
        if not (found := self.tables.evidence_of([serial])):
            with self._store.read() as db:
                found = evidence_of(db, [serial])
        return found.get(serial, NO_EVIDENCE)


class Pending:
    """The pages that were offered since the last commit."""

    def __init__(self) -> None:
        self.size = 0
        self.visits: list[Offered | tuple[Record, int]] = []  # the latter with a stored version of the same bytes
        self.latest: dict[str, Offered] = {}
        self.kept: list[Offered] = []
        self._buckets: dict[int, tuple[int, ...]] = {}  # places in `kept`

    def keep(self, page: Offered, keys: NDArray[np.uint64]) -> None:
        buckets, own = self._buckets, (len(self.kept),)
        buckets.update({key: (buckets[key] + own)[:MOST_SCANNED] if key in buckets else own for key in keys.tolist()})
        self.kept.append(page)

    def candidates(self, page: Offered, keys: NDArray[np.uint64]) -> Iterator[Candidate]:
        for place in set().union(*filter(None, map(self._buckets.get, keys.tolist()))):
            other = self.kept[place]
            estimate = page.estimate(other.signatures, other.main, other.guard, other.content)
            yield estimate, other.label == page.label, PENDING + place

    def write(self, store: Store, plan: Plan, threshold: float) -> str:
        """Returns the change that the last page made. Nothing here is used up, so a failed commit can be repeated."""
        visits, offered = Visits(plan.rules, ReadOptions(), plan.text, judged=True), []
        for each in self.visits:
            if isinstance(each, Offered):
                visits.expect(each.record)
                offered.append(each)
            else:
                visits.put_known(*each)
        parts: list[Sketches] = []
        for is_sketched, pages in groupby(offered, lambda page: page.sketches is not None):
            if is_sketched:
                parts += filter(None, (page.sketches for page in pages))
            else:
                parts += (sketch_records(batch, plan) for batch in in_batches(page.record for page in pages))
        for start in range(0, len(parts), PARTS_AT_ONCE):
            visits.fill(Sketches.joined(parts[start : start + PARTS_AT_ONCE]))
        with writing(store) as db:
            change = str(visits.write(db)["change"][-1])
            write_meta(db, kept_threshold=threshold, offered_turns=(turn := take_numbers(db, "turn")))
            if kept := self.kept:
                serials = dict(zip(offered, visits.serials, strict=True))
                names = {name: [getattr(page.record, name) for page in kept] for name in NAMES}
                rows = np.frombuffer(b"".join(page.kept_row.tobytes() for page in kept), KEPT)
                keep(db, turn, [serials[page] for page in kept], rows, **names)
        return change
