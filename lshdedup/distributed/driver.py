"""The driver runs the stages. It learns where files lie and how many pages they hold, and at the end the rows."""

import hashlib
import inspect
import logging
import posixpath
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from lshdedup import storage
from lshdedup.distributed import shards, stages, tasks
from lshdedup.distributed.cluster import Cluster
from lshdedup.distributed.tasks import MARKER, NOBODY, Receipt, Run, Section, Stage, edition, perform, receive
from lshdedup.errors import LshdedupError
from lshdedup.matching.job import Job
from lshdedup.matching.rows import Decisions
from lshdedup.outputs.folder import Output
from lshdedup.outputs.staging import writing
from lshdedup.outputs.texts import joined
from lshdedup.progress import silent
from lshdedup.scratch import Scratch
from lshdedup.sources.inputs import Inputs

# The stages in order. One that takes `pages` has a task for each part, and the others have one for each range.
NAMING = [stages.send_addresses, stages.find_named, stages.mark_named]
FRAMING = [stages.send_frame_keys, stages.count_support]
TEMPLATES = [stages.offer_samples, stages.learn_templates, stages.take_out_templates]
COPIES = [stages.offer_originals, stages.choose_originals]
BUCKETS = [stages.send_band_keys, stages.find_band_buckets]
LINKS = [tasks.serve_signatures, stages.link_buckets, tasks.serve_evidence, stages.link_slices]
DECISIONS = [stages.assign_components, tasks.serve_copies, stages.decide_components, stages.make_rows]

log = logging.getLogger(__package__)


def dedup_on_ray(job: Job, address: str) -> Decisions:
    for option, value in (("--index", job.index), ("--against", job.against), ("--report", job.report)):
        if value is not None:
            raise LshdedupError(f"{option} works on one machine only; leave out either it or --ray.")
    if job.scratch is None and address != "local":
        raise LshdedupError("A cluster needs --scratch: a folder that every node sees, or an s3:// URL.")
    if find_spec("ray") is None:
        raise LshdedupError("--ray needs Ray; install it with pip install 'lshdedup[ray]'.")
    inputs = Inputs(job.inputs, job.options)
    if any(source.size is None for source in inputs.sources):
        raise LshdedupError(
            "--ray cannot read standard input, pipes, frames or Page objects; save them to files first."
        )
    with ExitStack() as stack:
        scratch = storage.normalise(stack.enter_context(Scratch()).path if job.scratch is None else job.scratch)
        _check_scratch(scratch, job, inputs)
        output = None if job.out is None else stack.enter_context(closing(Output(job, inputs)))
        if output and output.origin:
            from lshdedup.index.clusters.shards import check_other_indexes

            check_other_indexes(job, kept=[])
        job.progress("Starting Ray" if address == "local" else "Joining the cluster", 0, None)
        driver = Driver(job, inputs, Cluster(address, job.workers, stack), scratch)
        driver.read()
        decisions = driver.match()
        if output:
            driver.write(output, decisions)
        storage.discard(driver.folder)
        return decisions


def _check_scratch(scratch: str, job: Job, inputs: Inputs) -> None:
    real = storage.resolve(scratch)
    root = storage.S3 + real.removeprefix(storage.S3).partition("/")[0] if storage.is_remote(real) else real
    if (entry := storage.describe(root)) is None or entry.kind != "folder":
        what = f"The bucket {root}" if storage.is_remote(real) else f"The scratch folder {scratch}"
        raise LshdedupError(f"{what} does not exist; make it first.")
    # A run that resumes would read its own files as input, and publishing would delete them.
    for path in [*inputs.paths, *filter(None, [job.out])] if job.scratch is not None else ():
        if storage.contains(storage.resolve(storage.normalise(path)), real):
            raise LshdedupError(f"The scratch folder {scratch} lies in {path}; give --scratch a folder outside it.")


class Driver:
    """If a run fails or is killed, the shards that were read stay in `folder` for the same job to find."""

    def __init__(self, job: Job, inputs: Inputs, cluster: Cluster, scratch: str) -> None:
        self._progress, self._inputs, self._cluster = job.progress, inputs, cluster
        job = replace(job, inputs=(), progress=silent)
        self.folder = storage.join(storage.absolute(scratch), f"lshdedup-{_name_of(job, inputs)}")
        with writing(scratch):
            with storage.open_write(storage.join(self.folder, MARKER)):
                pass
            if job.exclude is not None:
                shared = storage.join(self.folder, "excluded")
                with open(job.exclude.path, "rb") as runs, storage.publish(shared) as copy:
                    shutil.copyfileobj(runs, copy)
                job = replace(job, exclude=replace(job.exclude, path=shared))
        self._run = Run(job, self.folder, tuple(source for source in inputs.sources if source.format == "archive"))
        self._shards = shards.cut(inputs.sources)
        self._post: dict[str, dict[int, list[Section]]] = defaultdict(lambda: defaultdict(list))  # by channel, receiver
        self._counts: Counter[str] = Counter()

    def read(self) -> None:
        run, count, alone = self._run, len(self._shards), len(self._inputs.sources) == 1
        receipts = _finished_shards(self.folder)
        left = [number for number in range(count) if number not in receipts]
        left.sort(key=lambda number: -sum(source.size or 0 for source in self._shards[number]))
        self._progress("Reading", len(receipts), count)
        for number, receipt in self._map(
            shards.read_shard, left, lambda n: {"sources": self._shards[n], "alone": alone}
        ):
            receipts[number] = receipt
            with writing(self.folder), storage.open_write(storage.join(self.folder, f"finished/{number}")) as file:
                file.write(orjson.dumps(receipt, default=list))
            self._progress("Reading", len(receipts), count)

        starts = np.cumsum([0, *(receipts[number].counts["pages"] for number in range(count))])
        run.ranges = max(-(-int(starts[-1]) // run.task_pages), min(self._cluster.cores, count))
        shares = starts[:-1] * run.ranges // (starts[-1] + 1)
        _, firsts, parts = np.unique(shares, return_index=True, return_inverse=True)
        run.starts, run.shard_starts = starts[[*firsts, -1]].tolist(), starts.tolist()
        for number, part in enumerate(parts.tolist()):
            self._file(receipts[number], stored_for=part)

    def match(self) -> Decisions:
        job, counts = self._run.job, self._counts
        order: list[Any] = [*NAMING] if counts["naming"] and job.keep != "first" else []
        order += [*FRAMING, *TEMPLATES] if counts["html"] > 1 and not job.page_only else []
        order += [*COPIES, *BUCKETS, *LINKS, *DECISIONS, *([shards.send_revisions] if job.main_text else [])]
        for done, stage in enumerate(order):
            count = len(self._run.starts) - 1 if "pages" in _channels_of(stage) else self._run.ranges
            count, receipts = 1 if stage is stages.assign_components else count, {}
            for number, receipt in self._map(stage, range(count)):
                receipts[number] = receipt
                self._progress("Matching", done * 100 + len(receipts) * 100 // count, len(order) * 100)
            written = {section.channel for receipt in receipts.values() for section in receipt.sections}
            for channel in _channels_of(stage):
                if channel not in tasks.STORED or channel in written:
                    del self._post[channel]
            for number in range(count):  # in order, so that pages arrive in the order of their numbers
                self._file(receipts[number], stored_for=number)
        rows = receive(self.folder, self._mail("rows", 0))
        with Scratch() as scratch:
            partners = scratch.array(len(rows), np.int64)
        np.concatenate([np.empty(0, np.int64), *rows["partner"].chunks], out=partners)
        notes = {name: counts[name] for name in ("partial", "skipped", "bytes")}
        return Decisions(rows.drop_columns("partner"), partners, **notes, **job.notes(self._inputs))

    def write(self, output: Output, decisions: Decisions) -> None:
        def texts_of(shard: int) -> dict[str, Any]:
            span = np.arange(*self._run.shard_starts[shard : shard + 2])  # a slice would be pickled with its column
            sizes = decisions.to_arrow()["cluster_size"].take(span)
            return {"staging": output.staging, "sizes": sizes, "carried": carried}

        def files_of(shard: int) -> dict[str, Any]:
            own = [rewrites[source.path] for source in self._shards[shard] if source.path in rewrites]
            return {"staging": output.staging, "rewrites": own}

        self._progress("Writing", 0, count := len(self._shards))
        if self._run.job.main_text:
            schemas = receive(self.folder, self._mail("carried", 0))["schema"]
            carried = joined(pa.ipc.read_schema(each.as_buffer()) for each in schemas)
            written = self._map(shards.write_shard_texts, range(count), texts_of)
        else:
            self._inputs.originals.revisits = self._counts["revisits"]  # if any, the output looks for their captures
            rewrites = {each.source.path: each for each in output.tasks(decisions)}
            written = self._map(shards.write_shard, range(count), files_of)
        for done, _ in enumerate(written, 1):
            self._progress("Writing", done, count)
        own = {posixpath.basename(source.path) for source in self._inputs.sources}
        for entry in storage.walk(output.staging):
            name = posixpath.basename(entry.path)
            if name.startswith(".lshdedup-") and name.endswith(".partial") and name not in own:
                storage.remove(entry.path)  # the draft of a task that was killed while it wrote
        output.publish(decisions)

    def _map(
        self, stage: Stage, numbers: Sequence[int], arguments: Callable[[int], dict[str, Any]] = lambda _: {}
    ) -> Iterator[tuple[int, Receipt]]:
        """Run these tasks of a stage, and yield the number and the receipt of each as it finishes."""
        mails = [[self._mail(channel, number) for channel in _channels_of(stage)] for number in numbers]
        read = [sum(section.length for sections in mail for section in sections) for mail in mails]
        moved = {"tasks": len(numbers), "read": sum(read), "most": max(read, default=0), "written": 0}
        calls = ((stage, number, mail, arguments(number)) for number, mail in zip(numbers, mails, strict=True))
        for place, receipt in self._cluster.map(perform, self._run, calls):
            moved["written"] += sum(section.length for section in receipt.sections)
            yield numbers[place], receipt
        told = "%(stage)s: %(tasks)d tasks read %(read)d bytes, one of them %(most)d, and wrote %(written)d"
        log.info(told, {"stage": stage.__name__, **moved})

    def _file(self, receipt: Receipt, stored_for: int) -> None:
        self._counts.update(receipt.counts)
        for each in receipt.sections:
            to = stored_for if each.channel in tasks.STORED and each.to != NOBODY else each.to
            self._post[each.channel][to].append(each)

    def _mail(self, channel: str, to: int) -> list[Section]:
        return self._post[channel].get(to) or self._post[channel][NOBODY][:1]


def _channels_of(stage: Stage) -> list[str]:
    return inspect.getfullargspec(stage).args[1:]


def _name_of(job: Job, inputs: Inputs) -> str:
    """The same for the same command on the same files, whatever cluster runs it."""
    options = replace(job, workers=0, memory=0, overwrite=False, scratch=None, decisions=None)
    settings = {name: value for name, value in vars(options).items() if name != "progress"}
    digest = hashlib.sha256(repr((edition(), settings, list(map(storage.absolute, inputs.paths)))).encode())
    for source in inputs.sources:
        digest.update(repr(source).encode())
    return digest.hexdigest()[:16]


def _finished_shards(folder: str) -> dict[int, Receipt]:
    """What earlier runs of this job left, where it is whole."""
    sizes, receipts = {entry.path.removeprefix(f"{folder}/"): entry.size for entry in storage.walk(folder)}, {}
    for name in (name for name in sizes if name.startswith("finished/")):
        with suppress(orjson.JSONDecodeError), storage.open_read(storage.join(folder, name)) as file:  # if cut off
            listed, counts = orjson.loads(file.read())
            sections = [Section(*each) for each in listed]
            if sizes.get(sections[0].file) == sum(section.length for section in sections):
                receipts[int(name.removeprefix("finished/"))] = Receipt(sections, Counter(counts))
    return receipts
