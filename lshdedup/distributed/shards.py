"""Reading and writing by shard. A shard is some whole files that follow each other."""

import math
import os
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from lshdedup import storage
from lshdedup.distributed.tasks import Task, gather, store, whole
from lshdedup.errors import LshdedupError
from lshdedup.matching.corpus import Part
from lshdedup.outputs.rewriting import Rewrite, rewrite
from lshdedup.outputs.texts import SPOOL_SCHEMA, joined, revisions, schemas_in, text_batch, write_texts
from lshdedup.settings import Limits
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import Source

# Shards grow in size and in number alike: 32 of 32 MB for a gigabyte, and 1,024 of 1 GB for a terabyte.
SMALLEST_SHARD = 2**20
FILE_BYTES = 4096  # what opening a file is worth


def cut(sources: Sequence[Source]) -> list[Sequence[Source]]:
    """One shard or more. They depend on the files alone, so a run can resume on another cluster."""
    ends, starts = np.cumsum([0, *(FILE_BYTES + (source.size or 0) for source in sources)]), [0]
    while starts[-1] < max(1, len(sources)):
        limit = ends[starts[-1]] + math.isqrt(int(ends[-1]) * SMALLEST_SHARD)
        starts.append(max(starts[-1] + 1, int(np.searchsorted(ends, limit, "right")) - 1))
    return [sources[start:stop] for start, stop in pairwise(starts)]


def read_shard(task: Task, *, sources: Sequence[Source], alone: bool) -> None:
    """`alone` says that the run has no other source."""
    job, counts, carried = task.job, task.counts, pa.schema([])
    _check_seen(sources)
    originals = _originals(task.run.folder, task.run.archives, job.options.limits)
    originals.revisits = 0
    inputs = Inputs.share(list(sources), job.options, originals, alone)
    store(task, Part.none())
    task.send("texts", SPOOL_SCHEMA.empty_table(), task.number)
    with closing(sketch_stream(inputs.pages(), job.plan(), workers=1)) as stream:
        for sketches in stream:
            store(task, part := Part.of_sketches(sketches))
            counts["pages"] += len(sketches)
            counts["bytes"] += int(part.pages["size"].to_numpy().sum())
            counts["html"] += int(part.profiles["is_html"].sum())
            counts["naming"] += sum(map(bool, sketches.canonical_urls))
            if job.main_text:
                task.send("texts", pa.table(texts := text_batch(sketches)), task.number)
                carried = joined([carried, *schemas_in(texts["cells"])])
    task.send("carried", pa.table({"schema": [carried.serialize().to_pybytes()]}), 0)
    counts.update(revisits=originals.revisits, skipped=inputs.skipped)


def write_shard(task: Task, *, staging: str, rewrites: Sequence[Rewrite]) -> None:
    _check_shared(staging)
    _check_seen([each.source for each in rewrites])
    for each in rewrites:
        rewrite(each, task.job.options)


def send_revisions(task: Task, pages: pa.Table, evidence: pa.Table) -> None:
    """From a part to its shards."""
    revised = revisions(gather(task, whole(task, pages, evidence))[0])
    numbers, starts = task.first + revised["row"].to_numpy(), np.array(task.run.shard_starts)
    shards = np.searchsorted(starts, numbers, "right") - 1
    task.send("revised", revised.set_column(0, "row", [numbers - starts[shards]]), shards)


def write_shard_texts(
    task: Task, texts: pa.Table, revised: pa.Table, *, staging: str, sizes: pa.ChunkedArray, carried: pa.Schema
) -> None:
    _check_shared(staging)
    destination = storage.join(staging, f"pages-{task.number:05}.parquet")
    write_texts(texts.to_batches(), sizes, revised, carried, task.job.markdown, destination)


@lru_cache(maxsize=1)
def _originals(folder: str, archives: tuple[Source, ...], limits: Limits) -> Originals:
    """A revisit may refer to any archive of the run, so a process that meets one looks through them all, once."""
    return Originals(archives, limits)


def _check_seen(sources: Sequence[Source]) -> None:
    """A node without the input would call all its pages unreadable. One file that it finds shows that it has them."""
    for one in {source.folder or source.path: source for source in sources if source.size}.values():
        if storage.describe(one.file) is None:
            raise LshdedupError(f"A node does not see {one.path}; the input must have the same path on every node.")


def _check_shared(staging: str) -> None:
    if not storage.is_remote(staging) and not os.path.isdir(storage.native(staging)):
        raise LshdedupError("A node does not see the folder above --out; give it a shared folder or an s3:// URL.")
