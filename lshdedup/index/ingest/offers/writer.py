"""The writer that `Index.writer` returns."""

import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count
from typing import NamedTuple, Self

from lshdedup.errors import LshdedupError
from lshdedup.index.ingest.offers.offered import Offered
from lshdedup.index.ingest.offers.pending import Pending
from lshdedup.index.ingest.offers.rivals import (
    ADDED,
    PENDING,
    Candidate,
    Compared,
    choose_twin,
    likeliest_first,
    mains_of,
)
from lshdedup.index.ingest.offers.stored import Stored
from lshdedup.index.ingest.rows import Change, Offer
from lshdedup.index.ingest.timeline import name_change
from lshdedup.index.search.freshness import writing
from lshdedup.index.search.siblings import MOST_SIBLINGS
from lshdedup.index.store.database import Store
from lshdedup.index.store.history import EDITS
from lshdedup.index.store.meta import keeps_passages, read_meta, write_meta
from lshdedup.index.store.rules import rules_version, stored_rules
from lshdedup.index.store.summaries import Summary
from lshdedup.matching.bands import choose_bands
from lshdedup.matching.clustering import MOST_CONFIRMED
from lshdedup.matching.similarity import least_estimate
from lshdedup.matching.templates import with_second_opinion
from lshdedup.pages import Page, Record, content_hash
from lshdedup.scratch import Scratch
from lshdedup.settings import Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sources import ReadOptions
from lshdedup.sources.memory import page_record

COMMIT_SECONDS = 1.2  # after the first page that waits for a commit
MOST_BYTES = 128 * 2**20
RECENT_PAGES = 128  # of HTML, which stay in memory so that their templates can be learnt


class _Twin(NamedTuple):
    id: str
    similarity: float
    candidate: Candidate


class PageWriter:
    """Checks and adds pages one at a time. Threads may share it, and a thread of its own commits what they offer."""

    def __init__(self, store: Store, threshold: float, keep_text: bool, limits: Limits) -> None:
        store.create()
        with store.read() as db:
            meta = read_meta(db)
        rules, passages = stored_rules(meta["rules"]), keeps_passages(meta)
        self._plan = Plan.for_index(rules, limits, keep_text, passages, pieces=True)
        self._store, self._options = store, ReadOptions(limits=limits)
        self._threshold, self._least, self._shape = threshold, least_estimate(threshold, True), choose_bands(threshold)
        self._stored, self._pending = Stored(store, self._plan, threshold), Pending()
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
        if self._pending.size >= MOST_BYTES or (self._pending and self._timer is None):
            self._commit()
        self._stored.refresh()

    def _offer_unparsed(self, record: Record) -> Offer | None:
        """A kept page that comes again with the same bytes is its own twin."""
        serial = None if record.id in self._pending else self._stored.serial_of(record.id)
        if serial is None or (before := self._stored.summary_of(serial)) is None or before.is_incomplete:
            return None
        own = content_hash(record.content or ""), rules_version(self._plan.rules, record.kind, record.site)
        if own != (before.sha256, before.rules) or _precedes(record, before) or not self._stored.is_kept(serial):
            return None
        self._start_timer()
        self._pending.put_known(record, serial)
        return Offer(record.id, "unchanged", "duplicate", record.id, 1.0, "exact")

    def _offer(self, page: Offered) -> Offer:
        id, pending, stored = page.record.id, self._pending, self._stored
        if page.error is not None:
            self._start_timer()
            pending.put(page, latest=False)
            return Offer(id, "error", "error", reason=page.error)

        serial = None if id in pending else stored.serial_of(id)
        before = pending.summary_of(id) if id in pending else None if serial is None else stored.summary_of(serial)
        change: Change = "new"
        if before:
            same = (before.sha256, before.rules) == (page.summary.sha256, page.summary.rules)
            change = "unchanged" if same else name_change(before, page.summary)
        twin = None
        if page.words:
            keys = page.kept_keys(self._shape)
            candidates = chain(stored.candidates(page, keys, self._least), pending.candidates(page, keys, self._least))
            twin = self._find_twin(page, candidates)
            if page.record.kind == "html":
                self._recent.append(page)
            # A version of `add` counts only while it is live, so the one that replaces it must stand in for it.
            if twin is None or (
                (twin.candidate.kind, twin.candidate.number) == (ADDED, serial) and change != "unchanged"
            ):
                pending.keep(page, keys)
        self._start_timer()
        pending.put(page, latest=True)
        # Only the stored history tells what an early visit follows, and whether other rules alone made a change.
        if before and (_precedes(page.record, before) or (change in EDITS and before.rules != page.summary.rules)):
            change = self._commit() or change
        if twin:
            return Offer(id, change, "duplicate", twin.id, twin.similarity, "exact")
        return Offer(id, change, "unique" if page.words else "empty")

    def _find_twin(self, page: Offered, candidates: Iterable[Candidate]) -> _Twin | None:
        likeliest = sorted(candidates, key=likeliest_first)[:MOST_CONFIRMED]
        loaded = {each: rival for each in likeliest if (rival := self._rival(each))}
        if not loaded:
            return None
        tried, rivals = list(loaded), list(loaded.values())
        pages = [*rivals, page.compared(with_text=any(rival.text for rival in rivals))]
        found = choose_twin(mains_of(pages), tried, self._threshold)
        if found and page.record.kind == "html" and rivals[found[0]].content != page.content:
            with Scratch() as scratch:
                mains = mains_of(pages + self._siblings(page, rivals[found[0]]))
                found = choose_twin(with_second_opinion(mains, self._store.memory, scratch), tried, self._threshold)
        return found and _Twin(rivals[found[0]].id, found[1], tried[found[0]])

    def _siblings(self, page: Offered, twin: Compared) -> list[Compared]:
        """Pages that may show that all the two share is their site's template."""
        recent = [each.compared() for each in self._recent if each.frame & page.frame]
        return recent[-MOST_SIBLINGS:] + ([] if twin.serial is None else self._stored.siblings(twin.serial))

    def _rival(self, candidate: Candidate) -> Compared | None:
        if candidate.kind == PENDING:
            return self._pending.rival(candidate.number)
        return self._stored.rival(candidate)

    def _start_timer(self) -> None:
        """Its thread is no daemon, so a program that forgets to close the writer still commits before it ends."""
        if self._timer is None:
            self._timer = threading.Timer(COMMIT_SECONDS, self._commit_when_due)
            self._timer.daemon = False
            self._timer.start()

    def _commit_when_due(self) -> None:
        with self._lock, suppress(Exception):  # the next call meets the same error, and raises it
            if self._timer is threading.current_thread():
                self._commit()

    def _commit(self) -> Change | None:
        """Returns the change that the last page made."""
        if self._timer:
            self._timer.cancel()
        self._timer = None
        self._stored.let_go()
        if not self._pending:
            return None
        visits = self._pending.gather(self._plan)
        with writing(self._store) as db:
            rows = visits.write(db)
            write_meta(db, kept_threshold=self._threshold, offered_turns=read_meta(db).get("next_turn", 0))
            self._pending.record_kept(db, visits)
        self._pending = Pending()
        change: Change = rows["change"][-1].as_py()
        return change


def _precedes(record: Record, before: Summary) -> bool:
    return record.at is not None and record.at < before.first_seen
