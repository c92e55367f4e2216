"""One page at a time, with the verdicts of a batch run and the changes of `add`."""

import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lshdedup import Index, Limits, LshdedupError, Page, dedup
from tests.changes.site import NEW_FRAME, day, html, page
from tests.index.pages import like, sql, text, texts, wait_until
from tests.texts import W


@pytest.fixture
def patient(monkeypatch):
    """Nothing is committed unless a test asks."""
    monkeypatch.setattr("lshdedup.index.ingest.offers.writer.COMMIT_SECONDS", 3600)


def offer(index, pages, flush_after=(), **options):
    with index.writer(**options) as writer:
        rows = []
        for place, each in enumerate(pages):
            rows.append(writer.offer(each))
            if place in flush_after:
                writer.flush()
        return rows


def verdicts(rows):
    return [(row.status.replace("canonical", "unique"), row.canonical, row.similarity) for row in rows]


def varied_pages(seed):
    """Chains of edits, repeated ids, and pairs that a batch run refuses or calls empty."""
    draw = random.Random(seed)
    sums = " ".join(f"line {number} gives {{0}}{number}" for number in range(20))
    contents = [{"text": text(draw.randrange(4), draw.randrange(30))} for _ in range(40)]
    contents += [{"text": each} for each in (sums.format("+"), sums.format("-"), "", "?!", "yes", "Yes.")]
    contents += [{"text": f"---\ntitle: {title}\n---\nSee the picture."} for title in "aab"]
    contents += [{"html": html(number, **parts)} for number in (1, 2) for parts in ({}, NEW_FRAME, {"token": "b"})]
    contents += [{"html": html(3, title=f"Comic {n}", extra=f"<img src=/comic-{n}.png>")} for n in "xyy"]
    contents += [{"html": f"<title>Gallery</title><main><img src=/{n}.jpg> Next picture</main>"} for n in "xyy"]
    draw.shuffle(contents)
    return [Page(f"p{draw.randrange(40)}", **content) for content in contents]


@pytest.mark.parametrize(("seed", "threshold"), [(0, 0.8), (1, 0.6)])
def test_the_rows_are_those_of_dedup_and_add(index, patient, seed, threshold):
    pages = varied_pages(seed)
    pages += pages[::3]
    rows = offer(index, pages[:45], [20], threshold=threshold) + offer(index, pages[45:], [20], threshold=threshold)
    batch = dedup(pages, threshold=threshold, keep="first", page_only=True, workers=1)
    assert verdicts(rows) == verdicts(batch)
    assert {row.status for row in rows} == {"unique", "duplicate", "empty"}
    assert [row.change for row in rows] == [row.change for row in Index("added").add(pages, workers=1)]
    history = "SELECT id, version, change, regions, sha256, main_digest, words FROM versions ORDER BY ALL"
    assert sql(history) == sql(history, "added")
    hashes = "SELECT digest, hashes FROM store.passages JOIN store.regions USING (region) ORDER BY ALL"
    assert sql(hashes) == sql(hashes, "added") != []


def test_each_change_gets_its_name_also_out_of_order(index, patient):
    edits = [{}, {}, {"token": "b"}, {"footer": "Moved."}, {"title": "News"}, {"extra": "<p>The bridge is closed.</p>"}]
    pages = [page(0, day(2 + number), **parts) for number, parts in enumerate(edits)] + [page(0, day(1))]
    rows = offer(index, pages, [0, 2])
    names = ["new", "unchanged", "cosmetic", "template", "metadata", "content", "unchanged"]
    assert [row.change for row in rows] == names
    assert {row.canonical for row in rows[1:]} == {pages[0].id}


def test_a_kept_page_counts_until_it_is_removed(index):
    offer(index, [Page("a", text=text(1)), Page("a", text=text(2)), Page("dropped", text=text(1, 6))])
    rows = offer(index, [Page("b", text=text(1, 1)), Page("c", text=text(1, 14))])
    assert [row.canonical for row in rows] == ["a", None]  # and never the page that was dropped
    assert dedup([Page("d", text=text(2))], against=index.path, workers=1)[0].canonical == "a"
    with index.writer() as writer:
        index.remove("a")
        assert writer.offer(Page("e", text=text(2))).status == "unique"


def test_pages_from_add_are_canonicals_too(index):
    sums = "{0}5 and {0}6 and {0}7 are the changes of this week"
    index.add([*texts(range(200)), Page("sums", text=sums.format("+")), page(1, None)], workers=1)
    index.add(Page("kept", text=text("kept")), keep_text=True)
    pages = [Page("a", text=text(7, 1)), Page("b", text=text("kept", 1)), Page("c", text=sums.format("-"))]
    pages += [Page("d", html=html(1, token="b"))]
    found = [(row.canonical, row.verified) for row in offer(index, pages)]
    assert found == [("p7", "exact"), ("kept", "exact"), (None, None), (page(1, None).id, "exact")]
    rows = offer(index, [Page("p8", text=text(8, 1)), Page("f", text=text(8))], [0])
    assert [(row.change, row.canonical) for row in rows] == [("content", "p8"), ("new", "p8")]


def test_a_commit_changes_no_canonical(index, patient):
    added, offered, between = (W("c", start, start + 204) for start in (0, 28, 14))
    index.add(Page("added", text=added))
    with index.writer() as writer:
        writer.offer(Page("offered", text=offered))
        before = writer.offer(Page("a", text=between))
        writer.flush()
        assert writer.offer(Page("b", text=between)).canonical == before.canonical == "offered"


def test_bad_pages_and_bad_calls(index):
    with index.writer(limits=Limits(page_bytes=2000)) as writer:
        rows = [writer.offer(Page("big", html="word " * 1000)), writer.offer(Page("when", text="a", at="soon"))]
        with pytest.raises(LshdedupError, match="one Page"):
            writer.offer("page.html")
        assert writer.offer(Page("good", text=text(1))).status == "unique"
    assert [(row.change, row.status) for row in rows] == [("error", "error")] * 2
    assert "--page-bytes" in rows[0].reason and "soon" in rows[1].reason
    assert index.info().pages == 1
    with pytest.raises(LshdedupError, match="closed"):
        writer.offer(Page("late", text="a"))


def test_others_see_a_page_though_no_more_come(index, monkeypatch):
    monkeypatch.setattr("lshdedup.index.ingest.offers.writer.COMMIT_SECONDS", 0.01)
    with index.writer() as writer, Index("index").writer() as other:
        writer.offer(Page("a", text=text(1)))
        wait_until(lambda: like(Index("index"), text(1)))
        assert other.offer(Page("b", text=text(1))).canonical == "a"


def test_races(index, patient):
    with index.writer() as first, index.writer() as second, ThreadPoolExecutor(4) as threads:
        rows = threads.map(first.offer, [Page(f"t{number}", text=text(1)) for number in range(8)])
        assert sorted(row.status for row in rows) == ["duplicate"] * 7 + ["unique"]
        assert second.offer(Page("rival", text=text(1))).status == "unique"
    assert index.info().pages == 9


def test_a_failed_commit_is_reported_and_loses_nothing(index, monkeypatch):
    def full(*arguments):
        failures.append(1)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("lshdedup.index.ingest.offers.writer.COMMIT_SECONDS", 0.01)
    with index.writer() as writer:
        with monkeypatch.context() as patch:
            failures = []
            patch.setattr("lshdedup.index.search.building.merge_runs", full)
            writer.offer(Page("a", text=text(1)))
            wait_until(lambda: failures)
            with pytest.raises(LshdedupError, match="free some disk space"):
                writer.offer(Page("refused", text=text(2)))
        assert writer.offer(Page("b", text=text(1))).canonical == "a"
    assert sql("SELECT id FROM versions ORDER BY id") == [("a",), ("b",)]


def test_a_kill_loses_only_what_was_not_flushed(index):
    script = f"""if True:
        import os, lshdedup, lshdedup.index.ingest.offers.writer as module
        module.COMMIT_SECONDS = 3600
        writer = lshdedup.Index("index").writer()
        writer.offer(lshdedup.Page("flushed", text={text(1)!r}))
        writer.flush()
        writer.offer(lshdedup.Page("lost", text={text(2)!r}))
        os.kill(os.getpid(), 9)
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert [row.canonical for row in offer(index, texts([1, 2]))] == ["flushed", None]
