"""The keep rules: which page of a cluster stays, and why."""

from collections.abc import Sequence

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.sql import shown

RANKED_BY = ["id", "source", "record", "url", "at", "canonical_url", "revisit", "words", "key"]

# A file has no URL, so its rel=canonical counts as its own if the paths end alike.
_STEM = r"regexp_replace(lower({}), '(^|/)(index\.x?html?)?$|\.x?html?$', '')"
_TARGET = "split_part(canonical_url, '#', 1)"
_TARGET_PATH = _STEM.format(rf"regexp_replace({_TARGET}, '^(\w+:)?//[^/]*/?|^\.*/', '')")
_NAMES_ANOTHER = rf"""
    CASE WHEN coalesce(canonical_url, '') = '' THEN false
    WHEN url IS NOT NULL THEN rtrim(lower({_TARGET}), '/') <> rtrim(lower(split_part(url, '#', 1)), '/')
    WHEN {_TARGET_PATH} = '' THEN NOT regexp_matches(lower(id), '(^|/)index\.x?html?$')
    ELSE NOT ends_with('/' || {_STEM.format("id")}, '/' || {_TARGET_PATH}) END"""

# Each test is an expression on which lower is better, and what to say of the page that wins by it.
_LONGER = ("-words::BIGINT", "longer main text")
_BEST = [
    (_NAMES_ANOTHER, "its duplicate names another URL as canonical"),
    ("NOT starts_with(lower(coalesce(url, id)), 'https:')", "https"),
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


def rank(database: duckdb.DuckDBPyConnection, pages: pa.Table, keep: str, prefer: Sequence[str]) -> NDArray[np.int64]:
    """The rows of `pages` that have words, best first. Only `first`, and wholly equal pages, depend on their order."""
    tests = [f"{test} NULLS LAST" for test, _ in _tests(keep, prefer)]
    query = f"SELECT place FROM pages WHERE words > 0 ORDER BY {', '.join([*tests, 'place'])}"
    with shown(database, "pages", _numbered(pages)):
        return np.array(database.execute(query).fetchnumpy()["place"], np.int64)


def reasons(
    database: duckdb.DuckDBPyConnection, winners: pa.Table, losers: pa.Table, keep: str, prefer: Sequence[str]
) -> pa.Array:
    """Why each row of `winners` ranks above the same row of `losers`."""
    tests = _tests(keep, prefer)
    scores = ", ".join(["place", *(f"{test} AS t{number}" for number, (test, _) in enumerate(tests))])
    cases = [f"WHEN a.t{number} IS DISTINCT FROM b.t{number} THEN '{why}'" for number, (_, why) in enumerate(tests)]
    query = f"""
        SELECT CASE WHEN false THEN '' {" ".join(cases)} ELSE 'read first' END AS reason
        FROM (SELECT {scores} FROM winners) a JOIN (SELECT {scores} FROM losers) b USING (place) ORDER BY place"""
    with shown(database, "winners", _numbered(winners)), shown(database, "losers", _numbered(losers)):
        return pa.array(database.execute(query).fetchnumpy()["reason"], pa.string())


def _tests(keep: str, prefer: Sequence[str]) -> list[tuple[str, str]]:
    return [(f"NOT id GLOB {duckdb.ConstantExpression(glob)}", "preferred") for glob in prefer] + _RULES[keep]


def _numbered(pages: pa.Table) -> pa.Table:
    return pages.select(RANKED_BY).append_column("place", pa.array(np.arange(len(pages))))
