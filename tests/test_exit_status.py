"""Status 1 means that the work is done, so no other ending may have it."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import pytest

LSHDEDUP = (sys.executable, "-m", "lshdedup")
NOTES = Path(__file__).parent.parent / "data" / "sample" / "notes"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_inside_a_query(cli, monkeypatch, request, number):
    def query(*inputs, **options):
        threading.Timer(0.1, os.kill, (os.getpid(), number)).start()
        db.execute("SELECT sum(hash(range)) FROM range(100_000_000_000)").fetchall()

    before = signal.signal(number, signal.SIG_DFL)  # a shell's background job ignores some
    request.addfinalizer(lambda: signal.signal(number, before))
    monkeypatch.setattr("lshdedup.api.dedup.run_dedup", query)
    with duckdb.connect(config={"threads": 1}) as db:
        run = cli("dedup", NOTES)
    assert (run.status, run.err) == (128 + number, "")


@pytest.mark.parametrize("arguments", [["--help"], ["fingerprint", NOTES, "--json"]])
def test_a_reader_that_has_gone(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        run = subprocess.run([*LSHDEDUP, *arguments], stdout=pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.parametrize(("redirection", "cause"), [(">&-", "output is closed"), (">/dev/full", "No space left")])
def test_an_output_that_takes_nothing(redirection, cause):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("this system has no full device")
    run = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *LSHDEDUP, "--version"], capture_output=True)
    assert (run.returncode, run.stderr.count(b"\n")) == (2, 1) and cause.encode() in run.stderr


@pytest.mark.parametrize("command", [["info"], ["add", NOTES], ["dedup", NOTES, "--index"]])
def test_an_index_path_that_is_not_utf8(cli, tmp_path, command):
    index = tmp_path / os.fsdecode(b"caf\xe9")
    run = cli(*command, index) if command[0] == "dedup" else cli(command[0], index, *command[1:])
    assert (run.status, run.err.count("\n")) == (2, 1) and "UTF-8" in run.err
    assert not list(tmp_path.iterdir())


def test_a_fault_of_ours_keeps_its_traceback(cli, monkeypatch):
    monkeypatch.setattr("lshdedup.api.dedup.run_dedup", lambda *inputs, **options: 1 / 0)
    run = cli("dedup", NOTES)
    assert run.status == 70 and "ZeroDivisionError" in run.err
