import json
import subprocess
import sys

import pytest

from lshdedup import Index, Page
from lshdedup.ledger.states import MOVES, objection

RACER = """
import json, sys
from lshdedup import Index
from lshdedup import Page
from lshdedup.ledger.bodies import read_post

ledger, name = Index(sys.argv[1]).ledger, sys.argv[2]
read_post(Page("warm", text="up"))
steps = [
    lambda: ledger.claim(Page(name, text=f"---\\ntitle: {name}\\n---\\none body"), owner=name),
    lambda: ledger.claim(Page("shared", text="another body"), owner="blog"),
    lambda: ledger.set("shared", "submitted", from_state="queued"),
]
print("ready", flush=True)
for step in steps:
    input()
    result = step()
    print(json.dumps([result.accepted, result.id]), flush=True)
"""


@pytest.fixture
def ledger(tmp_path):
    ledger = Index(tmp_path / "index").ledger
    ledger.claim(Page("a", text="one"), owner="blog")
    return ledger


def test_approved_is_final_and_anything_else_can_become_unknown():
    assert all(objection("a", "approved", state, None) for state in MOVES)
    assert not any(objection("a", state, "unknown", None) for state in ("queued", "draft", "submitted", "failed"))
    assert all(objection("a", "submitted", state, None) for state in ("queued", "draft", "submitted"))


def test_a_timeout_blocks_retries_until_the_true_state_is_set(ledger):
    assert ledger.set("a", "submitted", from_state="queued")
    assert not ledger.set("a", "submitted", from_state="queued")
    assert ledger.set("a", "unknown")
    blocked = ledger.claim(Page("a", text="one"), owner="blog")
    assert (blocked.accepted, blocked.state) == (False, "unknown")
    assert ledger.set("a", "failed", from_state="unknown")
    assert not ledger.claim(Page("b", text="one"), owner="blog")
    retry = ledger.claim(Page("a", text="one"), owner="blog")
    assert (retry.accepted, retry.state) == (True, "queued")
    assert not ledger.claim(Page("a", text="one"), owner="blog")

    moves = ledger.history("a")
    assert [(move.from_state, move.state) for move in moves] == [
        (None, "queued"),
        ("queued", "submitted"),
        ("submitted", "unknown"),
        ("unknown", "failed"),
        ("failed", "queued"),
    ]
    assert [move.at for move in moves] == sorted({move.at for move in moves})
    assert (retry.claimed_at, retry.updated_at) == (moves[0].at, moves[-1].at)


def test_a_body_changes_only_while_queued_or_draft(ledger):
    for state in ("draft", "queued", "submitted", "failed", "unknown", "approved"):
        assert ledger.set("a", state)
        edit = ledger.claim(Page("a", text=state), owner="blog")
        assert (edit.accepted, edit.state) == (state in ("queued", "draft"), state)


def test_a_cancelled_entry_is_final_and_frees_its_body(ledger):
    assert [state for state in MOVES if not objection("a", state, "cancelled", None)] == ["queued", "draft", "failed"]
    assert ledger.set("a", "cancelled")
    assert not ledger.set("a", "queued") and not ledger.claim(Page("a", text="one"), owner="blog")
    assert ledger.claim(Page("b", text="one"), owner="news", refuse_similar=True).accepted
    assert ledger.set("b", "cancelled") and ledger.claim(Page("c", text="one"), owner="news")
    assert ledger.claim(Page("d", text="one"), owner="news").id == "c"
    assert [entry.state for entry in ledger.list()] == ["cancelled", "cancelled", "queued"]
    assert len({entry.body_sha256 for entry in ledger.list()}) == 1


def test_of_racing_processes_exactly_one_wins(tmp_path):
    """The first round also races to create the index."""
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", RACER, tmp_path / "index", f"racer{number}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
        )
        for number in range(4)
    ]
    try:
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 4
        for _ in range(3):
            for racer in racers:
                racer.stdin.write("go\n")
            answers = [json.loads(racer.stdout.readline()) for racer in racers]
            assert sorted(accepted for accepted, _ in answers) == [False, False, False, True]
            assert len({id for _, id in answers}) == 1
    finally:
        for racer in racers:
            racer.communicate()
    ledger = Index(tmp_path / "index").ledger
    assert [entry.state for entry in ledger.list()] == ["queued", "submitted"]
    assert len(ledger.history("shared")) == 2
