"""A `dedup` run as one shard of many: what it may drop pages for, and what it leaves for the shards after it.

A run that reads the same ids and bytes as a finished shard repeats it, unless it is a copy beside its original.
Otherwise a run that overwrites a shard's output replaces that shard, and any other run is a new shard. No run may
delete a page for which another dropped its own.
"""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.index.clusters.against import NO_PARTNERS, Against, lasting_paths, names_in_source
from lshdedup.index.ingest.visits import lasting_path
from lshdedup.index.search.freshness import writing
from lshdedup.index.store.database import Store
from lshdedup.index.store.kept import (
    Shard,
    find_reliance,
    find_writer,
    keep,
    mark_judged,
    read_kept,
    read_shards,
    save_reliance,
    save_shard,
    withdraw,
)
from lshdedup.index.store.meta import take_numbers, write_meta
from lshdedup.matching.corpus import BATCH_ROWS, Corpus, contents_of, take_rows
from lshdedup.matching.decisions import Outside
from lshdedup.matching.job import Job
from lshdedup.matching.rows import IN_INDEX, Decisions
from lshdedup.outputs.staging import Origin, names_in, origin_of
from lshdedup.regions.rules import Rules
from lshdedup.sources.inputs import Inputs

NO_TURN = -1
IDS_SHOWN = 10
MOVED = "lshdedup: %d pages have their twins in the earlier %s, which must have been moved, not deleted."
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


def check_other_indexes(job: Job, kept: ArrayLike) -> None:
    """An index that a run does not write to cannot learn of it, so the run must keep all that it counts in `--out`."""
    out = storage.resolve(storage.normalise(str(job.out)))
    origin = origin_of(out)
    for index in filter(None, (job.against, origin.index if origin else None)):
        store = Store(storage.native(index))
        if not store.file.is_file() or (job.index and store.path.resolve() == Path(job.index).resolve()):
            continue
        with store.read() as db:
            shard = find_writer(read_shards(db), out, origin.digest if origin else None)
            if shard and not np.isin(read_kept(db, [shard.turn], "turn")["content"].to_numpy(), kept).all():
                raise LshdedupError(
                    f"{job.out} holds pages that the index {index} counts as kept, and this run would delete some; "
                    "give another --out, or name that index in --index too."
                )


class _Earlier(NamedTuple):
    """A finished shard."""

    shard: Shard
    kept: pa.Table  # its rows of `store.kept`
    reliance: dict[str, NDArray[np.uint64]]  # who dropped pages for which of those contents


class _Past(NamedTuple):
    """The finished shards of one index that concern a run. The two may be the same."""

    own: _Earlier | None = None  # the run takes its turn, and sees the index as it did
    last: _Earlier | None = None  # it wrote the run's output folder, or the last one of that name
    replaced: Sequence[_Earlier] = ()  # those of the two whose kept pages give way to the run's


class ShardRun:
    """Make it once the pages are read, and before templates change them. Then call `settle` and `completion`."""

    def __init__(self, job: Job, inputs: Inputs, corpus: Corpus, rules: Rules) -> None:
        self._job, self._pages, self._contents = job, corpus.pages, contents_of(corpus.pages["sha256"])
        self._profiles = np.array(corpus.mains().profiles) if job.index else None
        self._shard = _describe(job, inputs, corpus.pages, rules)
        self._overwrites = self._shard.out is not None and bool(names_in(self._shard.out))
        self._added_twins = np.empty(0, np.int32)
        self._outside = Outside(np.zeros(len(corpus), np.bool_), NO_PARTNERS, np.empty(0, np.int64))
        self._void = np.empty(0, np.int64)  # the numbers of searched pages that nothing may be dropped for
        self._fed = self._searched = self._recall(job.index)
        if not searches_its_own_index(job):
            self._searched = self._recall(job.against)
        if job.against is not None:
            self._search(self._store(job.against), corpus)

    @property
    def origin(self) -> Origin:
        return Origin(self._shard.digest, storage.resolve(storage.normalise(str(self._job.index))))

    def settle(self, decide: Callable[..., Decisions]) -> Decisions:
        """The decisions, with the pages kept that later shards rely on. `decide` takes the argument `outside`."""
        decisions = decide(outside=self._outside)
        if (owed := self._owed(_kept(decisions))) is not None:
            pinned, matches = self._outside.pinned | owed, self._outside.matches
            matches = matches.filter(~pinned[matches["row"].to_numpy()])
            decisions = decide(outside=replace(self._outside, pinned=pinned, matches=matches))
        self._give_up(self._contents[_kept(decisions)])
        return decisions

    def completion(self, decisions: Decisions, holders: Sequence[int]) -> Callable[[], None]:
        """What records the run, once its output is whole. `holders` has the serial number of each page."""
        job, shard, (own, last, _) = self._job, self._shard, self._fed
        assert job.index is not None and self._profiles is not None
        store, kept, serials = self._store(job.index), _kept(decisions), np.array(holders, np.int32)
        rows = np.flatnonzero(kept)
        names, profiles = take_rows(self._pages.select(["id", "url", "source", "record"]), rows), self._profiles[rows]
        columns = {name: names[name] for name in names.column_names}
        if job.out is None:
            columns["path"] = lasting_paths(names)
        # An added page that stands for a copy of itself in this run must go on counting.
        judged = serials[(serials >= 0) & (kept | ~np.isin(serials, self._added_twins))]
        twins = self._outside.matches if searches_its_own_index(job) else NO_PARTNERS
        reasons = take_rows(decisions.to_arrow().select(["reason"]), twins["row"].to_numpy())["reason"]
        twins = twins.filter(pc.equal(reasons, IN_INDEX))
        if own:
            shard = shard._replace(out=shard.out or own.shard.out, seen=shard.seen or own.shard.seen)

        def record() -> None:
            with writing(store) as db:
                if not own and shard.seen and any(other.turn >= shard.seen.turns for other in read_shards(db)):
                    warn("lshdedup: another shard finished during this one, so both may have kept the same pages.")
                turn = own.shard.turn if own else take_numbers(db, "turn")
                before = read_kept(db, [turn], "turn")
                repeats = own and (own.shard.digest, own.shard.rules) == (shard.digest, shard.rules)
                same_bytes = np.array_equal(before["content"], profiles["content"])
                if not (repeats and same_bytes and before["record"] == names["record"]):
                    withdraw(db, before["number"])
                    keep(db, turn, serials[rows], profiles, **columns)
                    write_meta(db, kept_threshold=job.threshold)
                if self._overwrites and last and last is not own:
                    withdraw(db, last.kept["number"])
                    save_reliance(db, last.shard.turn, NO_PARTNERS)
                mark_judged(db, judged)
                save_reliance(db, turn, twins)
                save_shard(db, shard._replace(turn=turn))

        return record

    def _owed(self, kept: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
        """The pages that other shards dropped theirs for, unless all of those are kept anyway."""
        replaced = [*self._fed.replaced, *self._searched.replaced]
        relied_on = [contents for earlier in replaced for contents in earlier.reliance.values()]
        if not relied_on:
            return None
        owed = np.isin(self._contents, np.concatenate(relied_on)) & self._pages["excluded_by"].is_null().to_numpy()
        lost = np.flatnonzero(owed & ~np.isin(self._contents, self._contents[kept]))
        owed &= kept
        owed[lost[np.unique(self._contents[lost], return_index=True)[1]]] = True
        return owed if len(lost) else None

    def _give_up(self, kept: NDArray[np.uint64]) -> None:
        """Before the output is replaced, stop counting the pages that are not among the contents `kept`."""
        job, last = self._job, self._fed.last
        if self._overwrites:
            check_other_indexes(job, kept)
        numbers = [self._void] if searches_its_own_index(job) and not self._overwrites else []
        for earlier in self._fed.replaced:
            lost = earlier.kept.filter(~np.isin(earlier.kept["content"], kept))
            self._check_reliance(earlier, lost, deletes=self._overwrites and earlier is last)
            numbers.append(lost["number"].to_numpy())
        if job.index and (last or any(map(len, numbers))):
            with writing(self._store(job.index)) as db:
                withdraw(db, np.concatenate(numbers or [np.empty(0, np.int32)]))
                if last and not self._overwrites:  # or a run that is stopped would leave its output under that name
                    save_shard(db, last.shard._replace(out=None))
        if last and self._overwrites and last.shard.digest != self._shard.digest:
            warn("lshdedup: this run overwrites the shard that last wrote %s, and takes its place.", job.out)

    def _check_reliance(self, earlier: _Earlier, lost: pa.Table, deletes: bool) -> None:
        needs = {name: np.isin(lost["content"].to_numpy(), contents) for name, contents in earlier.reliance.items()}
        if not (names := ", ".join(name for name, needed in needs.items() if needed.any())):
            return
        ids = lost["id"].filter(np.any(list(needs.values()), axis=0))
        more = f" and {len(ids) - IDS_SHOWN:,} more" if len(ids) > IDS_SHOWN else ""
        pages = ", ".join(ids[:IDS_SHOWN].to_pylist()) + more
        if deletes:
            raise LshdedupError(
                f"Overwriting {self._job.out} would delete {pages}, whose twins were dropped by {names}. Give another "
                f"--out; or first `lshdedup remove` those ids from {self._job.index}, and run what dropped them again."
            )
        warn("lshdedup: this shard no longer keeps %s, whose twins were dropped by %s; run that again.", pages, names)

    def _search(self, store: Store, corpus: Corpus) -> None:
        job, feeds, (own, last, _) = self._job, searches_its_own_index(self._job), self._searched
        job.progress("Searching the index", 0, None)
        index = Against(store, corpus, replace(job, prefer=(), keep="first" if feeds else job.keep))  # earlier ones win
        horizon = index.now if own is None else own.shard.seen or index.now._replace(turns=own.shard.turn)
        self._outside = index.search(horizon)
        twins = self._outside.matches
        if last and last is not own:
            in_last = twins.filter(np.isin(twins["number"], last.kept["number"]))
            in_last = in_last.filter(pc.is_in(in_last["id"], last.kept["id"]))  # added pages have numbers of their own
            self._void = (in_last if self._overwrites else self._themselves(in_last, last.shard))["number"].to_numpy()
            self._outside = replace(self._outside, matches=twins.filter(~np.isin(twins["number"], self._void)))
            if moved := len(in_last) - len(self._void):
                warn(MOVED, moved, job.out)
        if feeds:
            self._shard, self._added_twins = self._shard._replace(seen=horizon), index.added_twins

    def _themselves(self, twins: pa.Table, last: Shard) -> pa.Table:
        """The twins that are the very page that matches them. Their output is gone, and may have been deleted.

        An id such as `dump.jsonl:7` is only a place, which tells a page for as long as the file is unchanged.
        """
        pages = take_rows(self._pages.select(["id", "record"]), twins["row"].to_numpy())
        if (last.file, last.modified) == (self._shard.file, self._shard.modified) != (None, None):
            return twins.filter(pc.equal(twins["record"], pages["record"]))
        places = pc.binary_join_element_wise(twins["source"], twins["record"].cast(pa.string()), ":")
        return twins.filter(pc.and_(pc.equal(twins["id"], pages["id"]), pc.not_equal(twins["id"], places)))

    def _recall(self, index: str | None) -> _Past:
        if index is None:
            return _Past()
        run = self._shard
        origin = origin_of(str(run.out)) if self._overwrites else None
        with self._store(index).read() as db:
            last = find_writer(shards := read_shards(db), run.out, origin.digest if origin else None)
            overwritten = last if self._overwrites else None
            own = _repeated([shard for shard in shards if shard.digest == run.digest], run) or overwritten
            earlier: dict[Shard | None, _Earlier] = {
                each: _Earlier(each, read_kept(db, [each.turn], "turn"), find_reliance(db, each.turn))
                for each in filter(None, (own, last))
            }
        replaced = [earlier[each] for each in earlier if each in (own, overwritten)]
        return _Past(earlier.get(own), earlier.get(last), replaced)

    def _store(self, path: str) -> Store:
        return Store(path, workers=self._job.workers, memory=self._job.memory)


def _describe(job: Job, inputs: Inputs, pages: pa.Table, rules: Rules) -> Shard:
    digest = hashlib.sha256()
    for start in range(0, len(pages), BATCH_ROWS):
        some = pages.slice(start, BATCH_ROWS)
        digest.update("\0".join(names_in_source(some)).encode() + contents_of(some["sha256"]).tobytes())
    names = hashlib.sha256(repr(inputs.paths).encode()).digest()
    read_by = hashlib.sha256(f"{rules.to_json()} {rules.version('')}".encode()).digest()
    out = None if job.out is None else storage.resolve(storage.normalise(job.out))
    files = ((lasting_path(each.file), each.modified) for each in inputs.sources if each.size is not None)
    return Shard(NO_TURN, digest.digest(), names, read_by, out, *next(files, (None, None)))


def _repeated(alike: list[Shard], run: Shard) -> Shard | None:
    """The shard with the very same pages, unless the run reads a copy of it, which is then a shard of its own."""
    same_output = [shard for shard in alike if run.out and shard.out == run.out]
    same_input = [shard for shard in alike if shard.file == run.file or shard.names == run.names]
    return next(iter(same_output or same_input or filter(_is_gone, alike)), None)


def _is_gone(shard: Shard) -> bool:
    """Whether its file no longer lies where and as it did, so that the run's cannot be a copy beside it."""
    if shard.file is None or storage.is_remote(shard.file):
        return shard.file is None
    try:
        return os.stat(storage.native(shard.file)).st_mtime_ns != shard.modified
    except OSError:
        return True


def _kept(decisions: Decisions) -> NDArray[np.bool_]:
    """The pages that later ones may be dropped for."""
    return np.array(pc.is_in(decisions.to_arrow()["status"], pa.array(["unique", "canonical"])), np.bool_)
