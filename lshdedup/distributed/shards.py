"""Reading and writing by shard. A shard is some whole files that follow each other."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache

import numpy as np
import orjson
import pyarrow as pa

from lshdedup import storage
from lshdedup.distributed.channels import CARRIED, REVISIONS, STORED, TEXTS, whole_batch
from lshdedup.distributed.exchange import Receipt
from lshdedup.distributed.tasks import Task
from lshdedup.errors import LshdedupError
from lshdedup.matching.corpus import Part
from lshdedup.outputs.carrying import joined, schemas_in
from lshdedup.outputs.rewriting import Rewrite, rewrite
from lshdedup.outputs.texts import text_batch, write_texts
from lshdedup.pages import Record
from lshdedup.settings import Limits
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Source
from lshdedup.sources.archives.revisits import Originals
from lshdedup.sources.columns import NoPages
from lshdedup.sources.inputs import refusal_of
from lshdedup.sources.reading import read_records

# Shards grow in size and in number alike: 32 of 32 MB for a gigabyte, and 1,024 of 1 GB for a terabyte.
SMALLEST_SHARD = 2**20
FILE_BYTES = 4096  # what opening a file is worth


def cut(sources: Sequence[Source]) -> list[slice]:
    """The shards. They depend on the files alone, so a run can resume on another cluster."""
    ends = np.cumsum([FILE_BYTES + (source.size or 0) for source in sources])
    shards: list[slice] = []
    start = 0
    while start < len(sources):
        limit = (ends[start - 1] if start else 0) + math.isqrt(int(ends[-1]) * SMALLEST_SHARD)
        shards.append(slice(start, max(start + 1, int(np.searchsorted(ends, limit, "right")))))
        start = shards[-1].stop
    return shards


def read_shard(task: Task, sources: Sequence[Source], alone: bool) -> None:
    """`alone` says that the run has no other source."""
    job, counts = task.job, task.counts
    _check_seen(sources)
    originals = _originals(task.run.folder, task.run.archives, job.options.limits)
    counts |= {"pages": 0, "skipped": 0, "bytes": 0, "html": 0, "naming": 0, "revisits": -originals.revisits}

    def pages() -> Iterator[Record]:
        for source in sources:
            try:
                for record in read_records(source, job.options, originals, strict=alone):
                    counts["pages" if record.is_page else "skipped"] += 1
                    if record.is_page:
                        yield record
            except NoPages as error:
                raise refusal_of(source, error) from None

    carried = pa.schema([])
    with closing(sketch_stream(pages(), job.plan(), workers=1)) as stream:
        for sketches in stream:
            part = Part.of_sketches(sketches)
            counts["bytes"] += int(part.pages["size"].to_numpy().sum())
            counts["html"] += int(part.profiles["is_html"].sum())
            counts["naming"] += sum(map(bool, sketches.canonical_urls))
            batch = whole_batch(part)
            for channel in STORED:
                task.outbox.append(channel, batch)
            if job.main_text:
                task.outbox.append(TEXTS, texts := text_batch(sketches))
                carried = joined([carried, *schemas_in(texts["cells"])])
    if carried.names:
        task.outbox.append(CARRIED, pa.record_batch([[carried.serialize().to_pybytes()]], CARRIED.schema))
    counts["revisits"] += originals.revisits


def write_shard(task: Task, staging: str, rewrites: Sequence[Rewrite]) -> None:
    _check_shared(staging)
    _check_seen([each.source for each in rewrites])
    for each in rewrites:
        rewrite(each, task.job.options)


def write_shard_texts(task: Task, staging: str, sizes: pa.ChunkedArray, carried: pa.Schema) -> None:
    _check_shared(staging)
    destination = storage.join(staging, f"pages-{task.number:05}.parquet")
    write_texts(task.inbox.stream(TEXTS), sizes, task.inbox.table(REVISIONS), carried, task.job.markdown, destination)


def save_receipt(folder: str, shard: int, receipt: Receipt) -> None:
    with storage.open_write(storage.join(folder, f"finished/{shard}")) as file:
        file.write(orjson.dumps(receipt, option=orjson.OPT_SERIALIZE_NUMPY))


def finished_shards(folder: str) -> dict[int, Receipt]:
    """What earlier runs of this job left, where it is whole."""
    entries = {entry.path.removeprefix(f"{folder}/"): entry for entry in storage.walk(folder)}
    receipts = {}
    for name, entry in entries.items():
        if name.startswith("finished/"):
            try:
                with storage.open_read(entry.path) as file:
                    receipt = Receipt(**orjson.loads(file.read()))
            except orjson.JSONDecodeError:  # cut off by the kill
                continue
            if receipt.written == (entries[receipt.file].size if receipt.file in entries else 0):
                receipt.sections = {channel: np.array(spans) for channel, spans in receipt.sections.items()}
                receipts[int(name.removeprefix("finished/"))] = receipt
    return receipts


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
