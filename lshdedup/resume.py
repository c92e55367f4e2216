"""A journal of sketched batches, so that a killed run does not parse its finished pages again.

An index cannot serve for this: it holds no shingles, and it folds the pages that share an id into one.
"""

import hashlib
import shutil
import zipfile
from collections.abc import Generator, Iterator
from dataclasses import fields
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from lshdedup.errors import PageError
from lshdedup.pages import Record, content_hash
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sources import load
from lshdedup.workers import sketch_stream

HASHES = ("sha256", "body_sha256", "digests")


class Journal:
    def __init__(self, parent: Path, run: object, plan: Plan) -> None:
        """`run` names the inputs. Runs that differ in it, or in their plan, have journals of their own."""
        self._plan = plan
        self._folder = parent / hashlib.sha256(repr((run, plan, plan.rules.version(""))).encode()).hexdigest()[:16]

    def sketch(self, records: Iterator[Record], workers: int) -> Generator[Sketches, None, None]:
        """As `sketch_stream`, from the journal for as long as it holds these very pages."""
        numbers = count()
        for number in numbers:
            sketches, batch = self._replay(number, records)
            if sketches is None:
                break
            yield sketches
        fresh = sketch_stream(chain(batch, records), self._plan, workers)
        for place, sketches in zip(chain([number], numbers), fresh, strict=False):
            self._save(place, sketches)
            yield sketches

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        if self._folder.parent.is_dir() and not any(self._folder.parent.iterdir()):
            shutil.rmtree(self._folder.parent, ignore_errors=True)

    def _save(self, number: int, sketches: Sketches) -> None:
        values = {field.name: getattr(sketches, field.name) for field in fields(sketches)}
        arrays: dict[str, Any] = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        lists = {name: value for name, value in values.items() if name not in arrays}
        lists["records"] = [_identity(record) for record in sketches.records]
        self._folder.mkdir(parents=True, exist_ok=True)
        np.savez(
            self._folder / f"{number}.npz", lists=np.frombuffer(orjson.dumps(lists, bytes.hex), np.uint8), **arrays
        )

    def _replay(self, number: int, records: Iterator[Record]) -> tuple[Sketches | None, list[Record]]:
        """The batch's sketches if they are whole and still true, and the records taken to check that."""
        try:
            with open(self._folder / f"{number}.npz", "rb") as file, np.load(file) as stored:
                arrays = dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # never written, or cut off by the kill
            return None, []
        lists = orjson.loads(arrays.pop("lists").tobytes())
        lists |= {name: [value and bytes.fromhex(value) for value in lists[name]] for name in HASHES}
        batch = list(islice(records, len(lists["records"])))
        if list(map(_identity, batch)) != lists["records"] or not all(map(self._unchanged, batch, lists["sha256"])):
            return None, batch
        for record in batch:
            record.content = None
        return Sketches(**(lists | arrays | {"records": batch})), batch

    def _unchanged(self, record: Record, sha256: bytes | None) -> bool:
        try:
            return sha256 is None or content_hash(load(record, self._plan.limits)) == sha256  # None: it was an error
        except PageError:
            return False


def _identity(record: Record) -> list[object]:
    return [record.id, record.source, record.record, record.kind, record.size, record.content_type, record.site]
