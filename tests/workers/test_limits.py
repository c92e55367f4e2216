"""A page past a limit, or one whose worker dies or hangs, costs only itself."""

import os
import signal
import threading
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from lshdedup import Limits, LshdedupError, Page, dedup, fingerprint
from lshdedup.sketches import workers as pool
from tests.texts import W

NESTED = "<div>" * 100_000 + "deep"
FONTS = "".join(f"<font size={number}>" for number in range(3000)) + "<p>x" * 6000 + "</p>"
REOPENED_FONTS = "<p>" + FONTS


def among_twins(html):
    twin = f"<p>{W('a', 0, 50)}</p>"
    return [Page("before", html=twin), Page("odd", html=html), Page("following", html=twin)]


def statuses(rows):
    return [row.status for row in rows]


def test_deep_nesting_runs_out_of_time():
    rows = dedup(among_twins(NESTED), limits=Limits(page_seconds=0.3), workers=1)
    assert statuses(rows) == ["canonical", "error", "duplicate"]
    assert "0.3 seconds (--page-seconds)" in rows[1].reason


def test_unclosed_fonts_run_out_of_memory(capfd):
    rows = dedup(among_twins(REOPENED_FONTS), limits=Limits(page_memory=100 * 2**20), workers=1)
    assert statuses(rows) == ["canonical", "error", "duplicate"]
    assert "100 MB" in rows[1].reason and "--page-memory" in rows[1].reason
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", ["html", "text"])
def test_long_prose_is_not_charged_for_the_room_to_hash_it(kind):
    prose = f"<p>{W('a', 0, 100)}</p>\n" * 8000
    pages = [Page(name, **{kind: prose}) for name in "ab"]
    assert statuses(dedup(pages, limits=Limits(page_memory=20 * len(prose)), workers=2)) == ["canonical", "duplicate"]


def test_a_page_past_the_size_limit():
    rows = dedup(among_twins("word " * 1000), limits=Limits(page_bytes=4000))
    assert statuses(rows) == ["canonical", "error", "duplicate"]
    assert "--page-bytes" in rows[1].reason


def test_a_limit_must_be_positive():
    with pytest.raises(LshdedupError, match="above zero"):
        Limits(page_seconds=0)


@contextmanager
def signalling(monkeypatch, number, times):
    """Send a signal to each of the first workers that start on the page called `odd`."""
    sketch, sent = pool.Worker.sketch, []

    def send_when_there(worker, place, finished):
        while not finished.is_set():
            if worker.state[0] == place:
                sent.append(worker.process.pid)
                os.kill(worker.process.pid, number)
                return
            time.sleep(0.001)

    def watched(worker, batch, plan):
        places = [place for place, record in enumerate(batch) if record.id == "odd" and record.kind == "html"]
        finished = threading.Event()
        if places and len(sent) < times:
            threading.Thread(target=send_when_there, args=(worker, places[0], finished)).start()
        try:
            return sketch(worker, batch, plan)
        finally:
            finished.set()

    monkeypatch.setattr(pool.Worker, "sketch", watched)
    yield
    assert len(sent) == times


SLOW = "<div>" * 12_000 + W("z", 0, 50)  # long enough to be caught in the act


def test_a_worker_killed_by_chance_costs_nothing(monkeypatch):
    with signalling(monkeypatch, signal.SIGKILL, times=1):
        rows = dedup(among_twins(SLOW), workers=1)
    assert statuses(rows) == ["canonical", "unique", "duplicate"]


def test_a_page_that_kills_two_workers_is_an_error(monkeypatch):
    with signalling(monkeypatch, signal.SIGSEGV, times=2):
        rows = dedup(among_twins(SLOW), workers=1)
    assert statuses(rows) == ["canonical", "error", "duplicate"]
    assert "the worker died" in rows[1].reason


def test_a_hung_worker_costs_its_page(monkeypatch):
    with signalling(monkeypatch, signal.SIGSTOP, times=1):
        rows = dedup(among_twins(SLOW), limits=Limits(page_seconds=0.6), workers=1)
    assert statuses(rows) == ["canonical", "error", "duplicate"]
    assert "--page-seconds" in rows[1].reason


def test_workers_that_died_while_idle_are_replaced():
    pages = among_twins("<p>other words</p>" * 20_000)
    first = dedup(pages, workers=1)
    assert pool._idle
    for worker in pool._idle:
        with suppress(psutil.Error):
            psutil.Process(worker.process.pid).kill()
    assert dedup(pages, workers=1) == first


def test_a_small_run_needs_no_worker_and_gives_the_rows_of_one(monkeypatch):
    pages = [*among_twins("<h1>Other</h1><p>words</p>"), Page("text", text=W("a", 0, 50))]
    with monkeypatch.context() as patch:
        patch.delattr(pool.Crew, "sketch")
        here = dedup(pages), fingerprint(pages, text=True, markdown=True)
    monkeypatch.setattr("lshdedup.sketches.workers.SMALL_BYTES", 0)
    assert here == (dedup(pages), fingerprint(pages, text=True, markdown=True))
