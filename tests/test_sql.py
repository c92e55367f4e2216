"""Rows that are fetched by ranges, or by a join, are those that a plain filter finds."""

import random

import duckdb
import pytest

from lshdedup.sql import FEW_RANGES, rows_among


@pytest.mark.parametrize(("kind", "least"), [("INTEGER", 0), ("UBIGINT", 2**64 - 200)])
@pytest.mark.parametrize("count", [0, 1, FEW_RANGES, 4 * FEW_RANGES])
def test_rows_among(kind, least, count):
    stored = [least + step for step in range(0, 200, 2)] * 2
    wanted = [least + step for step in random.Random(count).choices(range(200), k=count)]
    with duckdb.connect() as db:
        db.execute(f"CREATE TABLE t AS SELECT unnest(?::{kind}[]) AS n", [stored])
        found = rows_among(db, "n", "t", "n", [*wanted, None])
    assert sorted(found) == sorted((number,) for number in stored if number in wanted)
