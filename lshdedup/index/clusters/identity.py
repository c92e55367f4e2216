"""Which stored pages are the very pages that a run reads. No page is dropped for itself."""

import os

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.index.ingest.visits import lasting_path
from lshdedup.matching.corpus import Corpus
from lshdedup.sources.formats import DUMPS, format_of
from lshdedup.sql import Database, fetch_table, run

# An added page is itself at the same place in the same file, and under the same id wherever the source may be the same.
# A stored file that is no longer there may have been moved, so its pages are known by their id and place.
SAME_PAGES = """
    SELECT stored.row AS stored, run.row AS run, stored.id = run.id AS named, true AS placed
    FROM stored JOIN run USING (path, record)
    UNION ALL
    SELECT stored.row, run.row, true, stored.record = run.record FROM stored JOIN run USING (id)
    WHERE coalesce(stored.path = run.path, true) OR stored.source = run.source
        OR stored.record = run.record AND stored.path IN (SELECT path FROM given)
"""


def own_added_pages(db: Database, stored: pa.Table, current: pa.Table) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows of the stored pages that are also in the run, and for each its row there, or -1 if it has another id."""
    for name, pages, paths in (("stored", stored, stored["path"]), ("run", current, lasting_paths(current))):
        columns = {column: pages[column] for column in ("id", "source", "record")}
        run(db, f"CREATE TABLE {name} AS FROM given", row=np.arange(len(pages)), path=paths, **columns)
    others = run(db, "SELECT DISTINCT s.path FROM stored s JOIN run r USING (id, record) WHERE s.path <> r.path")
    absent = [path for (path,) in others if not storage.is_remote(path) and not os.path.exists(storage.native(path))]
    own_row = "coalesce(first(run ORDER BY placed DESC, run DESC) FILTER (named), -1)"
    query = f"SELECT stored, {own_row} AS run FROM ({SAME_PAGES}) GROUP BY stored"
    same = fetch_table(db, query, path=pa.array(absent, pa.string()))
    return same["stored"].to_numpy(), same["run"].to_numpy()


def own_kept_pages(kept: pa.Table, corpus: Corpus) -> dict[int, int]:
    """By number, the row in the run of each page that was kept without an output, and so exists only in its source.

    A dump may have been replaced by the next shard, so a page in it is itself only if its bytes are the same too.
    """
    if kept["path"].null_count == len(kept):
        return {}
    pages, contents = corpus.pages, corpus.mains().profiles["content"]
    places = pa.table({"path": lasting_paths(pages), "name": names_in_source(pages), "row": np.arange(len(pages))})
    same = kept.select(["number", "path", "content", "source"]).append_column("name", [names_in_source(kept)])
    return {
        page["number"]: page["row"]
        for page in same.join(places, ["path", "name"], join_type="inner").sort_by([("row", "descending")]).to_pylist()
        if page["content"] == contents.item(page["row"]) or format_of(page["source"]) not in DUMPS
    }


def lasting_paths(pages: pa.Table) -> pa.Array:
    encoded = pages["source"].combine_chunks().dictionary_encode()
    return pa.array(map(lasting_path, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def names_in_source(pages: pa.Table) -> list[str]:
    """Each page's id without its source's name, which depends on how that was typed."""
    return list(map(str.removeprefix, pages["id"].to_pylist(), pages["source"].to_pylist()))
