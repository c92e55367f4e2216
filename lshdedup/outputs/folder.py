"""The folder that `dedup --out` writes. Only the names of files decide where each goes, never an id or a URL."""

import posixpath
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.errors import LshdedupError
from lshdedup.matching.corpus import Corpus
from lshdedup.matching.job import Job
from lshdedup.matching.rows import is_dropped
from lshdedup.outputs.rewriting import Rewrite, rewrite
from lshdedup.outputs.staging import DECISIONS, MARK, ORIGIN, TEXTS, Staging, is_decisions, origin_of, writing
from lshdedup.outputs.tables import write_decisions
from lshdedup.outputs.texts import SPOOL_SCHEMA, joined, revisions, schemas_in, text_batch, write_texts
from lshdedup.results import Rows
from lshdedup.settings import format_size
from lshdedup.sketches.batch import Sketches
from lshdedup.sources.formats import IN_MEMORY
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import STDIN, Place, Source

ROWS = 2**16
SHARE_FILES = 256  # small files go to a thread together
SHARE_BYTES = 8 * 2**20
SPARED = "written all the same, since a revisit record that is kept refers to it"


class Output:
    """Checks the destination before the run, and leaves it as it was unless `write` or `publish` succeeds.

    `write` does all the work here. A cluster takes `tasks`, runs `rewrite` on each (or `write_texts` into
    `staging`), and then calls `publish`. The rows go to the job's file of decisions, or else into the folder.
    """

    def __init__(self, job: Job, inputs: Inputs, scratch: Path | None = None) -> None:
        assert job.out is not None
        self._job, self._name, self._inputs, self._scratch = job, storage.normalise(job.out), inputs, scratch
        if self._name == "-":
            raise LshdedupError("--out needs a folder; for rows on standard output, use --json.")
        _check_apart(self._name, job, inputs)
        self._layout = [] if job.main_text else _lay_out(inputs.sources)
        _check_sizes(self._name, [source for source, _ in self._layout])
        self._spared: set[Place] = set()
        self._carried = pa.schema([])
        self._texts: Any = None
        self.origin = origin_of(self._name) if job.overwrite else None  # stays, unless the run is a shard itself
        self._staging = Staging(self._name, job.overwrite)
        self.staging, self.close = self._staging.path, self._staging.close

    def add_texts(self, sketches: Sketches) -> None:
        """Hold a batch's main texts on disk until it is known which are kept. Batches come in the run's order."""
        batch = text_batch(sketches)
        self._carried = joined([self._carried, *schemas_in(batch["cells"])])
        with writing(str(self._scratch)):
            if self._texts is None:
                spool = tempfile.TemporaryFile(buffering=0, dir=self._scratch)  # noqa: SIM115
                self._spool = self._staging.enter_context(spool)
                options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
                self._texts = pa.ipc.new_stream(self._spool, SPOOL_SCHEMA, options=options)
            self._texts.write_batch(batch)

    def write(self, decisions: Rows[Any], corpus: Corpus) -> None:
        with writing(self._name):
            if self._job.main_text:
                self._job.progress("Writing", 0, None)
                sizes, destination = decisions.to_arrow()["cluster_size"], storage.join(self.staging, TEXTS)
                carried = self._carried.with_metadata(self._notes() if self._job.decisions else {})
                write_texts(self._held_texts(), sizes, revisions(corpus), carried, self._job.markdown, destination)
            else:
                self._run(self.tasks(decisions))
        self.publish(decisions)

    def tasks(self, decisions: Rows[Any]) -> list[Rewrite]:
        """What there is to write of each source."""
        _check_sizes(self._name, [source for source, _ in self._layout if source.spool])
        dropped: dict[str, bytearray] = defaultdict(bytearray)
        for batch in decisions.to_arrow().select(["status", "source", "record"]).to_batches(ROWS):
            rows = batch.filter(is_dropped(batch["status"]))
            for path, number in zip(rows["source"].to_pylist(), rows["record"].to_pylist(), strict=True):
                dropped[path] += bytes(max(0, number + 1 - len(dropped[path])))
                dropped[path][number] = 1
        self._spare_originals(dropped)
        return [
            Rewrite(source, bytes(dropped.pop(source.path, b"")), storage.join(self.staging, name))
            for source, name in self._layout
        ]

    def publish(self, decisions: Rows[Any]) -> None:
        table = decisions.to_arrow()
        if self._spared:
            table = pa.Table.from_batches(map(self._note_spared, table.to_batches(ROWS)))
        with writing(self._name):
            if self._job.decisions is None:
                write_decisions(table.replace_schema_metadata(self._notes()), storage.join(self.staging, DECISIONS))
            elif not self._job.main_text:  # files of main text bear a mark of their own
                mark = f"{MARK}/{self.origin.note()}/{ORIGIN}" if self.origin else MARK
                with storage.open_write(storage.join(self.staging, mark)):
                    pass
            self._staging.publish()
        if self._job.decisions is not None:
            write_decisions(table, self._job.decisions)

    def _notes(self) -> dict[str, str]:
        return {ORIGIN: self.origin.note()} if self.origin else {}

    def _held_texts(self) -> Iterator[pa.RecordBatch]:
        if self._texts is not None:
            self._texts.close()
            self._spool.seek(0)
            yield from pa.ipc.open_stream(self._spool)

    def _spare_originals(self, dropped: dict[str, bytearray]) -> None:
        """A revisit holds no bytes of its own, so whatever a kept one refers to has to stay."""

        def is_gone(path: str, number: int) -> bool:
            return any(dropped[path][number : number + 1])

        spared, originals = -1, self._inputs.originals
        while dropped and originals.revisits and spared < len(self._spared):  # a spared record may be a revisit too
            spared = len(self._spared)
            for revisit, (path, number) in originals.references():
                if is_gone(path, number) and not is_gone(*revisit):
                    self._spared.add((path, number))
                    dropped[path][number] = 0

    def _note_spared(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        rows = zip(*(batch[name].to_pylist() for name in ("source", "record", "reason")), strict=True)
        reasons = [SPARED if (path, number) in self._spared else reason for path, number, reason in rows]
        return batch.set_column(batch.schema.get_field_index("reason"), "reason", pa.array(reasons, pa.string()))

    def _run(self, tasks: list[Rewrite]) -> None:
        """Threads suffice: copying and compressing release the interpreter's lock."""
        stop = threading.Event()

        def check() -> None:
            if stop.is_set():
                raise CancelledError

        def run(share: list[Rewrite]) -> int:
            for task in share:
                rewrite(task, self._inputs.options, check)
            return sum(map(_size_of, share))

        done, total = 0, sum(map(_size_of, tasks))
        self._job.progress("Writing", done, total)
        with ThreadPoolExecutor(self._job.workers) as pool:
            try:
                for size in pool.map(run, batched(tasks, _size_of, SHARE_BYTES, SHARE_FILES)):
                    self._job.progress("Writing", done := done + size, total)
            finally:
                stop.set()


def _size_of(task: Rewrite) -> int:
    return task.source.size or 0


def _check_apart(out: str, job: Job, inputs: Inputs) -> None:
    """The output is replaced as a whole, and is a copy of inputs that must not change meanwhile."""

    def holds(folder: str, path: str) -> bool:
        return storage.contains(storage.resolve(folder), storage.resolve(path))

    paths = [path for path in inputs.paths if path != STDIN]
    for path in paths:
        if holds(path, out) or holds(out, path):
            raise LshdedupError(f"The output {out} overlaps the input {path}; give --out a folder outside it.")
    for source in inputs.sources:
        if source.link and holds(out, source.file):
            raise LshdedupError(f"The input {source.path} is a link into {out}; give --out another folder.")
    for option in ("decisions", "index", "against", "scratch"):
        copied = paths if option in ("decisions", "index") and not job.main_text else []
        for what, folder in [("output", out), *(("input", path) for path in copied)]:
            if (place := getattr(job, option)) is not None and holds(folder, storage.normalise(place)):
                kind = "file" if option == "decisions" else "folder"
                raise LshdedupError(f"{place} lies in the {what} {folder}; give --{option} a {kind} outside it.")


def _check_sizes(out: str, sources: list[Source]) -> None:
    """Refuse now what would fail only at the end of its upload. A pipe's size is known once it has been read."""
    for source in sources if storage.is_remote(out) else ():
        spooled = source.spool and storage.describe(source.spool)
        if (spooled.size if spooled else source.size or 0) > storage.LARGEST_OBJECT:
            raise LshdedupError(
                f"{source.path or 'The table'} is over {format_size(storage.LARGEST_OBJECT)}, the most that lshdedup "
                "can write to a bucket as one file; split it, or give --out a local folder."
            )


def _lay_out(sources: list[Source]) -> list[tuple[Source, str]]:
    """Each source that can be copied, with its path below the deepest folder that holds all the inputs."""
    files = [source for source in sources if source.size is not None and source.format not in ("special", "unreadable")]
    roots = {root: "/" + storage.absolute(root).removeprefix(storage.S3).lstrip("/") for root in map(_root, files)}
    common = posixpath.commonpath(list(roots.values())) if roots else ""
    above = {root: posixpath.relpath(path, common) for root, path in roots.items()}
    placed = [(source, storage.join(above[_root(source)], source.below)) for source in files]
    placed += [(source, _stream_name(source)) for source in sources if source.size is None]
    placed = [(source, name) for source, name in placed if name.partition("/")[0] != MARK]  # of an earlier result
    placed = [(source, name) for source, name in placed if not (name == DECISIONS and is_decisions(source.path))]
    taken = {DECISIONS}
    for source, name in placed:
        if name in taken or name.startswith(f"{DECISIONS}/"):
            raise LshdedupError(f"{source.path or 'The pages'} and another file would both be {name}; rename one.")
        if not {"", ".", ".."}.isdisjoint(name.split("/")):  # an object's key may be anything
            raise LshdedupError(f"{source.path} has no safe place in the output; rename it.")
        taken.add(name)
    return placed


def _root(source: Source) -> str:
    return source.folder or posixpath.dirname(source.path) or "."


def _stream_name(source: Source) -> str:
    if source.format in IN_MEMORY:
        return "pages.jsonl" if source.format == "pages" else "pages.parquet"
    name = "stdin" if source.path == STDIN else source.below
    return name if "." in name else f"{name}.jsonl"
