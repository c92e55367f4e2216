"""Whole processes: how they start, and what they leave behind when stopped."""

import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import psutil
import pytest


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True, **options)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from lshdedup import Page, dedup\n"
        "print('started')\n"
        "print([row.status for row in dedup([Page(name, html='<p>the same words</p>' * 20_000) for name in 'ab'])])\n"
    )
    assert python(script).stdout == "started\n['canonical', 'duplicate']\n"


def test_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert python("-m", "lshdedup", "--version").stdout == f"lshdedup {project['version']}\n"


def test_help_loads_no_heavy_library():
    imports = python("-X", "importtime", "-m", "lshdedup", "dedup", "--help").stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pyarrow", "duckdb", "selectolax", "datasketch", "fastapi", "ray"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_stopping_leaves_no_workers_and_no_files(tmp_path, number, status):
    scratch, pages = tmp_path / "scratch", tmp_path / "pages"
    scratch.mkdir()
    pages.mkdir()
    for name in range(12):
        (pages / f"{name}.html").write_text("<div>" * 400_000)  # each would take minutes
    options = ["--workers", "2", "--page-seconds", "600", "--scratch", scratch, "--out", tmp_path / "out"]
    run = subprocess.Popen(
        [sys.executable, "-m", "lshdedup", "dedup", pages, *options],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background job ignores it
    )
    while len(workers := psutil.Process(run.pid).children()) < 2 or min(w.cpu_times().user for w in workers) < 1:
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(number)
    assert run.communicate(timeout=60)[1] == b""
    assert run.returncode == status
    assert not any(worker.is_running() for worker in workers)
    assert {path.name for path in tmp_path.iterdir()} == {"scratch", "pages"}
    assert not list(scratch.iterdir())
