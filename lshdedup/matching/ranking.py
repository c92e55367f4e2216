"""The keep rules: which page of a cluster stays, and why."""

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.matching.corpus import take_rows
from lshdedup.scratch import Scratch
from lshdedup.settings import Clustering
from lshdedup.sql import connect, shown

RANKED_BY = ["id", "source", "record", "url", "at", "canonical_url", "revisit", "cut", "words", "key"]
RANKED_BY += ["replies", "noindex", "named", "rank", "excluded_by"]

# A file has no URL, so its rel=canonical counts as its own if the paths end alike.
_STEM = r"regexp_replace(lower({}), '(^|/)(index\.x?html?)?$|\.x?html?$', '')"
_TARGET = "split_part(canonical_url, '#', 1)"
_TARGET_PATH = _STEM.format(rf"regexp_replace({_TARGET}, '^(\w+:)?//[^/]*/?|^\.*/', '')")
_NAMES_ANOTHER = rf"""
    CASE WHEN coalesce(canonical_url, '') = '' THEN false
    WHEN url IS NOT NULL THEN rtrim(lower({_TARGET}), '/') <> rtrim(lower(split_part(url, '#', 1)), '/')
    WHEN {_TARGET_PATH} = '' THEN NOT regexp_matches(lower(id), '(^|/)index\.x?html?$')
    ELSE NOT ends_with('/' || {_STEM.format("id")}, '/' || {_TARGET_PATH}) END"""
_ADDRESS = "rtrim(lower(split_part({}, '#', 1)), '/')"
# A page is often fetched under another spelling of its canonical URL: without https or www, as index.html, or with
# a query that tracks the visitor.
_DECODED = "coalesce(try(url_decode({0})), {0})"
_PLAIN = _STEM.format(rf"regexp_replace({_ADDRESS.format(_DECODED)}, '^\w+://(www\.)?', '')")
_SPELLINGS = ", ".join(_PLAIN.format(url) for url in ("url", "split_part(url, '?', 1)"))
_RESPELT = f"CASE WHEN canonical_url <> '' THEN {_PLAIN.format('canonical_url')} IN ({_SPELLINGS}) END"
_PATH = "string_split(" + _STEM.format("id") + ", '/')"
# Hashes of the addresses that pages name as canonical in place of their own, and of those that each page answers to.
CLAIMS = f"""
    SELECT DISTINCT unnest([hash({_ADDRESS.format("canonical_url")}), hash({_TARGET_PATH})])
    AS key FROM pages WHERE {_NAMES_ANOTHER}"""
ADDRESSES = f"""
    SELECT place, hash({_ADDRESS.format("url")}) AS key FROM pages WHERE url IS NOT NULL
    UNION ALL
    SELECT place, unnest([hash(array_to_string(path[first:], '/')) FOR first IN range(1, len(path) + 1)])
    FROM (SELECT place, {_PATH} AS path FROM pages WHERE url IS NULL)"""

# Each test is an expression on which lower is better, and what to say of the page that wins by it.
_LONGER = ("-words::BIGINT", "longer main text")
_BEST = [
    ("noindex", "its duplicate is marked noindex"),
    (f"{_NAMES_ANOTHER} AND {_RESPELT} IS NOT true", "its duplicate names another URL as canonical"),
    (f"NOT named OR {_NAMES_ANOTHER}", "another page names it as canonical"),
    ("coalesce(canonical_url, '') = ''", "it names itself as canonical"),
    ("NOT starts_with(lower(coalesce(url, id)), 'https:')", "https"),
    ("-(replies // 60)::BIGINT", "more replies"),  # a few words may be no more than the form's
    _LONGER,
    ("revisit", "its duplicate is a revisit record"),
    ("length(id)", "shorter id"),
    ("id", "id sorts first"),
    ("key", "same id; chosen by content"),
    ("source", "same id; its source sorts first"),
    ("record", "same id; earlier record"),
]
_RULES = {
    "best": _BEST,
    "first": [],
    "oldest": [('epoch_us("at")', "oldest"), *_BEST],
    "newest": [('-epoch_us("at")', "newest"), *_BEST],
    "longest": [_LONGER, *_BEST],
}


def find_named(database: duckdb.DuckDBPyConnection, pages: pa.Table, clustering: Clustering) -> pa.Table:
    """The pages, with the column `named` filled in."""
    if clustering.keep == "first" or not len(query_pages(database, pages, f"{CLAIMS} LIMIT 1")):
        return pages
    found = query_pages(database, pages, f"SELECT place FROM ({ADDRESSES}) SEMI JOIN ({CLAIMS}) USING (key)")
    return with_named(pages, found["place"].to_numpy())


def with_named(pages: pa.Table, rows: NDArray[np.int64]) -> pa.Table:
    named = np.zeros(len(pages), np.bool_)
    named[rows] = True
    return pages.set_column(pages.schema.get_field_index("named"), "named", [named])


def query_pages(database: duckdb.DuckDBPyConnection, pages: pa.Table, query: str) -> pa.Table:
    with shown(database, "pages", _numbered(pages)):
        return database.sql(query).to_arrow_table()


def rank(database: duckdb.DuckDBPyConnection, pages: pa.Table, clustering: Clustering) -> NDArray[np.int64]:
    """The rows that take part in matching, best first. Only `first`, and wholly equal pages, depend on their order."""
    tests = [f"{test} NULLS LAST" for test, _ in _tests(clustering)]
    query = f"SELECT place FROM pages WHERE words > 0 AND excluded_by IS NULL ORDER BY {', '.join([*tests, 'place'])}"
    with shown(database, "pages", _numbered(pages)):
        return np.array(database.execute(query).fetchnumpy()["place"], np.int64)


def reasons(
    database: duckdb.DuckDBPyConnection, winners: pa.Table, losers: pa.Table, clustering: Clustering
) -> pa.Array:
    """Why each row of `winners` ranks above the same row of `losers`."""
    tests = _tests(clustering)
    scores = ", ".join(["place", *(f"{test} AS t{number}" for number, (test, _) in enumerate(tests))])
    cases = [f"WHEN a.t{number} IS DISTINCT FROM b.t{number} THEN '{why}'" for number, (_, why) in enumerate(tests)]
    query = f"""
        SELECT CASE WHEN false THEN '' {" ".join(cases)} ELSE 'read first' END AS reason
        FROM (SELECT {scores} FROM winners) a JOIN (SELECT {scores} FROM losers) b USING (place) ORDER BY place"""
    with shown(database, "winners", _numbered(winners)), shown(database, "losers", _numbered(losers)):
        return pa.array(database.execute(query).fetchnumpy()["reason"], pa.string())


def pair_reasons(
    pages: pa.Table, kept: NDArray[np.int64], dropped: NDArray[np.int64], clustering: Clustering
) -> pa.Array:
    """Why each of the rows `kept` of a corpus's pages ranks above the same place of `dropped`."""
    with Scratch() as scratch, connect(clustering.memory, clustering.workers, scratch.path / "spill") as database:
        ranked = find_named(database, pages, clustering).select(RANKED_BY)
        return reasons(database, take_rows(ranked, kept), take_rows(ranked, dropped), clustering)


def _tests(clustering: Clustering) -> list[tuple[str, str]]:
    preferred = [(f"NOT id GLOB {duckdb.ConstantExpression(glob)}", "preferred") for glob in clustering.prefer]
    return [("cut", "its duplicate is cut off"), *preferred, ('-"rank"', "higher rank"), *_RULES[clustering.keep]]


def _numbered(pages: pa.Table) -> pa.Table:
    return pages.select(RANKED_BY).append_column("place", pa.array(np.arange(len(pages))))
