"""Real processes, real kills and real refusals to write."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from lshdedup import Index, Page
from lshdedup.index.store.database import Store
from tests.index.pages import dump, files, finds_itself, like, sql, text, texts, wait_until

COUNT = 160
# The first 20 ids come twice, and so would gain versions if a second run took them for new visits.
CRAWL = [*(Page(f"p{n}", text=text(f"old{n}")) for n in range(20)), *texts(range(COUNT))]


def start(command, step="", call=1, room=""):
    script = [sys.executable, Path(__file__).with_name("writer.py"), step, str(call), str(room)]
    return subprocess.Popen([*script, *command.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def committed(output):
    return sum(int(line) for line in output.splitlines() if line.isdigit())


def assert_holds(index, acknowledged):
    """All that was acknowledged is stored, and searches agree with the database."""
    stored = sql("SELECT record FROM versions ORDER BY record")
    assert stored == [(record,) for record in range(1, len(stored) + 1)] and len(stored) >= acknowledged
    found = [match.id for match in index.similar(texts(range(COUNT)), workers=1)]
    assert found == [page.id for page in CRAWL[20 : len(stored)]]
    return len(stored)


def assert_finishes(index, stored):
    counts = index.add("crawl.jsonl", workers=1).counts
    assert (counts["unchanged"], counts.total()) == (stored, len(CRAWL))
    assert sql("SELECT count(*) FROM versions WHERE id LIKE 'p%'") == [(len(CRAWL),)]
    assert finds_itself(index, range(COUNT))


@pytest.mark.parametrize(
    ("step", "call"),
    [
        ("lshdedup.index.store.database.write_settings", 1),  # while the index is made
        ("lshdedup.index.search.building.merge_runs", 2),  # the tables have grown, and the transaction is open
        ("lshdedup.index.search.freshness.publish", 3),  # committed, and searches have not been told
    ],
)
def test_a_kill_at_each_step(index, step, call):
    dump("crawl.jsonl", CRAWL)
    writer = start("add index crawl.jsonl", step, call)
    acknowledged = committed(writer.communicate()[0])
    assert writer.returncode == -signal.SIGKILL
    stored = assert_holds(index, acknowledged) if call > 1 else 0
    index.add(Page("between", text="another writer came first"))
    assert_finishes(index, stored)


def test_kills_at_any_moment(index):
    dump("crawl.jsonl", CRAWL)
    for commits, pause in enumerate((0.03, 0.08, 0.13), 1):
        writer = start("add index crawl.jsonl")
        output = "".join(writer.stdout.readline() for _ in range(commits))
        time.sleep(pause)
        writer.kill()
        stored = assert_holds(index, committed(output + writer.communicate()[0]))
    assert_finishes(index, stored)


def test_a_killed_purge_loses_no_other_page_and_can_be_repeated(index):
    index.add([*texts(range(3)), Page("wombat", text=text(9))])
    writer = start("remove index wombat --purge", "pathlib.Path.replace")
    writer.communicate()
    assert writer.returncode == -signal.SIGKILL
    assert finds_itself(index, range(3))
    index.remove("wombat", purge=True)
    assert b"wombat" not in b"".join(files("index").values())


@pytest.mark.parametrize("room", [10_000, 40_000])
def test_a_full_disk(index, room):
    dump("crawl.jsonl", CRAWL)
    index.add([])
    writer = start("add index crawl.jsonl", room=room)
    output, errors = writer.communicate()
    assert writer.returncode == 2 and errors.count("\n") == 1 and "free some disk space" in errors, errors
    if acknowledged := committed(output):
        reader = start("similar index --id p0 --threshold 0.9", room=1)
        assert (reader.communicate()[1], reader.returncode) == ("", 0)
    assert_finishes(index, assert_holds(index, acknowledged))


def test_writers_queue_while_an_open_index_answers(index):
    index.add(texts([0]))
    assert like(index, text(0)) == ["p0"]
    shares = [range(1 + 64 * n, 65 + 64 * n) for n in range(3)]
    writers = [start(f"add index {dump(f'{share.start}.jsonl', texts(share))}") for share in shares]
    seen = [0]
    while any(writer.poll() is None for writer in writers):
        assert like(index, text(0)) == ["p0"]
        seen.append(len(index.similar(texts(range(1, 193, 8)), workers=1)))
        time.sleep(0.02)
    assert [(committed(writer.communicate()[0]), writer.returncode) for writer in writers] == [(64, 0)] * 3
    assert seen == sorted(seen) and len(set(seen)) > 2
    assert finds_itself(index, range(193))
    assert index.info().versions == 193


def test_a_slow_crawl_is_committed_while_it_waits(index):
    index.add([])

    def crawl():
        for number in range(2):
            assert threading.current_thread() is threading.main_thread()
            yield from texts([number])
            wait_until(lambda: like(Index("index"), text(number)))  # noqa: B023
        yield from texts([0])

    assert [row.change for row in index.add(crawl())] == ["new", "new", "unchanged"]


def test_what_a_crawl_gave_before_it_failed_is_stored(index, monkeypatch):
    monkeypatch.setattr("lshdedup.index.ingest.writer.MOST_RECORDS", 3)

    def crawl():
        yield from texts(range(40))
        raise ConnectionError

    with pytest.raises(ConnectionError):
        index.add(crawl())
    assert finds_itself(index, range(40))


def test_an_endless_crawl_stops_when_the_index_fails(index, monkeypatch):
    monkeypatch.setattr("lshdedup.index.ingest.writer.find_unchanged", lambda *arguments, **named: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        index.add(Page(str(number), text="again") for number in count())


def test_each_row_of_a_pipe_is_committed_without_the_next(index):
    index.add([])
    command = [sys.executable, "-m", "lshdedup", "add", "index", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as writer:
        for number in range(2):
            print(json.dumps({"id": f"p{number}", "text": text(number)}), file=writer.stdin, flush=True)
            wait_until(lambda: like(index, text(number)))  # noqa: B023
    assert writer.returncode == 0 and finds_itself(index, range(2))


def test_threads_race_to_make_the_index(index):
    def add_and_find(number):
        return index.add(texts([number, 9])).counts["new"], like(index, text(number))

    with ThreadPoolExecutor(4) as threads:
        new, found = zip(*threads.map(add_and_find, range(4)), strict=True)
    assert (sum(new), found) == (5, (["p0"], ["p1"], ["p2"], ["p3"]))


def test_a_search_does_not_wait_for_an_open_transaction(index):
    index.add(texts([0]))
    with ThreadPoolExecutor(1) as thread, Store("index").write() as db:
        db.execute("DELETE FROM store.failures")
        assert thread.submit(like, Index("index"), text(0)).result(timeout=60) == ["p0"]
