"""The kept pages' main text, as Parquet."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.outputs.parquet import write_batches
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION, Sketches

TEXT_SCHEMA = pa.schema({"id": pa.string(), "url": pa.string(), "title": pa.string(), "text": pa.string()})


def text_batch(sketches: Sketches) -> pa.RecordBatch:
    """A row for each page, made with `Plan.text` on. The text of a page that could not be read is null."""
    texts = [
        None if error else "" if slot == NO_REGION else sketches.texts[slot]
        for slot, error in zip(sketches.slots[:, MAIN].tolist(), sketches.errors, strict=True)
    ]
    records = sketches.records
    return pa.record_batch([[r.id for r in records], [r.url for r in records], sketches.titles, texts], TEXT_SCHEMA)


def write_texts(batches: Iterable[pa.RecordBatch], keep: NDArray[np.bool_], destination: str) -> None:
    """Write the rows of some text batches for which `keep` is true, if they have a text."""

    def kept() -> Iterator[pa.RecordBatch]:
        done = 0
        for batch in batches:
            if (done := done + len(batch)) <= len(keep):
                yield batch.filter(pc.and_(pa.array(keep[done - len(batch) : done]), batch["text"].is_valid()))
        if done != len(keep):
            raise LshdedupError(f"There are texts of {done:,} pages and decisions on {len(keep):,}; run again.")

    with storage.publish(destination) as out:
        write_batches(out, TEXT_SCHEMA, kept(), use_dictionary=False)
