"""`fingerprint`: each page's hashes, and what went into each region."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from lshdedup.progress import Progress, silent
from lshdedup.regions.rules import Rules
from lshdedup.results import Rows, schema_of, spilled
from lshdedup.settings import REGIONS, SIGNATURE_LENGTH, Limits, Settings, check_memory, check_workers
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches, fingerprint_of
from lshdedup.sketches.minhash import shorten
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import Input, Inputs
from lshdedup.sources.source import ReadOptions

if TYPE_CHECKING:
    from datasketch import MinHash

EMPTY_DIGEST = hashlib.sha256().hexdigest()


@dataclass(frozen=True, slots=True)
class Region:
    words: int
    digest: str
    text: str | None  # with `text=True`
    signature: bytes | None = field(repr=False)  # 128 little-endian 32-bit values; None if the region is empty

    def to_minhash(self) -> "MinHash":
        """The signature as a `datasketch.MinHash`."""
        from datasketch import MinHash

        values = None if self.signature is None else np.frombuffer(self.signature, "<u4").copy()
        return MinHash(SIGNATURE_LENGTH, Settings.seed, hashvalues=values, scheme=Settings.scheme)


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """A page that could not be read has an `error`, and neither hashes nor regions."""

    id: str
    sha256: str | None
    body_sha256: str | None
    fingerprint: str | None
    regions: dict[str, Region]
    title: str
    error: str | None
    source: str
    record: int
    markdown: str | None = None  # of main, with `markdown=True`


def fingerprint(
    inputs: Input | Iterable[Input],
    *,
    text: bool = False,
    markdown: bool = False,
    config: str | os.PathLike[str] | None = None,
    base_url: str | None = None,
    html_field: str | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    limits: Limits | None = None,
    progress: Progress = silent,
) -> Rows[Fingerprint]:
    """A row for each page of `inputs`: paths, or `Page` objects. With `text`, each region carries its text."""
    check_memory(memory)  # any amount will do: pages stream through, and the rows are mapped from a file
    plan = Plan(Rules.load(config), limits=limits or Limits(), text=text, markdown=markdown)
    reading = Inputs(inputs, ReadOptions(html_field, text_field, id_field, base_url, plan.limits))
    schema = schema_of(Fingerprint, regions=pa.struct(dict.fromkeys(REGIONS, pa.struct(schema_of(Region)))))
    if not markdown:
        schema = schema.remove(schema.get_field_index("markdown"))

    def rows(sketches: Sketches) -> pa.Table:
        progress("Reading", reading.bytes_read, reading.total_bytes)
        return _rows(sketches, text, schema)

    return Rows(_typed, spilled(map(rows, sketch_stream(reading.pages(), plan, check_workers(workers))), schema))


def _rows(sketches: Sketches, text: bool, schema: pa.Schema) -> pa.Table:
    regions = [
        {"words": words, "digest": digest.hex(), "text": sketches.texts[slot] if text else None, "signature": signature}
        for slot, (words, digest, signature) in enumerate(
            zip(sketches.words.tolist(), sketches.digests, map(bytes, sketches.signatures.astype("<u4")), strict=True)
        )
    ]
    empty = {"words": 0, "digest": EMPTY_DIGEST, "text": "" if text else None}
    parts = list(zip(sketches.digests, shorten(sketches.signatures), strict=True))
    rows = []
    for place, (record, slots) in enumerate(zip(sketches.records, sketches.slots.tolist(), strict=True)):
        row: dict[str, Any] = {"id": record.id, "title": sketches.titles[place], "error": sketches.errors[place]}
        row |= {"source": record.source, "record": record.record}
        if raw := sketches.sha256[place]:
            body = sketches.body_sha256[place]
            row |= {"sha256": raw.hex(), "body_sha256": body and body.hex(), "markdown": sketches.markdown[place]}
            row["fingerprint"] = fingerprint_of([None if slot == NO_REGION else parts[slot] for slot in slots])
            held = (empty if slot == NO_REGION else regions[slot] for slot in slots)
            row["regions"] = dict(zip(REGIONS, held, strict=True))
        rows.append(row)
    return pa.Table.from_pylist(rows, schema)


def _typed(regions: dict[str, dict[str, Any]] | None, **fields: Any) -> Fingerprint:
    return Fingerprint(regions={name: Region(**region) for name, region in (regions or {}).items()}, **fields)
