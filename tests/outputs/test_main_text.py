"""What `--main-text` and `--decisions` write, as the libraries of its users see it."""

import json
import os
import random
import tempfile
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lshdedup import LshdedupError, dedup
from tests.sources.dumps import arrow, as_csv, jsonl, parquet, save
from tests.texts import W

A, B, C = W("a", 0, 30), W("b", 0, 30), W("c", 0, 30)
OWN = ["id", "url", "title", "text", "at", "cluster_size"]
ROWS = [
    {"id": "a", "url": "https://a.test/a", "text": A, "date": "2024-05-01", "lang": "en", "score": 1},
    {"id": "b", "url": "https://a.test/b", "text": A, "date": "2024-05-02", "lang": "de", "score": 9},
    {"id": "c", "url": "https://a.test/c", "text": B, "date": "2024-05-03", "lang": "fr", "score": 5},
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


def texts(inputs, **options):
    dedup(inputs, out="out", main_text=True, overwrite=True, workers=1, **options)
    return pq.read_table("out/pages.parquet")


GIVEN = {
    "jsonl": lambda: save(Path("t.jsonl"), jsonl(ROWS)),
    "array": lambda: save(Path("t.json"), json.dumps(ROWS)),
    "csv": lambda: save(Path("t.csv"), as_csv(ROWS)),
    "parquet": lambda: save(Path("t.parquet"), parquet(ROWS)),
    "arrow": lambda: save(Path("t.arrow"), arrow(ROWS)),
    "pandas": lambda: pd.DataFrame(ROWS).astype({"lang": "category"}),
    "polars": lambda: pl.DataFrame(ROWS).cast({"lang": pl.Categorical}),
    "dicts": lambda: iter(ROWS),
}


@pytest.mark.parametrize("given", GIVEN)
def test_the_best_ranked_row_comes_out_with_its_other_columns_and_its_time(given):
    table = texts(GIVEN[given](), rank="score")
    assert table.column_names == [*OWN, "date", "lang", "score"]
    assert table["at"].to_pylist() == [datetime(2024, 5, day, tzinfo=UTC) for day in (2, 3)]
    expected = [row | {"score": str(row["score"])} if given == "csv" else row for row in ROWS[1:]]
    assert table.drop_columns(["title", "at", "cluster_size"]).to_pylist() == expected
    rows = pq.read_table("out/decisions.parquet", columns=["url", "kept_url"]).to_pylist()
    assert [tuple(row.values()) for row in rows if row["kept_url"]] == [("https://a.test/a", "https://a.test/b")]


def test_a_frame_is_filtered_by_the_mask():
    frame = pd.DataFrame(ROWS, index=[7, 3, 5])
    assert list(frame[dedup(frame, workers=1).kept].id) == ["a", "c"]
    kept = dedup(frame, rank="score", workers=1).kept
    assert list(frame[kept].id) == list(pl.DataFrame(ROWS).filter(kept)["id"]) == ["b", "c"]


def test_cells_stay_with_their_rows_across_batches_and_files():
    rows = [{"text": W(f"p{number % 2500}x", 0, 8), "number": number} for number in range(5000)]
    save(Path("in/1.parquet"), parquet(rows[:2100], row_group_size=700))
    save(Path("in/2.txt"), C)
    save(Path("in/3.jsonl"), jsonl(rows[2100:2300]) + b"broken\n" + jsonl(rows[2300:]))
    written = texts("in", keep="first").select(["text", "number"]).to_pylist()
    assert written == [*rows[:2100], {"text": C, "number": None}, *rows[2100:2500]]


def test_parquet_keeps_its_types():
    cells = {
        "price": pa.array([Decimal("1.50")], pa.decimal128(5, 2)),
        "small": pa.array([1], pa.int8()),
        "vector": pa.array([[1, 2]], pa.list_(pa.float32(), 2)),
        "seen": pa.array([1], pa.timestamp("ns", "Asia/Tokyo")),
    }
    path = save(Path("t.parquet"), parquet(pa.table({"text": [A], **cells})))
    assert texts(path).drop_columns(OWN) == pq.read_table(path).drop_columns("text")


def test_types_that_some_readers_lack_become_ones_that_all_have(tmp_path):
    ids = pa.array([UUID(int=7).bytes], pa.uuid())
    cells = {
        "map": (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), [{"key": "a", "value": 1}]),
        "uuid": (ids, str(UUID(int=7))),
        "uuids": (pa.ListArray.from_arrays([0, 1], ids), f'["{UUID(int=7)}"]'),
        "json": (pa.array(["{}"], pa.json_()), "{}"),
        "hash": (pa.array([b"ab"], pa.binary(2)), b"ab"),
        "price": (pa.array([Decimal("1.5")], pa.decimal32(3, 1)), Decimal("1.5")),
        "tensor": (pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 2))), [1, 1]),
        "view": (pa.array([[1]], pa.list_view(pa.int8())), "[1]"),
    }
    table = pa.table({"text": [A]} | {name: column for name, (column, _) in cells.items()})
    dedup(table, out="out", main_text=True, decisions="rows.csv", workers=1)
    loaded = datasets.Dataset.from_parquet("out/pages.parquet", cache_dir=tmp_path / "cache")
    assert loaded.remove_columns(OWN)[0] == {name: value for name, (_, value) in cells.items()}
    assert len(pl.read_parquet("out")) == len(pd.read_parquet("out")) == len(duckdb.read_parquet("out").fetchall()) == 1


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2.5], [1.0, 2.5]),
        ([1, "x"], ["1", "x"]),
        ([None, None], [None, None]),
        ([{}, {}], ["{}", "{}"]),
        ([[], ["x"]], [[], ["x"]]),
        ([[1], "x"], ["[1]", "x"]),
        ([{"a": 1}, {"a": "x", "b": [2]}], [{"a": "1", "b": None}, {"a": "x", "b": [2]}]),
        ([[{"a": 1}], [{"b": 2}]], [[{"a": 1, "b": None}], [{"a": None, "b": 2}]]),
        (["\ud800", True], ["\\ud800", "true"]),
    ],
)
@pytest.mark.parametrize("apart", [False, True])
def test_a_column_of_several_types_gets_one_that_holds_them(values, expected, apart):
    save(Path("in/1.jsonl"), jsonl([{"text": A, "cell": values[0]}]))
    save(Path("in/3.jsonl"), jsonl([{"text": B, "cell": values[1]}]))
    if apart:
        save(Path("in/2.txt"), C)
    assert texts("in")["cell"].to_pylist()[:: 1 + apart] == expected


def test_any_json_can_be_carried():
    chance = random.Random(1)

    def value(depth):
        kind = chance.randrange(3 if depth else 1)
        if kind == 0:
            return chance.choice([None, None, None, 1, 2**63 + 1, -(2**62) - 1, 0.5, True, "é", "\ud800"])
        items = [value(depth - 1) for _ in range(chance.randrange(3))]
        return items if kind == 1 else {chance.choice("ab"): item for item in items}

    rows = [{"text": text, **{f"c{place}": value(3) for place in range(400)}} for text in (A, B, C)]
    save(Path("in/1.jsonl"), jsonl(rows[:2]) + b"broken\n" + jsonl(rows[2:]))
    table = texts("in")
    for name in table.column_names[len(OWN) :]:
        assert table[name].is_null().to_pylist() == [row[name] is None for row in rows]


def test_a_column_with_the_name_of_one_of_ours_is_not_lost():
    html = f"<title>Own</title><main><p>{A}</p></main>"
    rows = [{"slug": "s", "id": 1, "body": html, "Title": "Given", "text": "old", "input_text": "older"}]
    rows.append(rows[0] | {"body": f"<p>{B}</p>"})
    first, second = (
        texts(rows, id_field="slug", html_field="body").drop_columns(["url", "at", "cluster_size"]).to_pylist()
    )
    carried = {"slug": "s", "input_id": 1, "input_Title": "Given", "input_input_text": "old", "input_text": "older"}
    assert first == {"id": "s", "title": "Own", "text": A, **carried}
    assert second["title"] == "Given"


def test_joined_columns_are_also_carried():
    (row,) = texts([{"q": "Why?", "a": "Because."}], text_field=["q", "a"]).to_pylist()
    assert (row["text"].split(), row["q"], row["a"]) == (["Why?", "Because."], "Why?", "Because.")


def test_too_many_columns_are_refused():
    with pytest.raises(LshdedupError, match="2,000 columns"):
        texts({"text": A, f"key {number}": 1} for number in range(2001))


def test_texts_wait_in_the_scratch_folder(monkeypatch):
    folders, real = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **given: folders.append(given.get("dir")) or real(**given))
    os.mkdir("room")
    texts(ROWS, scratch="room")
    assert folders and all(Path(folder).resolve().is_relative_to(Path("room").resolve()) for folder in folders)


@pytest.mark.parametrize("index", [None, "seen"])
@pytest.mark.parametrize("main_text", [False, True])
def test_with_decisions_elsewhere_the_folder_loads_as_it_is(tmp_path, main_text, index):
    save(Path("in/1.parquet"), parquet(ROWS[::2]))
    save(Path("in/2.parquet"), parquet(ROWS[1:2]))
    for overwrite in (False, True):
        dedup("in", out="out", decisions="rows.parquet", main_text=main_text, overwrite=overwrite, index=index)
    loaded = [
        pd.read_parquet("out")["text"],
        pl.read_parquet("out")["text"],
        duckdb.sql("SELECT text FROM 'out/*.parquet'").fetchnumpy()["text"],
        datasets.load_dataset("out", split="train", cache_dir=tmp_path / "cache")["text"],
    ]
    assert list(map(list, loaded)) == [[A, B]] * 4
    assert list(pd.read_parquet("rows.parquet").status) == ["canonical", "unique", "duplicate"]


@pytest.mark.parametrize("load", [pd.read_parquet, pd.read_csv, lambda name: pd.read_json(name, lines=True)])
def test_decisions_need_no_folder(load):
    name = {pd.read_parquet: "rows.parquet", pd.read_csv: "new/rows.csv"}.get(load, "rows.jsonl")
    for _ in range(2):
        dedup(ROWS, decisions=name, workers=1)
    assert list(load(name).status) == ["canonical", "duplicate", "unique"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out/rows.parquet", "lies in the output"),
        ("in/rows.parquet", "lies in the input"),
        ("in/t.jsonl", "not an earlier result"),
        ("in/t.jsonl/rows.csv", "no folder"),
        ("rows.xlsx", "format"),
    ],
)
def test_a_bad_place_for_decisions_is_refused_before_the_run(name, message):
    save(Path("in/t.jsonl"), jsonl(ROWS))
    with pytest.raises(LshdedupError, match=message):
        dedup("in", out="out", decisions=name, progress=lambda *_: pytest.fail("it has started"))
    assert os.listdir() == ["in"]


def test_a_folder_of_main_text_with_other_files_is_never_replaced():
    texts(ROWS, decisions="rows.csv")
    assert os.listdir("out") == ["pages.parquet"]
    save(Path("out/pages-of-mine.parquet"), parquet(ROWS))
    with pytest.raises(LshdedupError, match="not a result"):
        texts(ROWS, decisions="rows.csv")


def test_the_summary_names_what_to_load(cli):
    command = ("dedup", save(Path("t.jsonl"), jsonl(ROWS)), "--out", "out", "--main-text", "--overwrite")
    assert "Load out/pages.parquet" in cli(*command).out
    assert cli(*command, "--decisions", "rows.csv").out.endswith("Output: out\nDecisions: rows.csv\n")
