"""An index in figures."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

import pyarrow as pa

from lshdedup.index.store.database import Store
from lshdedup.index.store.meta import keeps_passages, read_meta
from lshdedup.index.store.regions import lacks_passages
from lshdedup.index.store.versions import LIVE, count_waiting
from lshdedup.regions.rules import Rules
from lshdedup.settings import Settings


@dataclass(frozen=True)
class Info:
    pages: int  # without those that are gone, and without files
    gone: int
    versions: int
    waiting: int  # pages read under older region rules, until their next visit or a migration
    bytes: int
    format: int
    settings: Settings
    passages: bool  # false if it was made with --no-passages
    uncovered: int  # pages that `passages` cannot find, until their next visit or a migration

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_pylist([asdict(self)])


def describe(store: Store) -> Info:
    with store.read() as db:
        meta = read_meta(db)
        counts = f"count(*) FILTER ({LIVE}), count(*) FILTER (latest AND kind IS NULL), count(*)"
        query = f"SELECT {counts}, count(*) FILTER ({LIVE} AND {lacks_passages(db)}) FROM store.versions"
        [(pages, gone, versions, uncovered)] = db.execute(query).fetchall()
        waiting = count_waiting(db, Rules.from_json(meta["rules"]))
    size = 0
    for file in store.path.rglob("*"):
        with suppress(FileNotFoundError):  # a writer may be replacing it
            size += file.stat().st_size if file.is_file() else 0
    settings = Settings(**json.loads(meta["settings"]))
    format, passages = int(meta["format"]), keeps_passages(meta)
    return Info(pages, gone, versions, waiting, size, format, settings, passages, uncovered)
