"""An index in figures."""

import json
from contextlib import suppress

from lshdedup.index.rows import Info
from lshdedup.index.rules import rules_version
from lshdedup.index.store import Store, read_meta
from lshdedup.index.versions import LIVE
from lshdedup.regions.rules import Rules
from lshdedup.settings import Settings


def describe(store: Store) -> Info:
    with store.read() as db:
        meta = read_meta(db)
        query = f"SELECT count(*) FILTER ({LIVE}), count(*) FILTER (latest), count(*) FROM store.versions"
        [(pages, known, versions)] = db.execute(query).fetchall()
        groups = db.execute(f"""
            SELECT kind, if(kind = 'html', site, ''), rules, count(*) FROM store.versions WHERE {LIVE} GROUP BY ALL
        """).fetchall()
    rules = Rules.from_json(meta["rules"])
    waiting = sum(count for kind, site, read_by, count in groups if read_by != rules_version(rules, kind, site))
    size = 0
    for file in store.path.rglob("*"):
        with suppress(FileNotFoundError):  # a writer may be replacing it
            size += file.stat().st_size if file.is_file() else 0
    settings = Settings(**json.loads(meta["settings"]))
    return Info(pages, known - pages, versions, waiting, size, int(meta["format"]), settings)
