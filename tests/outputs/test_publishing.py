import csv
import json
import os
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lshdedup import LshdedupError, dedup
from lshdedup.outputs.staging import Staging
from lshdedup.outputs.tables import write_table
from lshdedup.scratch import CLAIM
from tests.sources.dumps import parquet, save


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("site/a.txt"), "one")
    save(Path("site/b.txt"), "one")


def run(inputs="site", out="out", **options):
    return dedup(inputs, out=out, workers=1, **options)


def names(folder="."):
    return sorted(os.listdir(folder))


def test_an_earlier_result_is_replaced_only_on_request():
    run()
    with pytest.raises(LshdedupError, match="--overwrite"):
        run()
    run(overwrite=True, prefer=["*b.txt"])
    assert (names(), names("out")) == (["out", "site"], ["b.txt", "decisions.parquet"])


@pytest.mark.parametrize("name", ["notes.txt", "decisions.parquet"])
def test_a_folder_that_is_no_result_is_never_replaced(name):
    save(Path("out", name), parquet([{"mine": 1}]))
    with pytest.raises(LshdedupError, match="not a result"):
        run(overwrite=True)
    assert names("out") == [name]


@pytest.mark.parametrize("out", ["site", "site/clean", ".", "alias", "alias/clean", "site/a.txt"])
def test_the_input_is_never_overwritten(out):
    os.symlink("site", "alias")
    with pytest.raises(LshdedupError, match="overlaps the input"):
        run(out=out, overwrite=True)


def test_a_result_that_the_input_links_to_is_not_replaced():
    run()
    os.symlink("../out/a.txt", "site/link.txt")
    with pytest.raises(LshdedupError, match="link into out"):
        run(overwrite=True)


def test_a_result_can_be_the_next_input():
    run()
    assert [row.id for row in run("out", "again")] == ["out/a.txt"]
    assert pq.read_table("again/decisions.parquet")["id"].to_pylist() == ["out/a.txt"]


def test_an_input_may_not_take_the_place_of_the_decisions():
    save(Path("site/decisions.parquet"), parquet([{"text": "mine"}]))
    with pytest.raises(LshdedupError, match="rename"):
        run()


def test_empty_and_missing_folders_are_fine():
    Path("empty").mkdir()
    for out in ("empty", "new/deep"):
        run(out=out)
        assert names(out) == ["a.txt", "decisions.parquet"]


def test_the_working_folder_is_filled_in_place():
    Path("out").mkdir()
    os.chdir("out")
    run("../site", ".")
    run("../site", ".", overwrite=True, prefer=["*b.txt"])
    assert names() == ["b.txt", "decisions.parquet"]


def test_a_place_that_cannot_be_written_is_refused_before_the_run():
    with pytest.raises(LshdedupError, match=r"Cannot write file/out"):
        run(out=save(Path("file"), "") / "out", progress=lambda *step: pytest.fail("the run began"))


def test_an_interrupted_run_leaves_the_earlier_result():
    def interrupt(stage, done, total):
        if stage == "Writing" and done:
            raise KeyboardInterrupt

    run()
    with pytest.raises(KeyboardInterrupt):
        run(overwrite=True, prefer=["*b.txt"], progress=interrupt)
    assert (names(), names("out")) == (["out", "site"], ["a.txt", "decisions.parquet"])


def test_an_input_that_changes_during_the_run_gives_no_output():
    def edit(stage, done, total):
        if stage == "Writing" and not done:
            save(Path("site/b.txt"), "no longer a copy")

    with pytest.raises(LshdedupError, match=r"b\.txt changed during the run"):
        run(progress=edit)
    assert names() == ["site"]


def test_a_killed_runs_draft_is_cleared_away_and_a_live_ones_is_not():
    save(Path(".lshdedup-draft-0123/new/a.txt"), "left over")
    save(Path(".lshdedup-draft-0123", CLAIM), os.uname().nodename)
    with closing(Staging("other", overwrite=False)) as live:
        run()
        assert Path(live.path).is_dir()
    assert names() == ["out", "site"]


def test_tables_in_each_format():
    table = pa.table({"id": ["a", 'b,"c"\nd'], "similarity": [None, 0.5]})
    for suffix in ("parquet", "jsonl", "CSV"):
        write_table(table, f"t.{suffix}")
    assert pq.read_table("t.parquet").equals(table)
    assert list(map(json.loads, Path("t.jsonl").read_text().splitlines())) == table.to_pylist()
    with open("t.CSV", newline="") as file:
        assert list(csv.reader(file)) == [["id", "similarity"], ["a", ""], ['b,"c"\nd', "0.5"]]
    with pytest.raises(LshdedupError, match=r"\.parquet, \.csv or \.jsonl"):
        write_table(table, "t.xlsx")


def test_csv_cells_cannot_run_as_formulas():
    cells = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1"]
    write_table(pa.table({"id": cells, "n": [-1] * len(cells)}), "t.csv")
    with open("t.csv", newline="") as file:
        assert list(csv.reader(file))[1:] == [[f"'{cell}", "-1"] for cell in cells]


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.csv"])
def test_a_table_replaces_only_an_earlier_one(name):
    rows = pa.table({"id": ["a"], "status": ["unique"]})
    write_table(rows, name)
    write_table(rows, name)
    Path(name).unlink()
    write_table(pa.table({"id": ["a"], "text": ["the only copy"]}), name)
    for content in (Path(name).read_bytes(), b"\xff not a table"):
        Path(name).write_bytes(content)
        with pytest.raises(LshdedupError, match="not an earlier result"):
            write_table(rows, name)
        assert Path(name).read_bytes() == content
