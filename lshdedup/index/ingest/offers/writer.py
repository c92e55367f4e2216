"""The writer that `Index.writer` returns."""

import logging
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Literal, Self, cast

import numpy as np

from lshdedup.errors import LshdedupError
from lshdedup.index.ingest.offers.rivals import ADDED, PENDING, Candidate, Compared, Offered, Pending, Stored
from lshdedup.index.ingest.timeline import name_change
from lshdedup.index.search.files import MOST_SIBLINGS
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import count_without_evidence
from lshdedup.index.store.meta import keeps_passages, read_meta
from lshdedup.index.store.pages import Summary
from lshdedup.index.store.versions import EDITS, Change
from lshdedup.matching.clustering import MOST_CONFIRMED, best_twins
from lshdedup.matching.groups import choose_bands
from lshdedup.matching.mains import PROFILE, Mains, Matches
from lshdedup.matching.rows import advice_without_evidence
from lshdedup.matching.similarity import least_estimate
from lshdedup.matching.templates import with_second_opinion
from lshdedup.pages import Page, Record, content_hash
from lshdedup.regions.rules import rules_version, stored_rules
from lshdedup.scratch import Scratch
from lshdedup.settings import MAIN, Limits, check_threshold
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.evidence.page import HTML, read_headers
from lshdedup.sources.memory import page_record
from lshdedup.sources.source import ReadOptions

COMMIT_SECONDS = 1.2  # after the first page that waits for a commit
MOST_BYTES, PAGE_BYTES = 128 * 2**20, 4000  # of all the pages that wait, and of each besides its content
RECENT_PAGES = 128  # of HTML, which stay in memory so that their templates can be learnt


@dataclass(frozen=True, slots=True)
class Offer:
    """What a writer made of one page."""

    id: str
    change: Change
    status: Literal["unique", "duplicate", "empty", "error"]
    canonical: str | None = None  # for a duplicate; its own id, if it repeats an earlier version of itself
    similarity: float | None = None  # to that canonical
    verified: Literal["exact"] | None = None  # for a duplicate
    reason: str | None = None  # for an error


class PageWriter:
    """Checks and adds pages one at a time. Threads may share it, and a thread of its own commits what they offer."""

    def __init__(self, store: Store, threshold: float, keep_text: bool, limits: Limits) -> None:
        threshold = check_threshold(threshold)
        store.create()
        with store.read() as db:
            meta = read_meta(db)
            if lacking := count_without_evidence(db):
                logging.getLogger("lshdedup").warning("lshdedup: %s", advice_without_evidence(lacking))
        self._plan = Plan.for_index(stored_rules(meta["rules"]), limits, keep_text, keeps_passages(meta), pieces=True)
        self._store, self._options = store, ReadOptions(limits=limits)
        self._threshold, self._least, self._shape = threshold, least_estimate(threshold, True), choose_bands(threshold)
        self._stored, self._pending = Stored(store, threshold, keep_text), Pending()
        self._recent: deque[Offered] = deque(maxlen=RECENT_PAGES)
        self._numbers = count(1)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def offer(self, page: Page) -> Offer:
        """Add a page, and tell how it has changed and whether a page that was kept before is its twin."""
        if not isinstance(page, Page):
            raise LshdedupError(f"offer takes one Page, and not a {type(page).__name__}; `add` takes other inputs.")
        record = page_record(page, next(self._numbers), self._options)
        with self._lock:
            self._prepare()
            if record.kind != "error" and (row := self._offer_unparsed(record)):
                return row
        offered = Offered(record, self._plan)  # outside the lock, so that threads parse side by side
        with self._lock:
            self._prepare()
            return self._offer(offered)

    def flush(self) -> None:
        """Make all that was offered so far durable, and visible to other processes."""
        with self._lock:
            self._commit()

    def close(self) -> None:
        """Flush, and take no more pages. Leaving the `with` block does the same."""
        with self._lock:
            self._closed = True
            self._commit()

    def _prepare(self) -> None:
        if self._closed:
            raise LshdedupError("This writer is closed; get another from Index.writer().")
        # Pages without a timer are those whose commit failed. Trying again here lets the caller hear of it.
        if self._pending.size >= MOST_BYTES or (self._pending.visits and self._timer is None):
            self._commit()
        self._stored.refresh()

    def _offer_unparsed(self, record: Record) -> Offer | None:
        """A kept page that comes again with the same bytes is its own twin."""
        serial = None if record.id in self._pending.latest else self._stored.tables.find_serial(record.id)
        if serial is None or (before := self._stored.summary_of(serial)) is None or _precedes(record, before):
            return None
        own = content_hash(record.content or ""), rules_version(self._plan.rules, record.kind, record.site)
        number, withdrawn = before.kept_as, self._stored.tables.withdrawn  # a keeping long after storing may be missed
        if own != (before.sha256, before.rules) or number is None or number >= len(withdrawn) or withdrawn[number]:
            return None
        record.content = None
        self._put((record, serial), 0)
        return Offer(record.id, "unchanged", "duplicate", record.id, 1.0, "exact")

    def _offer(self, page: Offered) -> Offer:
        id, pending, stored = page.record.id, self._pending, self._stored
        if page.sketches and (error := page.sketches.errors[0]) is not None:
            self._put(page, 0)
            return Offer(id, "error", "error", reason=error)
        serial = None if id in pending.latest else stored.tables.find_serial(id)
        before = pending.latest[id].summary if id in pending.latest else None
        before = before if serial is None else stored.summary_of(serial)
        change: Change = "new"
        if before:
            is_same = (before.sha256, before.rules) == (page.sha256, page.rules)
            change = "unchanged" if is_same else name_change(before, page.summary)
        twin = None
        if page.has_words:
            keys = page.signatures.kept_keys([page.main], page.kept_row, *self._shape).ravel()
            twin = self._find_twin(page, chain(stored.candidates(page, keys), pending.candidates(page, keys)))
            if page.record.kind == "html":
                self._recent.append(page)
            # A version of `add` counts only while it is live, so the one that replaces it must stand in for it.
            if twin is None or (serial is not None and twin[2] == ADDED + serial and change != "unchanged"):
                pending.keep(page, keys)
        self._put(page, page.record.size)
        pending.latest[id] = page
        # Only the stored history tells what an early visit follows, and whether other rules alone made a change.
        if before and (_precedes(page.record, before) or (change in EDITS and before.rules != page.rules)):
            change = cast(Change, self._commit())
        if twin:
            return Offer(id, change, "duplicate", *twin[:2], "exact")
        return Offer(id, change, "unique" if page.has_words else "empty")

    def _find_twin(self, page: Offered, candidates: Iterable[Candidate]) -> tuple[str, float, int] | None:
        """Its id, similarity and rank."""
        likely = sorted((each for each in candidates if each[0] >= self._least), key=lambda c: (-c[0], not c[1], c[2]))
        if not (loaded := {each: rival for each in likely[:MOST_CONFIRMED] if (rival := self._rival(each[2]))}):
            return None
        tried, rivals, own = list(loaded), list(loaded.values()), page.compared
        if any(rival.text for rival in rivals):
            own = own._replace(text=page.summary.text_key)
        found = choose_twin(mains_of([*rivals, own]), tried, self._threshold)
        if found and page.record.kind == "html" and rivals[found[0]].content != own.content:
            with Scratch() as scratch:
                mains = mains_of([*rivals, own, *self._siblings(page, rivals[found[0]])])
                found = choose_twin(with_second_opinion(mains, self._store.memory, scratch), tried, self._threshold)
        return found and (rivals[found[0]].id, found[1], tried[found[0]][2])

    def _rival(self, rank: int) -> Compared | None:
        return self._pending.kept[rank - PENDING].compared if PENDING <= rank < ADDED else self._stored.rival(rank)

    def _siblings(self, page: Offered, twin: Compared) -> list[Compared]:
        """Pages that may show that all the two share is their site's template. Neighbours are often too alike."""
        frame = {digest for part, digest in enumerate(page.summary.regions) if digest and part != MAIN}
        recent = [each.compared for each in self._recent if not frame.isdisjoint(each.summary.regions)]
        serials = [] if twin.serial is None else self._stored.tables.siblings_of([twin.serial]).tolist()
        stored = filter(None, (self._stored.rival(ADDED + serial) for serial in serials))
        return [*recent[:: -(len(recent) // MOST_SIBLINGS or 1)], *stored]

    def _put(self, visit: Offered | tuple[Record, int], size: int) -> None:
        """The timer is no daemon, so a program that forgets to close the writer still commits before it ends."""
        self._pending.visits.append(visit)
        self._pending.size += PAGE_BYTES + 4 * size
        if self._timer is None:
            self._timer = threading.Timer(COMMIT_SECONDS, self._commit_when_due)
            self._timer.daemon = False
            self._timer.start()

    def _commit_when_due(self) -> None:
        with self._lock, suppress(Exception):  # the next call meets the same error, and raises it
            if self._timer is threading.current_thread():
                self._commit()

    def _commit(self) -> str | None:
        """Returns the change that the last page made."""
        if self._timer:
            self._timer.cancel()
        self._timer = None
        change = self._pending.write(self._store, self._plan, self._threshold) if self._pending.visits else None
        self._pending = Pending()
        return change


def _precedes(record: Record, before: Summary) -> bool:
    return record.at is not None and record.at < before.first_seen


def mains_of(pages: Sequence[Compared]) -> Mains:
    evidence, lengths = np.concatenate([p.evidence for p in pages]), np.array([len(p.evidence) for p in pages])
    rows = [(p.signatures.keys[p.main], p.signatures.words[p.main], p.guard, 0, p.content, p.text, 0, 0) for p in pages]
    profiles, values = np.array(rows, PROFILE), np.array([page.signatures.values[page.main] for page in pages])
    profiles["is_html"] = read_headers(evidence, lengths)["flags"] & HTML
    return Mains(values, profiles, evidence, np.append(0, lengths.cumsum()), exact=True, cross_check=False)


def choose_twin(mains: Mains, candidates: Sequence[Candidate], threshold: float) -> tuple[int, float] | None:
    """The place of the twin and its similarity. `mains` holds the candidates, then the page, and then any others."""
    estimates, _, ranks = map(np.array, zip(*candidates, strict=True))
    places, found = np.arange(len(ranks)), Matches.none(len(mains.profiles) - len(ranks))
    best_twins(mains, ranks, np.zeros_like(places), places, estimates, threshold, found)
    return (found.partner.item(0), found.similarity.item(0)) if found.has_twin[0] else None
