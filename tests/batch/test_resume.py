"""A killed `dedup --index` does not parse its finished pages again."""

import json
import signal
import subprocess
import sys

import pytest

from lshdedup import Index, dedup
from lshdedup.index.ingest import journal, writer
from tests.texts import W

PAGES = 10_000  # three batches
KILLED_RUN = """
import os, signal, sys
from lshdedup import dedup
from lshdedup.index.ingest import writer

writer.FIRST_SECONDS = 3600  # a commit would end a batch early
calls = []

def progress(stage, done, total):
    calls.append(stage)
    if calls.count("Reading") == 3:  # once at the start, then after each batch
        os.kill(os.getpid(), signal.SIGKILL)

dedup("dump.jsonl", index="index", out="out", scratch=".", workers=1, progress=progress)
"""


def write(path, first):
    rows = ({"id": f"p{n}", "text": W(f"t{n % 9000}w", 0, 12) if n else first} for n in range(PAGES))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize(("first", "parsed"), [("aaa", PAGES - 2 * 4096), ("bbb", PAGES)], ids=["same", "edited"])
@pytest.mark.parametrize("round_bytes", [2**30, 3 * 10**6], ids=["one commit", "commits within batches"])
def test_resuming(tmp_path, monkeypatch, first, parsed, round_bytes):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "dump.jsonl", "aaa")
    assert subprocess.run([sys.executable, "-c", KILLED_RUN]).returncode == -signal.SIGKILL
    assert not (tmp_path / "out").exists()
    write(tmp_path / "dump.jsonl", first)

    sketch_stream, sizes = journal.sketch_stream, []

    def counting(*arguments):
        for sketches in sketch_stream(*arguments):
            sizes.append(len(sketches))
            yield sketches

    monkeypatch.setattr(journal, "sketch_stream", counting)
    monkeypatch.setattr(writer, "MOST_BYTES", round_bytes)
    rows = dedup("dump.jsonl", index="index", out="out", workers=1)
    assert sum(sizes) == parsed
    assert rows == dedup("dump.jsonl", workers=1)
    assert Index("index").info().pages == PAGES
    assert len((tmp_path / "out" / "dump.jsonl").read_text().splitlines()) == rows.summary.kept == 9001
    assert not (tmp_path / "index" / "resume").exists()
