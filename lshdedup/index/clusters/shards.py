"""A `dedup` run as one shard of many: what it may drop pages for, and what it leaves for the shards after it."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.index.clusters.added import lasting_paths
from lshdedup.index.clusters.against import Against, names_in_source
from lshdedup.index.clusters.twins import Twins
from lshdedup.index.ingest.visits import lasting_path
from lshdedup.index.search.freshness import writing
from lshdedup.index.store.database import Store
from lshdedup.index.store.kept import contents_of, keep, kept_in_turn, kept_pages, mark_judged, next_turn, withdraw
from lshdedup.index.store.meta import next_generation, write_meta
from lshdedup.index.store.shards import Horizon, Shard, count_shards_from, find_shards, is_relied_on, save_shard
from lshdedup.matching.corpus import BATCH_ROWS, Corpus, take_rows
from lshdedup.matching.decisions import Outside
from lshdedup.matching.job import Job
from lshdedup.matching.rows import Decisions
from lshdedup.outputs.staging import holds_result
from lshdedup.regions.rules import Rules
from lshdedup.sources import Inputs

NO_TURN = -1
warn = logging.getLogger("lshdedup").warning


def searches_its_own_index(job: Job) -> bool:
    return bool(job.index and job.against and os.path.realpath(job.index) == os.path.realpath(job.against))


def shared_rules(job: Job) -> Rules | None:
    """The rules that go before those of `--index`: of `--config`, or else of `--against`, which this checks."""
    if job.against is None or searches_its_own_index(job):
        return job.rules
    theirs, none = Store(job.against).rules, Rules().to_json()
    if job.rules is not None or theirs.to_json() == none:
        return job.rules
    if job.index and Store(job.index).exists() and Store(job.index).rules.to_json() not in (none, theirs.to_json()):
        raise LshdedupError(
            f"The indexes {job.index} and {job.against} have different selectors; say with --config which to use."
        )
    return theirs


class _Earlier(NamedTuple):
    """A completed run that this one may repeat or revise."""

    shard: Shard
    kept: pa.Table  # the number, id, source, record and content of each page that it kept
    relied_on: bool


class ShardRun:
    """Make it once the pages are read, and before templates change them. Then call `settle` and `completion`.

    A run that repeats or revises a completed one takes its turn: it sees the index as that one did.
    """

    def __init__(self, job: Job, inputs: Inputs, corpus: Corpus, rules: Rules) -> None:
        self._job, self._pages, self._contents = job, corpus.pages, contents_of(corpus.pages)
        self._profiles = np.array(corpus.mains().profiles) if job.index else None
        self._shard = _describe(job, inputs, corpus.pages, rules)
        self._added_twins = np.empty(0, np.int32)
        self._own: _Earlier | None = None  # in the index that this run adds to
        self._searched: _Earlier | None = None  # in the one that it searches
        self._outside = Outside(np.zeros(len(corpus), np.bool_), *Twins.none())
        if job.against is not None:
            self._search(self._store(job.against), corpus)
        if searches_its_own_index(job):
            self._own = self._searched
        elif job.index is not None:
            self._own = self._recall(self._store(job.index))[0]
        if self._own and self._own.shard.digest != self._shard.digest:
            warn("lshdedup: this run repeats most of the shard that last wrote %s, and takes its place.", job.out)

    def settle(self, decide: Callable[..., Decisions]) -> Decisions:
        """The decisions, with the pages kept that later shards rely on. `decide` takes the argument `outside`."""
        decisions = decide(outside=self._outside)
        if (owed := self._owed(_kept(decisions))) is not None:
            pinned, matches = self._outside.pinned | owed, self._outside.matches
            matches = matches.filter(~pinned[matches["row"].to_numpy()])
            decisions = decide(outside=replace(self._outside, pinned=pinned, matches=matches))
        self._give_up(decisions)
        return decisions

    def completion(self, decisions: Decisions, holders: Sequence[int]) -> Callable[[], None]:
        """What records the run, once its output is whole. `holders` has the serial number of each page."""
        job, shard, own = self._job, self._shard, self._own
        assert job.index is not None and self._profiles is not None
        store, kept, serials = self._store(job.index), _kept(decisions), np.array(holders, np.int32)
        rows = np.flatnonzero(kept)
        names = take_rows(self._pages.select(["id", "url", "source", "record", "sha256"]), rows)
        paths = lasting_paths(names["source"]) if job.out is None else None
        pages = kept_pages(names, serials[rows], self._profiles[rows], paths)
        # An added page that stands for a copy of itself in this run must go on counting.
        judged = serials[(serials >= 0) & (kept | ~np.isin(serials, self._added_twins))]
        if own:
            shard = replace(shard, out=shard.out or own.shard.out, seen=shard.seen or own.shard.seen)

        def record() -> None:
            with writing(store) as db:
                if not own and shard.seen and count_shards_from(db, shard.seen.turns):
                    warn("lshdedup: another shard finished during this one, so both may have kept the same pages.")
                turn = own.shard.turn if own else next_turn(db)
                before, same = kept_in_turn(db, turn), ["record", "content"]
                repeats = own and (own.shard.digest, own.shard.rules) == (shard.digest, shard.rules)
                if not (repeats and before.select(same).to_pydict() == pages.select(same).to_pydict()):
                    withdraw(db, before["number"].to_numpy())
                    keep(db, turn, pages)
                    write_meta(db, kept_threshold=job.threshold)
                    next_generation(db)
                mark_judged(db, judged)
                save_shard(db, replace(shard, turn=turn))

        return record

    def _owed(self, kept: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
        """The pages that later shards may have dropped others for, unless all of those are kept anyway."""
        relied_on = [each.kept["content"].to_numpy() for each in (self._own, self._searched) if each and each.relied_on]
        if not relied_on:
            return None
        owed = np.isin(self._contents, np.concatenate(relied_on)) & self._pages["excluded_by"].is_null().to_numpy()
        lost = np.flatnonzero(owed & ~np.isin(self._contents, self._contents[kept]))
        owed &= kept
        owed[lost[np.unique(self._contents[lost], return_index=True)[1]]] = True
        return owed if len(lost) else None

    def _give_up(self, decisions: Decisions) -> None:
        """Before the output is replaced, stop counting the pages that it will no longer hold."""
        if self._own and self._job.index:
            before = self._own.kept
            lost = before["number"].filter(~np.isin(before["content"].to_numpy(), self._contents[_kept(decisions)]))
            if len(lost):
                with writing(self._store(self._job.index)) as db:
                    withdraw(db, lost.to_numpy())

    def _search(self, store: Store, corpus: Corpus) -> None:
        job, feeds = self._job, searches_its_own_index(self._job)
        job.progress("Searching the index", 0, None)
        self._searched, replaced = self._recall(store)
        index = Against(store, corpus, replace(job, keep="first") if feeds else job)  # what it held before must win
        found = index.search(horizon := _horizon(self._searched, index.now))
        if replaced and (twins := int((found.turns == replaced.shard.turn).sum())):
            if 2 * twins > min(len(corpus), len(replaced.kept)):
                self._searched = replaced
                found = index.search(horizon := _horizon(replaced, index.now))
            elif job.overwrite:
                warn("lshdedup: %d of the pages have their twins in the earlier result in %s.", twins, job.out)
        self._outside = found.outside
        if feeds:
            self._shard, self._added_twins = replace(self._shard, seen=horizon), found.added

    def _recall(self, store: Store) -> tuple[_Earlier | None, _Earlier | None]:
        """The run that this one repeats or revises. Failing that, the one whose output it is about to replace."""
        own = self._shard
        with store.read() as db:
            shards = find_shards(db, own.digest, own.out)
            repeated = _repeated([each for each in shards if each.digest == own.digest], own)
            if not (shard := repeated or next((each for each in shards if own.out and each.out == own.out), None)):
                return None, None
            earlier = _Earlier(shard, kept_in_turn(db, shard.turn), is_relied_on(db, shard.turn))
        if not repeated and self._follows(earlier):
            return None, None
        again = np.isin(earlier.kept["content"].to_numpy(), self._contents)
        return (
            (earlier, None) if repeated or 2 * again.sum() > min(len(again), len(self._contents)) else (None, earlier)
        )

    def _follows(self, earlier: _Earlier) -> bool:
        """Whether this is the next shard of a loop that carries each output away: another file, with ids of its own."""
        own, before = self._shard, earlier.shard
        if (own.file, own.modified) == (before.file, before.modified) or holds_result(str(own.out)):
            return False
        return set(names_in_source(earlier.kept)).isdisjoint(names_in_source(self._pages))

    def _store(self, path: str) -> Store:
        return Store(path, workers=self._job.workers, memory=self._job.memory)


def _describe(job: Job, inputs: Inputs, pages: pa.Table, rules: Rules) -> Shard:
    digest = hashlib.sha256()
    for start in range(0, len(pages), BATCH_ROWS):
        some = pages.slice(start, BATCH_ROWS)
        digest.update("\0".join(names_in_source(some)).encode() + contents_of(some).tobytes())
    names = hashlib.sha256(repr(inputs.paths).encode()).digest()
    read_by = hashlib.sha256(f"{rules.to_json()} {rules.version('')}".encode()).digest()
    out = None if job.out is None else storage.resolve(storage.normalise(job.out))
    shard = Shard(NO_TURN, digest.digest(), names, read_by, out)
    if first := next((each for each in inputs.sources if each.size is not None), None):
        return replace(shard, file=lasting_path(first.file), modified=first.modified)
    return shard


def _repeated(alike: list[Shard], run: Shard) -> Shard | None:
    """Of the shards with the very same pages, the one that this run repeats.

    A copy that lies beside its original, under another name and with another output, is a shard of its own.
    """
    tests: list[Callable[[Shard], object]] = [
        lambda shard: run.out and shard.out == run.out,
        lambda shard: shard.file == run.file,
        lambda shard: shard.names == run.names,
        _is_gone,
    ]
    return next((shard for test in tests for shard in alike if test(shard)), None)


def _is_gone(shard: Shard) -> bool:
    """Then it may have been moved to where this run reads it."""
    if shard.file is None or storage.is_remote(shard.file):
        return shard.file is None
    try:
        return os.stat(storage.native(shard.file)).st_mtime_ns != shard.modified
    except OSError:
        return True


def _horizon(earlier: _Earlier | None, now: Horizon) -> Horizon:
    return now if earlier is None else earlier.shard.seen or now._replace(turns=earlier.shard.turn)


def _kept(decisions: Decisions) -> NDArray[np.bool_]:
    """The pages that later ones may be dropped for."""
    return np.array(pc.is_in(decisions.to_arrow()["status"], pa.array(["unique", "canonical"])), np.bool_)
