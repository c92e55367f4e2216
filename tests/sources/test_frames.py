"""Tables in memory, made with the libraries themselves."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lshdedup import Index, LshdedupError, Page, dedup, fingerprint
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions
from tests.sources.dumps import read, save
from tests.texts import W

A, B = W("a", 0, 30), W("b", 0, 30)
ROWS = [
    {"id": 10, "text": A, "tags": ["x"]},
    {"id": 11, "text": None, "tags": []},
    {"id": 12, "text": A, "tags": ["y", "z"]},
    {"id": 13, "text": B, "tags": None},
]
KEPT = [True, True, False, True]
MAKERS = {
    "pandas": pd.DataFrame,
    "pandas of objects": lambda rows: pd.DataFrame(rows, dtype=object),
    "pandas with the id as index": lambda rows: pd.DataFrame(rows).set_index("id"),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "arrow": pa.Table.from_pylist,
    "arrow reader": lambda rows: pa.Table.from_pylist(rows).to_reader(1),
    "duckdb": lambda rows: duckdb.from_arrow(pa.Table.from_pylist(rows)),
    "dataset": datasets.Dataset.from_list,
    "reordered dataset": lambda rows: datasets.Dataset.from_list(rows[::-1]).select([3, 2, 1, 0]),
    "chunks": lambda rows: (pd.DataFrame([row]) for row in rows),
    "streamed dataset": lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
    "dicts": list,
    "generator": iter,
    "dicts from pandas": lambda rows: pd.DataFrame(rows).to_dict("records"),
}


@pytest.mark.parametrize("maker", MAKERS)
def test_each_row_gets_its_decision_in_order(maker):
    decisions = dedup(MAKERS[maker](ROWS), workers=1)
    assert [(row.id, row.status) for row in decisions] == [
        ("10", "canonical"),
        ("11", "empty"),
        ("12", "duplicate"),
        ("13", "unique"),
    ]


@pytest.mark.parametrize("maker", MAKERS)
def test_out_writes_the_kept_rows_with_all_their_columns(tmp_path, maker):
    dedup(MAKERS[maker](ROWS), out=tmp_path / "out", workers=1)
    (path,) = (tmp_path / "out").glob("pages.*")
    if path.suffix == ".parquet":
        written = pq.read_table(path).to_pylist()
    else:
        written = list(map(json.loads, path.read_text().splitlines()))
    assert written == [ROWS[0], ROWS[1], ROWS[3]]


LAZY = ("lazy polars", "arrow reader", "duckdb", "chunks", "streamed dataset", "generator")


@pytest.mark.parametrize("maker", [maker for maker in MAKERS if maker not in LAZY])
def test_filter_returns_the_kept_rows_as_their_own_type(maker):
    table = MAKERS[maker](ROWS)
    decisions = dedup(table, workers=1)
    kept = decisions.filter(table)
    assert type(kept) is type(table)
    assert [record.id for record in Inputs(kept).records()] == ["10", "11", "13"]
    with pytest.raises(LshdedupError, match=r"on 4 pages, and the .* has 3 rows"):
        decisions.filter(kept)


@pytest.mark.parametrize("maker", LAZY)
def test_filter_refuses_rows_that_may_come_in_another_order(maker):
    with pytest.raises(LshdedupError, match="Collect it first"):
        dedup(ROWS, workers=1).filter(MAKERS[maker](ROWS))


CHAT = [{"role": "user", "content": A}, {"role": "assistant", "content": B}]


@pytest.mark.parametrize("maker", ["pandas", "polars", "arrow", "duckdb", "dataset", "dicts"])
def test_chats_and_fields_are_read_from_any_table(maker):
    table = MAKERS[maker]([{"meta": {"key": 7}, "doc": {"chat": CHAT}}, {"meta": {"key": 8}, "doc": None}])
    records = Inputs(table, ReadOptions(text_field="doc.chat", id_field="meta.key")).records()
    assert [(record.id, record.content) for record in records] == [("7", f"{A}\n\n{B}"), ("8", "")]


def test_a_saved_dataset_is_read_without_its_caches_and_written_without_them(tmp_path):
    def lengths(folder):
        return list(datasets.load_from_disk(folder).map(lambda row: {"size": len(row["text"] or "")})["size"])

    datasets.Dataset.from_list(ROWS).save_to_disk(tmp_path / "in", num_shards=4)
    assert len(lengths(tmp_path / "in")) == 4 and any((tmp_path / "in").glob("cache-*.arrow"))
    assert dedup(tmp_path / "in", text_field="text", out=tmp_path / "out", workers=1).kept.tolist() == KEPT
    assert not any((tmp_path / "out").glob("cache-*"))
    assert len({datasets.load_from_disk(tmp_path / name)._fingerprint for name in ("in", "out")}) == 2
    assert lengths(tmp_path / "out") == [len(A), 0, len(B)]
    (tmp_path / "in/data-00001-of-00004.arrow").unlink()
    assert "state.json names it" in dedup(tmp_path / "in", workers=1)[-1].reason


def test_columns_that_arrow_cannot_hold_do_no_harm(tmp_path):
    frame = pd.DataFrame({"body": [A, pd.NA, A, np.nan], "odd": [1, "a", object(), {2}], 7: [1j] * 4}, index=[5] * 4)
    for out in (None, tmp_path / "out"):
        decisions = dedup(frame, text_field="body", out=out, workers=1)
        assert [row.status for row in decisions] == ["canonical", "empty", "duplicate", "empty"]
    assert len(pq.read_table(tmp_path / "out/pages.parquet")) == 3


def test_a_categorical_column_and_times():
    at = datetime(2024, 5, 1, tzinfo=UTC)
    cells = {"text": [A, A], "at": [at, None]}
    for frame in (pd.DataFrame(cells).astype({"text": "category"}), pl.DataFrame(cells).cast({"text": pl.Categorical})):
        assert [(each.content, each.at) for each in read(frame)] == [(A, at.timestamp() * 10**6), (A, None)]


def test_a_stream_is_taken_only_as_it_is_needed():
    taken = []

    def batches():
        for number in range(100):
            taken.append(number)
            yield pa.record_batch({"text": [A]})

    next(Inputs(pa.RecordBatchReader.from_batches(pa.schema({"text": pa.string()}), batches())).records())
    assert taken == [0]


def test_the_other_functions_take_frames_too(tmp_path):
    frame = pl.DataFrame(ROWS)
    assert [row.id for row in fingerprint(frame, workers=1)] == ["10", "11", "12", "13"]
    index = Index(tmp_path / "index")
    index.add(frame, workers=1)
    assert [row.id for row in index.similar({"id": "new", "text": B}, workers=1)] == ["13"]


def test_a_column_of_paths_is_no_table(tmp_path):
    path = str(save(tmp_path / "a.txt", A))
    assert [row.id for row in dedup(pd.Series([path]), workers=1)] == [path]


def test_a_saved_dataset_is_read_and_written_as_one(tmp_path):
    splits = {"test": ROWS[:1], "train": ROWS[1:]}
    datasets.DatasetDict({name: datasets.Dataset.from_list(rows) for name, rows in splits.items()}).save_to_disk(
        tmp_path / "in"
    )
    assert dedup(tmp_path / "in", text_field="text", out=tmp_path / "out", workers=1).kept.tolist() == KEPT
    assert list(datasets.load_from_disk(tmp_path / "out")["train"]) == [ROWS[1], ROWS[3]]


def test_a_frame_without_rows_has_no_decisions():
    assert len(dedup(pd.DataFrame({"text": []}), workers=1)) == 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.DataFrame({"body": [A]}), r"no column is named 'html' or 'text' \(found: body\)"),
        (pl.DataFrame({"body": [A]}), "found: body"),
        (pa.table({"body": [A]}), "found: body"),
        ([{"body": A}], "found: body"),
        (pd.Series([A * 100]), "^A single column .{0,300}$"),
        (pl.Series([A, None]), "single column"),
        (datasets.Dataset.from_list(ROWS)["text"], "single column"),
        ({"text": [A, B]}, "dict of columns"),
        (datasets.DatasetDict(train=datasets.Dataset.from_list(ROWS)), "splits"),
        ([pa.table({"text": [A]}), Page("a", text=A)], "cannot be mixed"),
    ],
)
def test_what_is_no_table_of_pages_is_refused(given, message):
    with pytest.raises(LshdedupError, match=message):
        dedup(given, workers=1)


def test_sizes_are_bytes():
    assert dedup([{"text": "汉字"}], workers=1).summary.bytes == 6


def test_a_command_loads_neither_polars_nor_datasets(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "lshdedup", "fingerprint", save(tmp_path / "a.txt", A)]
    imports = subprocess.run([*command, "--workers", "1"], capture_output=True, text=True, check=True).stderr
    assert " pyarrow.lib" in imports
    assert not any(f" {name}." in imports for name in ("polars", "datasets"))  # pyarrow itself looks for pandas
