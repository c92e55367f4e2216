"""The driver runs the stages. It learns where files lie and how many pages they hold, and at the end the rows."""

import hashlib
import logging
import posixpath
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from lshdedup import storage
from lshdedup.distributed import channels, shards
from lshdedup.distributed.channels import STORED, Channel
from lshdedup.distributed.cluster import Cluster
from lshdedup.distributed.exchange import Inbox, Post, Receipt
from lshdedup.distributed.stages import MATCHING, NAMING, REVISING, TEMPLATES, Stage
from lshdedup.distributed.tasks import MARKER, Run, edition, perform
from lshdedup.errors import LshdedupError
from lshdedup.matching.job import Job
from lshdedup.matching.rows import Decisions, with_notes
from lshdedup.outputs.carrying import joined
from lshdedup.outputs.folder import Output
from lshdedup.outputs.staging import writing
from lshdedup.progress import silent
from lshdedup.scratch import Scratch
from lshdedup.sources import Inputs

MEMORY_FOR_A_PAGE = 4096  # in the task that sends or sorts its band keys

Calls = Iterable[tuple[Any, ...]]  # arguments of `perform`

log = logging.getLogger(__package__)


def run_stages(job: Job, inputs: Inputs, output: Output | None, scratch: str, cluster: Cluster) -> Decisions:
    """If this fails or is killed, the shards that were read stay in `scratch` for the same job to find."""
    sent = replace(job, inputs=(), progress=silent)
    folder = storage.join(storage.absolute(scratch), f"lshdedup-{_name_of(sent, inputs)}")
    with writing(scratch), storage.open_write(storage.join(folder, MARKER)):
        pass
    if job.exclude is not None:
        sent = replace(sent, exclude=replace(job.exclude, path=(shared := storage.join(folder, "excluded"))))
        with writing(scratch), open(job.exclude.path, "rb") as runs, storage.publish(shared) as copy:
            shutil.copyfileobj(runs, copy)
    archives = tuple(source for source in inputs.sources if source.format == "archive")
    driver = _Driver(job, inputs, cluster, Run(sent, folder, archives))
    driver.read()
    decisions = with_notes(driver.match(), empty_files=inputs.empty_files)
    if output:
        driver.write(output, decisions)
    with suppress(OSError, LshdedupError):  # the result stands all the same
        storage.remove(folder)
    return decisions


def _name_of(job: Job, inputs: Inputs) -> str:
    """The same for the same command on the same files, whatever cluster runs it."""
    options = replace(job, workers=0, memory=0, overwrite=False, scratch=None, decisions=None)
    settings = {name: value for name, value in vars(options).items() if name != "progress"}
    digest = hashlib.sha256(repr((edition(), settings, list(map(storage.absolute, inputs.paths)))).encode())
    for source in inputs.sources:
        digest.update(repr(source).encode())
    return digest.hexdigest()[:16]


class _Driver:
    def __init__(self, job: Job, inputs: Inputs, cluster: Cluster, run: Run) -> None:
        self._job, self._sources, self._cluster, self._run = job, inputs.sources, cluster, run
        self._shards = shards.cut(inputs.sources)
        self._sizes = [sum(source.size or 0 for source in inputs.sources[shard]) for shard in self._shards]
        self._post, self._originals = Post(), inputs.originals
        self._counts: Counter[str] = Counter()

    def read(self) -> None:
        folder, alone = self._run.folder, len(self._sources) == 1
        receipts = shards.finished_shards(folder)
        left = [number for number in range(len(self._shards)) if number not in receipts]
        left.sort(key=lambda number: -self._sizes[number])
        calls: Calls = ((shards.read_shard, f"read/{n}", n, {}, self._sources[self._shards[n]], alone) for n in left)
        done, total = sum(self._sizes[number] for number in receipts), sum(self._sizes)
        self._job.progress("Reading", done, total)
        for place, receipt in self._map("read", calls):
            receipts[left[place]] = receipt
            with writing(folder):
                shards.save_receipt(folder, left[place], receipt)
            self._job.progress("Reading", done := done + self._sizes[left[place]], total)
        self._make_parts([receipts[number] for number in range(len(self._shards))])

    def match(self) -> Decisions:
        counts = self._counts
        naming = counts["naming"] > 0 and self._job.keep != "first"
        framing = counts["html"] > 1 and not self._job.page_only
        needed = [*(NAMING if naming else ()), *(TEMPLATES if framing else ()), *MATCHING]
        needed += [REVISING] if self._job.main_text and counts["html"] else []
        for done, stage in enumerate(needed):
            for percent in self._run_stage(stage):
                self._job.progress("Matching", done * 100 + percent, len(needed) * 100)
        table = self._table(channels.ROWS)
        with Scratch() as scratch:
            partners = scratch.array(len(table), np.int64)
        np.concatenate([np.empty(0, np.int64), *table["partner"].chunks], out=partners)
        notes = {name: counts[name] for name in ("partial", "skipped", "bytes")}
        return Decisions(table.drop_columns("partner"), partners, **notes)

    def write(self, output: Output, decisions: Decisions) -> None:
        done, total, staging = 0, sum(self._sizes), output.staging
        self._job.progress("Writing", done, total)
        calls: Calls
        if self._job.main_text:
            count = max(1, len(self._shards))  # no pages still make a table
            mails = self._post.mail(count, channels.TEXTS, channels.REVISIONS)
            sizes, starts = decisions.to_arrow()["cluster_size"], self._run.shard_starts
            # A slice would be pickled with the whole column, so each shard gets a copy of its own.
            kept = (sizes.take(np.arange(*span)) for span in pairwise([*starts, starts[-1]]))
            schemas = self._table(channels.CARRIED)["schema"]
            carried = joined(pa.ipc.read_schema(each.as_buffer()) for each in schemas)
            write = shards.write_shard_texts
            calls = ((write, "write", n, mail, staging, next(kept), carried) for n, mail in enumerate(mails))
        else:
            self._originals.revisits = self._counts["revisits"]  # if there are any, the output looks for their captures
            rewrites = {each.source.path: each for each in output.tasks(decisions)}
            shares = (filter(None, (rewrites.get(each.path) for each in self._sources[s])) for s in self._shards)
            calls = ((shards.write_shard, "write", n, {}, staging, list(share)) for n, share in enumerate(shares))
        for place, _ in self._map("write", calls):
            self._job.progress("Writing", done := done + sum(self._sizes[place : place + 1]), total)
        self._sweep(staging)
        output.publish(decisions)

    def _make_parts(self, receipts: Sequence[Receipt]) -> None:
        starts = np.cumsum([0, *(receipt.counts["pages"] for receipt in receipts)])
        pages, task_pages = int(starts[-1]), self._job.memory // MEMORY_FOR_A_PAGE
        ranges = max(1, -(-pages // task_pages), min(self._cluster.cores, len(receipts)))
        _, firsts, parts = np.unique(starts[:-1] * ranges // (pages + 1), return_index=True, return_inverse=True)
        self._run = replace(self._run, starts=np.append(starts[firsts], pages), shard_starts=starts)
        self._run = replace(self._run, ranges=ranges, task_pages=task_pages)
        for shard, receipt in enumerate(receipts):
            sections = {
                name: spans + np.array([shard if name == channels.TEXTS.name else parts[shard], 0, 0])
                for name, spans in receipt.sections.items()
            }
            self._post.add(replace(receipt, sections=sections))
            self._counts.update(receipt.counts)

    def _run_stage(self, stage: Stage) -> Iterator[int]:
        """Yields the percentage of its tasks that are done."""
        count = {"part": len(self._run.starts) - 1, "range": self._run.ranges, "run": 1}[stage.by]
        mails = self._post.mail(count, *stage.received)
        calls = ((stage.function, f"match/{n}", n, mail) for n, mail in enumerate(mails))
        receipts: dict[int, Receipt] = {}
        for place, receipt in self._map(stage.name, calls):
            receipts[place] = receipt
            yield len(receipts) * 100 // count
        sent = {name for receipt in receipts.values() for name in receipt.sections}
        for channel in stage.received:
            if channel not in STORED or channel.name in sent:  # a stored channel lasts until a stage writes it anew
                self._post.forget(channel)
        for place in range(count):  # in order, so that pages arrive in the order of their numbers
            self._counts.update(receipts[place].counts)
            self._post.add(receipts.pop(place))

    def _map(self, name: str, calls: Calls) -> Iterator[tuple[int, Receipt]]:
        moved: dict[str, Any] = {"stage": name, "tasks": 0, "read": 0, "written": 0, "most": 0}
        for place, receipt in self._cluster.map(perform, self._run, calls):
            moved["tasks"] += 1
            moved["read"] += receipt.read
            moved["written"] += receipt.written
            moved["most"] = max(moved["most"], receipt.read)
            yield place, receipt
        log.info("%(stage)s: %(tasks)d tasks read %(read)d bytes, one of them %(most)d, and wrote %(written)d", moved)

    def _table(self, channel: Channel) -> pa.Table:
        return Inbox(self._run.folder, next(self._post.mail(1, channel))).table(channel)

    def _sweep(self, staging: str) -> None:
        """Delete the drafts of tasks that were killed while they wrote."""
        own = {posixpath.basename(source.path) for source in self._sources}
        for entry in storage.walk(staging):
            name = posixpath.basename(entry.path)
            if name.startswith(".lshdedup-") and name.endswith(".partial") and name not in own:
                storage.remove(entry.path)
