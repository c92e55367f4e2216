"""`lshdedup dedup` as a person and a script see it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.texts import W

SAMPLE = Path(__file__).parents[2] / "data" / "sample"
FIELDS = {"id", "status", "canonical", "similarity", "verified", "reason"}
FIELDS |= {"source", "record", "canonical_source", "canonical_record", "basis", "url", "kept_url", "excluded_by"}
FIELDS |= {"lookalike", "lookalike_similarity", "kept_apart", "cluster_size"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("site").mkdir()
    Path("site/a.txt").write_text(W("a", 0, 104))
    Path("site/b.txt").write_text(W("a", 0, 94))
    Path("site/c.md").write_text(W("c", 0, 100))


def test_the_sample_shows_what_its_readme_says(cli, monkeypatch):
    monkeypatch.chdir(SAMPLE)
    assert {row["id"]: row["canonical"] for row in cli("dedup", ".", "--json").rows} == {
        "coast-digest/lighthouse-shines-again.html": "harbour-times/lighthouse.html",
        "harbour-times/lighthouse-early-edition.html": "harbour-times/lighthouse.html",
        "harbour-times/lighthouse.html": None,
        "harbour-times/ferry.html": None,
        "harbour-times/market.html": None,
        "notes/winding-draft.md": "notes/winding.md",
        "notes/winding.md": None,
    }


def test_rows(cli):
    run = cli("dedup", "./site/", "--json")
    assert (run.status, run.err) == (0, "")
    assert all(row.keys() == FIELDS for row in run.rows)
    assert [(row["id"], row["status"], row["reason"]) for row in run.rows] == [
        ("site/a.txt", "canonical", "longer main text"),
        ("site/b.txt", "duplicate", None),
        ("site/c.md", "unique", None),
    ]
    dropped = run.rows[1]
    assert (dropped["similarity"], dropped["verified"], dropped["canonical_record"]) == (0.9, "exact", 1)
    assert dropped["canonical"] == dropped["canonical_source"] == "site/a.txt"


@pytest.mark.parametrize(
    ("options", "dropped"),
    [
        (["--threshold", "0.95"], []),
        (["--estimate"], [("site/b.txt", "estimate")]),
        (["--prefer", "*/b.*"], [("site/a.txt", "exact")]),
    ],
)
def test_options(cli, options, dropped):
    rows = cli("dedup", "site", "--json", *options).rows
    assert [(row["id"], row["verified"]) for row in rows if row["status"] == "duplicate"] == dropped


def test_the_summary(cli):
    Path("site/blank.txt").write_text("...")
    Path("site/logo.png").write_bytes(b"\x89PNG")
    lines = [line.split() for line in cli("dedup", "site").out.splitlines()]
    assert lines[0][:3] == ["Read", "4", "pages"]
    counts = {"kept": "3", "dropped": "1", "empty": "1", "failed": "0", "skipped": "1"}
    assert {line[0]: line[1] for line in lines[1:6]} == counts
    assert ["1", "site/a.txt"] in lines
    assert ["0.900", "site/b.txt", "site/a.txt"] in lines


def test_a_bad_record_is_named_and_the_run_goes_on(cli):
    Path("site/dump.jsonl").write_text('{"text": "one"}\n{"text": \n{"text": "one"}\n')
    run = cli("dedup", "site", "--json")
    assert run.status == 1
    assert [row["status"] for row in run.rows[3:]] == ["canonical", "error", "duplicate"]
    assert run.err.startswith("lshdedup: site/dump.jsonl, record 2: the row is not valid JSON")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["site", "--threshold", "0.2"], "from 0.3 to 1"),
        (["site", "--threshold", "nan"], "from 0.3 to 1"),
        (["site", "--shingle", "0"], "from 1 to 13"),
        (["site", "--shingle", "2", "--index", "index"], "An index has shingles of 5"),
        (["site", "--shingle", "2", "--against", "index"], "An index has shingles of 5"),
        (["site", "--threshold", "high"], "--threshold"),
        (["site", "--keep", "worst"], "choose one of best"),
        (["site", "--workers", "0"], "1 or more"),
        (["site", "--memory", "lots"], "not a size"),
        (["site", "--config", "none.toml"], "none.toml"),
        (["site", "--config", "bad.toml"], "div["),
        (["site", "--main-text"], "--out"),
        (["site", "--scratch", "nowhere"], "nowhere"),
        (["site", "--treshold", "1"], "--threshold"),
        (["site", "--out", "out", "--index", "out/index"], "lies in the output"),
        (["site", "--out", "out", "--index", "site/index"], "lies in the input"),
        ([], "INPUT"),
    ],
)
def test_a_wrong_command_gets_one_line(cli, arguments, cause):
    Path("bad.toml").write_text('main = "div["')
    run = cli("dedup", *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_ids_cannot_drive_the_terminal(cli):
    rows = [{"id": f"\x1b[2J\u202e[bold]{name}\n", "text": "the same"} for name in "ab"]
    run = cli("dedup", "-", stdin="\n".join(map(json.dumps, rows)).encode())
    assert r"\x1b[2J\u202e[bold]a\n" in run.out
    assert not {"\x1b", "\u202e"} & set(run.out)


def test_a_terminal_that_has_only_ascii():
    Path("site/a.txt").rename("site/café.txt")
    command, env = [sys.executable, "-m", "lshdedup", "dedup", "site"], os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"site/caf\xe9.txt" in subprocess.check_output(command, env=env)


@pytest.mark.parametrize(("keep", "kept"), [("oldest", "site/b.txt"), ("newest", "site/a.txt")])
def test_files_are_as_old_as_their_last_change(cli, keep, kept):
    os.utime("site/b.txt", (1e9, 1e9))
    rows = cli("dedup", "site", "--json", "--keep", keep).rows
    assert [(row["id"], row["reason"]) for row in rows if row["status"] == "canonical"] == [(kept, keep)]


@pytest.mark.parametrize("arguments", [[], ["ledger"]])
def test_no_command_shows_the_help(cli, arguments):
    run = cli(*arguments)
    assert run.status == 2 and "\nCommands:\n" in run.err


def test_the_report_may_lie_in_the_output(cli):
    assert cli("dedup", "site", "--out", "out", "--report", "out/report.html").status == 0
    assert {path.name for path in Path("out").iterdir()} == {"a.txt", "c.md", "decisions.parquet", "report.html"}


def test_the_command_loads_no_library_that_it_does_not_use(tmp_path):
    (tmp_path / "a.txt").write_text("some words")
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import lshdedup.__main__"
    run = subprocess.run([sys.executable, "-c", program, "dedup", tmp_path, "--json"], capture_output=True, check=True)
    loaded = set(run.stdout.decode().splitlines()[-1].split())
    assert "pyarrow" in loaded and loaded.isdisjoint({"pandas", "rich", "jinja2", "datasketch", "lshdedup.index"})
