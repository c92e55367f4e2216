"""The table of single values: the format, the settings, the rules and the counters."""

import json
import uuid
from dataclasses import asdict
from typing import TYPE_CHECKING

from lshdedup.settings import Settings

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database


def read_meta(db: "Database") -> dict[str, str]:
    return dict(db.execute("SELECT name, value FROM store.meta").fetchall())


def write_meta(db: "Database", **values: object) -> None:
    names = list(values)
    db.execute("DELETE FROM store.meta WHERE list_contains(?, name)", [names])
    db.execute("INSERT INTO store.meta SELECT unnest(?), unnest(?)", [names, [str(values[name]) for name in names]])


def take_numbers(db: "Database", kind: str, count: int = 1) -> int:
    """Give out the next numbers of a kind, such as `serial`, and return the first."""
    first = int(read_meta(db).get(f"next_{kind}", 0))
    write_meta(db, **{f"next_{kind}": first + count})
    return first


def keeps_passages(meta: dict[str, str]) -> bool:
    """Whether the index stores what `passages` needs. One in format 1 will, from its first write."""
    return meta.get("passages", "yes") == "yes"


def write_settings(db: "Database", settings: Settings) -> None:
    write_meta(db, settings=json.dumps(asdict(settings)))
    mark_rewritten(db)


def next_generation(db: "Database") -> int:
    """Record that the pages changed, so that the search tables catch up and the last clustering shows as stale."""
    meta = read_meta(db)
    generation = int(meta["generation"]) + 1
    history = [*meta.get("history", "").split()[-15:], uuid.uuid4().hex[:12]]  # a name for each recent generation
    write_meta(db, generation=generation, history=" ".join(history))
    return generation


def mark_rewritten(db: "Database") -> None:
    """Record that stored rows were changed in place, so that the search tables are built anew."""
    next_generation(db)
    write_meta(db, epoch=uuid.uuid4().hex)


def changed_settings(meta: dict[str, str]) -> dict[str, list[object]]:
    """The settings that differ from today's, each with its stored and its present value."""
    old, new = json.loads(meta["settings"]), asdict(Settings())
    return {name: [old.get(name), new.get(name)] for name in new | old if old.get(name) != new.get(name)}
