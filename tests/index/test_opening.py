import json
import os
import shutil
from pathlib import Path

import duckdb
import pytest

from lshdedup import Index, LshdedupError, Page
from tests.index.pages import dump, files, finds_itself, like, sql, text, texts

COMMANDS = (
    "add index texts.jsonl",
    "similar index texts.jsonl",
    "clusters index",
    "remove index p0 --purge",
    "info index",
    "dedup texts.jsonl --index index",
    "dedup texts.jsonl --against index",
)


def assert_refused(cli, message, commands=COMMANDS):
    dump("texts.jsonl", texts([0]))
    before = files(".")
    for command in commands:
        run = cli(*command.split())
        assert run.status == 2 and message in run.err and run.err.count("\n") == 1, command
        assert files(".") == before, command


@pytest.mark.parametrize("name", ["notes.txt", "search/manifest", "index.duckdb.bak", "index.draft.txt"])
def test_a_folder_of_other_files_is_left_alone(index, cli, name):
    (index.path / name).parent.mkdir(parents=True)
    (index.path / name).write_text("mine")
    assert_refused(cli, "not an lshdedup index")


def test_a_file_is_no_index(index, cli):
    index.path.write_text("mine")
    assert_refused(cli, "not an lshdedup index")


def test_another_programs_database_is_left_alone(index, cli):
    index.path.mkdir()
    sql("CREATE TABLE mine AS SELECT 1")
    assert_refused(cli, "not an lshdedup index")


@pytest.mark.parametrize("content", [b"", b"mine" * 5000], ids=["empty", "text"])
def test_a_file_that_is_no_database_is_left_alone(index, cli, content):
    index.path.mkdir()
    (index.path / "index.duckdb").write_bytes(content)
    assert_refused(cli, "could not be used")


def test_only_adding_makes_an_index(index, cli):
    assert_refused(cli, "There is no index at index", [*COMMANDS[1:5], COMMANDS[6]])
    assert cli("add", "index", "missing.jsonl").status == 2
    assert not index.path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [(None, "has format 3"), ({"hash": 2}, "hash 2, not 1"), ({"shingle_size": 3}, "shingle size 3, not 5")],
)
def test_another_format_or_setting_is_named(index, cli, change, message):
    index.add(texts([0]))
    settings = json.loads(sql("SELECT value FROM store.meta WHERE name = 'settings'")[0][0])
    name, value = ("settings", json.dumps(settings | change)) if change else ("format", 3)
    sql(f"UPDATE store.meta SET value = '{value}' WHERE name = '{name}'")
    assert_refused(cli, message)


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda file: file.write_bytes(b""),
    "cut": lambda file: os.truncate(file, file.stat().st_size // 2),
    "overwritten": lambda file: file.write_bytes(b"\x7f" * file.stat().st_size),
    "extended": lambda file: file.write_bytes(file.read_bytes() + b"\x7f" * 999),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_search_tables_are_rebuilt(index, damage):
    index.add(texts(range(200)), workers=1)
    index.remove("p0")
    for kind in ("manifest", "signatures", "sketches", "pages", "names", "ids", "retired", "bands"):
        [file] = index.path.glob(f"search/{kind}*")
        DAMAGE[damage](file)
        assert finds_itself(Index("index"), range(1, 9)) and not like(Index("index"), text(0)), kind
    assert finds_itself(index, range(1, 200))


def test_an_open_index_survives_its_tables(index):
    index.add(texts(range(200)), workers=1)
    for damage in ("emptied", "deleted"):
        assert like(index, text(199)) == like(index, text(199)) == ["p199"]
        DAMAGE[damage](*index.path.glob("search/signatures*"))
        assert like(index, text(199)) == ["p199"]
    shutil.rmtree(index.path / "search")
    index.add(texts([200]))
    assert finds_itself(index, range(201))


def test_a_cut_database_is_named(index, cli):
    index.add(texts(range(3)))
    os.truncate(index.path / "index.duckdb", 20_000)
    assert_refused(cli, "could not be used")


def test_a_restored_database_wins_over_newer_tables(index):
    index.add(texts([0]))
    shutil.copy("index/index.duckdb", "backup")
    index.add(texts([1]))
    shutil.copy("backup", "index/index.duckdb")
    assert not like(Index("index"), text(1))
    index.add(texts([2]))
    assert finds_itself(index, [0, 2]) and not like(index, text(1))


@pytest.mark.parametrize("tables", [True, False])
def test_a_read_only_copy_answers_and_stays_as_it_is(index, monkeypatch, tables):
    index.add([*texts(range(3)), Page("twin", text=text(0, 1))])
    shutil.copytree("index", "copy", copy_function=shutil.copy, ignore=None if tables else lambda *_: ["search"])
    before = files("copy")
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # permissions do not bind root
    assert like(Index("copy"), text(0)) == ["p0", "twin"]
    assert [row.status for row in Index("copy").clusters()].count("duplicate") == 1
    assert files("copy") == before


def test_odd_names_stay_text(tmp_path):
    index = Index(tmp_path / "it's a [new] *index; é")
    ids = ["'); DROP TABLE store.versions; --", "a\0b", "頁", "\ud800", " "]
    index.add([Page(id, text=text(0)) for id in ids])
    assert [len(index.similar(id=id)) for id in ids] == [4] * 5
    assert all(row.removed for row in index.remove(ids, purge=True))


@pytest.mark.parametrize(("path", "message"), [("why?/index", "question mark"), ("s3://bucket/index", "local folder")])
def test_paths_that_cannot_hold_an_index(path, message):
    with pytest.raises(LshdedupError, match=message):
        Index(path)


def test_a_sql_session_is_named_and_stops_no_search(index, monkeypatch):
    index.add(texts([0]))
    monkeypatch.setattr("lshdedup.index.store.database.WAIT_SECONDS", 0.1)
    with duckdb.connect("index/index.duckdb"):
        assert like(Index("index"), text(0)) == ["p0"]
        with pytest.raises(LshdedupError, match="is held by"):
            index.add(texts([1]))
    assert index.add(texts([1])).counts == {"new": 1}
