"""The passages follow the index through removals, upgrades and interrupted writes."""

import shutil
from pathlib import Path

import pytest

from lshdedup import Index, Page, dedup
from lshdedup.sketches.winnowing import winnow_texts
from tests.index.pages import dump, files, sql, text, texts
from tests.texts import W


def found(index, numbers):
    matches = index.passages([Page(str(number), text=W(f"t{number}x", 30, 60)) for number in numbers], workers=1)
    return [match.id for match in matches], matches.uncovered


def forget_passages():
    """Leave the index as an upgrade from format 1 does."""
    sql("DELETE FROM store.passages; DELETE FROM store.evidence")
    shutil.rmtree("index/search")


def test_replacing_reverting_and_removing(index):
    for number in (1, 2, 1):
        index.add(Page("a", text=text(number)))
        assert found(index, [number]) == (["a"], 0) and found(index, [3 - number]) == ([], 0)
    index.add(Page("copy", text=text(1)))
    index.remove("a")
    assert found(index, [1, 2]) == (["copy"], 0)
    assert sql("SELECT count(*) FROM store.passages") == [(1,)]


def test_purge_leaves_no_hash(index):
    index.add(texts(range(3)))
    [hashes] = winnow_texts([text(1).encode()])
    assert hashes in b"".join(files("index").values())
    index.remove("p1", purge=True)
    left = b"".join(files("index").values())
    shifted = [(int.from_bytes(hashes[at : at + 6], "little") << bits) for at in range(0, 30, 6) for bits in range(3)]
    assert not any((value % 2**48).to_bytes(6, "little")[1:] in left for value in shifted)
    assert found(index, range(3)) == (["p0", "p2"], 0)


def test_dedup_fills_them_too(index):
    dedup(texts(range(3)), index="index", workers=1)
    assert found(index, range(3)) == (["p0", "p1", "p2"], 0)


def test_a_text_that_was_first_seen_outside_main(index):
    index.add(Page("a", html=f"<main><p>{text(1)}</p></main><footer>{text(2)}</footer>"))
    assert found(index, [2]) == ([], 0)
    index.add(Page("b", text=text(2)))
    assert found(index, [2]) == (["b"], 0)


def test_earlier_pages_gain_them_on_a_visit_or_from_migrate(index, cli):
    index.add([*texts([0, 1]), Page("copy", text=text(0)), Page("short", text="Too short to count.")])
    index.add(dump("pages.jsonl", texts([2])))
    index.add(texts([3]), keep_text=True)
    forget_passages()
    assert found(index, range(4)) == ([], 5) and index.info().uncovered == 5
    assert "5 pages not covered" in cli("info", "index").out
    Path("query.txt").write_text(text(0))
    assert "5 pages from an earlier version" in cli("passages", "index", "query.txt").err

    assert [row.change for row in index.add(texts([0]))] == ["unchanged"]
    assert found(index, range(4)) == (["p0", "copy"], 3)
    assert index.migrate(dry_run=True).pages == 2 and index.info().uncovered == 3
    migration = index.migrate()
    lacking_evidence = ["copy", "p1", "short"]
    assert (migration.pages, [page.id for page in migration.waiting], migration.changed) == (2, lacking_evidence, [])
    assert found(index, range(4)) == (["p0", "copy", "p2", "p3"], 1)
    assert (index.info().uncovered, index.info().versions) == (1, 6)
    index.remove("p1")
    assert found(index, [0]) == (["p0", "copy"], 0)


@pytest.mark.parametrize("step", ["building.merge_runs", "freshness.publish"])
@pytest.mark.parametrize("backfill", [False, True])
def test_a_write_that_stops_before_or_after_its_commit(index, monkeypatch, step, backfill):
    index.add(texts(range(2 if backfill else 1)))
    if backfill:
        sql("DELETE FROM store.passages WHERE region = 1; DELETE FROM store.evidence WHERE serial = 1")
        shutil.rmtree("index/search")
    assert found(index, range(2)) == (["p0"], backfill)

    def stop(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"lshdedup.index.search.{step}", stop)
        index.add(texts([1]))
    committed = step == "freshness.publish"
    assert found(Index("index"), range(2)) == ((["p0", "p1"], 0) if committed else (["p0"], backfill))
    index.add(texts([1]))
    assert found(index, range(2)) == (["p0", "p1"], 0)


def test_a_damaged_run_is_built_again(index):
    index.add(texts(range(3)))
    [run] = index.path.glob("search/passages-*")
    run.write_bytes(bytes(run.stat().st_size))
    assert found(Index("index"), range(3)) == (["p0", "p1", "p2"], 0)


def test_full_runs_stay_apart(index, monkeypatch):
    monkeypatch.setattr("lshdedup.index.search.building.LARGEST_RUN", 70_000)  # a page takes 14 KB
    for number in range(4):
        index.add(Page(f"p{number}", text=f"{text(number)} {W('more', 0, 20_000)}"))
    assert len(list(index.path.glob("search/passages-*"))) == 2
    assert found(index, range(4)) == (["p0", "p1", "p2", "p3"], 0)


def test_a_write_of_many_commits_leaves_no_free_space(index, monkeypatch):
    monkeypatch.setattr("lshdedup.index.ingest.writer.FIRST_SECONDS", 0)
    monkeypatch.setattr("lshdedup.index.search.freshness.COMPACTED_BYTES", 0)
    index.add(texts([0]))
    file = index.path / "index.duckdb"
    file.chmod(0o600)
    long = [Page(f"long{number}", text=W(f"l{number}x", 0, 5000)) for number in range(100)]
    index.add(long, workers=1)
    assert sql("SELECT free_blocks < 0.05 * total_blocks FROM pragma_database_size()") == [(True,)]
    assert file.stat().st_mode & 0o777 == 0o600
    assert [match.id for match in index.passages(Page("query", text=W("l7x", 40, 60)))] == ["long7"]
    assert found(index, [0]) == (["p0"], 0)
