"""What an index stores so that a drop can be confirmed exactly."""

import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from lshdedup import LshdedupError, Page, dedup
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import read_evidence
from lshdedup.matching.verdict.pairs import judge
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.evidence.packing import restore_evidence, shorten_evidence
from lshdedup.sketches.pages import sketch_records
from lshdedup.sources.inputs import Inputs
from tests.index.pages import dump, files, sql, text, texts

SAMPLE = Path(__file__).parents[2] / "data" / "sample"


def stored(serials):
    with Store("index").read() as db:
        return read_evidence(db, serials)


def test_stored_evidence_gives_the_same_verdicts():
    odd = [Page("signs", text=f"{text(1)} +5 C++"), Page("other", text=f"{text(1)} -5 C#"), Page("none", text="?")]
    sketches = sketch_records(list(Inputs([SAMPLE, *odd]).records()), Plan(evidence=True))
    whole = [sketches.evidence[start:stop] for start, stop in sketches.spans]
    restored = list(map(restore_evidence, shorten_evidence(sketches.evidence, sketches.spans)))
    verdicts = set()
    for a, b in combinations(range(len(whole)), 2):
        for threshold in (0.0, 0.8):
            verdicts.add(verdict := judge(whole[a], whole[b], threshold, False))
            assert judge(whole[a], restored[b], threshold, False) == verdict
            assert judge(restored[a], restored[b], threshold, False) == verdict
    assert len({verdict.rule for verdict in verdicts}) > 2


def test_it_takes_at_most_five_bytes_a_word(index):
    """Short posts of words that hardly repeat, in a frame of many blocks."""
    draw = random.Random(0)
    menu = "".join(f"<li><a href=/{number}>Section {number}</a>" for number in range(80))
    posts = [" ".join(f"w{draw.randrange(10**6)}{'.' * (n % 9 == 0)}" for n in range(150)) for _ in range(200)]
    pages = [Page(str(n), html=f"<nav><ul>{menu}</ul></nav><main><p>{post}</main>") for n, post in enumerate(posts)]
    dedup(pages, index="index", workers=1)
    [file] = index.path.glob("evidence-*")
    assert len(stored(range(200))) == 200 and file.stat().st_size < 4.5 * 150 * 200


def test_every_write_stores_it_once(index):
    index.add(texts([0]))
    dedup(texts([1]), index="index", estimate=True)
    with index.writer() as writer:
        writer.offer(*texts([2]))
    assert list(stored(range(9))) == [0, 1, 2]
    [file] = index.path.glob("evidence-*")
    size = file.stat().st_size
    dedup(texts(range(3)), index="index")
    assert file.stat().st_size == size


def test_what_a_killed_writer_left_is_overwritten(index):
    dedup(texts([0]), index="index")
    before = stored([0])
    [file] = index.path.glob("evidence-*")
    file.write_bytes(file.read_bytes() + b"never committed")
    dedup(texts([1]), index="index")
    assert stored([0]) == before and list(stored([1])) == [1] and b"never" not in file.read_bytes()


def test_a_damaged_file_is_refused_and_the_pages_of_a_missing_one_are_counted(index):
    dedup(texts([0]), index="index")
    [file] = index.path.glob("evidence-*")
    file.write_bytes(file.read_bytes()[::-1])
    with pytest.raises(LshdedupError, match="is damaged"):
        dedup(Page("twin", text=text(0)), against="index")
    file.unlink()
    rows = dedup([Page("twin", text=text(0, 1))], against="index")
    assert rows[0].status == "unique" and rows.summary.without_evidence == 1


@pytest.mark.parametrize("left", [0, 2])
def test_a_purge_leaves_none(index, left):
    dedup(texts(range(left + 1)), index="index")
    before = stored(range(3))
    words = before.pop(0)[-60:]
    assert len(np.unique(list(words))) > 30 and words in b"".join(files("index").values())
    index.remove("p0", purge=True)
    assert words not in b"".join(files("index").values())
    assert stored(range(3)) == before


def test_migrate_gives_it_to_pages_that_lack_it(index):
    index.add(dump("texts.jsonl", [*texts([0]), Page("twin", text=text(0, 1))]), workers=1)
    sql("DELETE FROM store.evidence")
    assert index.clusters().summary.without_evidence == 2 and index.clusters().kept.all()
    assert index.migrate(workers=1).pages == 2
    assert index.clusters().summary.without_evidence == 0 and index.clusters()[1].canonical == "p0"


@pytest.mark.parametrize("kept_by", ["add", "dedup"])
def test_equal_bytes_are_twins_however_they_were_read(index, kept_by):
    """Selectors stand in for a newer model."""
    markup = f"<div id=one><p>{text(1)}</div><div id=two><p>{text(2)}</div>"
    for name in ("one", "two"):
        Path(f"{name}.toml").write_text(f'main = "#{name}"')
    if kept_by == "add":
        index.add(Page("old", html=markup), config="one.toml", workers=1)
    else:
        dedup(Page("old", html=markup), index="index", config="one.toml", workers=1)
    assert dedup(Page("new", html=markup), against="index", config="two.toml", workers=1)[0].canonical == "old"
    index.add([], config="two.toml")
    with index.writer() as writer:
        assert writer.offer(Page("new", html=markup)).canonical == "old"
    assert len(sql("SELECT DISTINCT main_digest FROM pages")) == 2
    assert [row.canonical for row in index.clusters(keep="first")] == [None, "old"]


def test_copies_that_a_migration_reads_alike_are_no_collision(index):
    for name in ("one", "two"):
        Path(f"{name}.html").write_text(f"<div id=one><p>{text(1)}</div><div id=two><p>{text(2)}</div>")
        Path(f"{name}.toml").write_text(f'main = "#{name}"')
        index.add(f"{name}.html", config=f"{name}.toml", workers=1)
    migration = index.migrate(workers=1)
    assert (len(migration.changed), migration.collisions) == (1, [])
