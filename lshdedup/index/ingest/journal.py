"""A journal of sketched batches, so that a killed run does not parse its finished pages again.

An index cannot serve for this: it holds only the words of main, and folds the pages that share an id into one.
"""

import hashlib
import shutil
import zipfile
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from lshdedup.errors import PageError
from lshdedup.pages import Record, content_hash
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.source import load

HASHES = ("sha256", "body_sha256", "digests", "pieces", "passages")


class Journal:
    def __init__(self, parent: Path, run: object, plan: Plan) -> None:
        """`run` names the inputs. Runs that differ in it, or in their plan, have journals of their own."""
        self._plan = plan
        self._folder = parent / hashlib.sha256(repr((run, plan, plan.rules.version(""))).encode()).hexdigest()[:16]
        self._number = 0  # of the batch that is being replayed, or is to be saved
        self._stored = self._load()  # what is left of it, with identities in place of its records

    def sketch(self, records: Iterator[Record], workers: int) -> Generator[Sketches, None, None]:
        """As `sketch_stream`, from the journal for as long as it holds these very pages. A later call goes on."""
        while stored := self._stored:
            if not (batch := list(islice(records, len(stored)))):
                return
            if not all(map(self._is_unchanged, batch, stored.records, stored.sha256)):
                self._stored, records = None, chain(batch, records)
                break
            for record in batch:
                record.content = None
            self._stored = stored.take(range(len(batch), len(stored)))
            if not self._stored:
                self._number += 1
                self._stored = self._load()
            yield replace(stored.take(range(len(batch))), records=batch)
        for sketches in sketch_stream(records, self._plan, workers):
            self._save(sketches)
            self._number += 1
            yield sketches

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        if self._folder.parent.is_dir() and not any(self._folder.parent.iterdir()):
            shutil.rmtree(self._folder.parent, ignore_errors=True)

    def _save(self, sketches: Sketches) -> None:
        arrays: dict[str, Any] = {name: each for name, each in vars(sketches).items() if isinstance(each, np.ndarray)}
        lists = {name: each for name, each in vars(sketches).items() if name not in arrays}
        lists["records"] = [_identity(record) for record in sketches.records]
        self._folder.mkdir(parents=True, exist_ok=True)
        encoded = np.frombuffer(orjson.dumps(lists, bytes.hex), np.uint8)
        np.savez(self._folder / f"{self._number}.npz", lists=encoded, **arrays)

    def _load(self) -> Sketches | None:
        try:
            with open(self._folder / f"{self._number}.npz", "rb") as file, np.load(file) as stored:
                arrays = dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # never written, or cut off by the kill
            return None
        lists = orjson.loads(arrays.pop("lists").tobytes())
        lists |= {name: [value and bytes.fromhex(value) for value in lists[name]] for name in HASHES}
        return Sketches(**lists, **arrays)

    def _is_unchanged(self, record: Record, identity: object, sha256: bytes | None) -> bool:
        if _identity(record) != identity:
            return False
        try:
            return sha256 is None or content_hash(load(record, self._plan.limits)) == sha256  # None: it was an error
        except PageError:
            return False


def _identity(record: Record) -> list[object]:
    headers = [record.content_type, record.robots, record.canonical_url]
    return [record.id, record.source, record.record, record.kind, record.size, record.site, *headers]
