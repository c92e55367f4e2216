"""What every benchmark shares: the work folder, the cost of a command, and Markdown tables. Linux only."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
LSHDEDUP = (sys.executable, "-m", "lshdedup")
SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    """Seconds and bytes, over a command and all its descendants.

    Memory is the highest sum over the processes, sampled ten times a second. `anonymous` is what the kernel cannot
    drop and read again; `resident` adds mapped files and libraries, once for each process that maps them.
    `physical` counts those once in all (PSS). Reading it slows the command a little, so it is 0 unless asked for.
    """

    wall: float
    cpu: float
    anonymous: int
    resident: int
    physical: int = 0


def work_folder(*parts: str) -> Path:
    """`.bench/` or $LSHDEDUP_BENCH, or a folder below it. It is made if need be."""
    folder = Path(os.environ.get("LSHDEDUP_BENCH", ROOT / ".bench")).resolve().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def memory_of(processes: Iterable[psutil.Process]) -> tuple[int, int]:
    """The anonymous and the resident bytes that these processes hold now."""
    anonymous = resident = 0
    for process in processes:
        with suppress(OSError):  # it has just exited
            sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()))
            anonymous += int(sizes.get("RssAnon", 0)) * 1024
            resident += int(sizes.get("VmRSS", 0)) * 1024
    return anonymous, resident


def physical_memory_of(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):  # it has just exited
            total += process.memory_full_info().pss
    return total


def measure(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    stdout: Path | None = None,
    env: Mapping[str, str] | None = None,
    cores: int = 0,
    statuses: Sequence[int] = (0,),
    physical: bool = False,
) -> Cost:
    """Run a command to its end. `env` adds variables, and `cores` confines it to that many processors.

    Standard output goes to the file `stdout`, or nowhere. An exit status outside `statuses` ends the benchmark.
    """
    with tempfile.NamedTemporaryFile() as report, open(stdout or os.devnull, "wb") as out:
        reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("reaper.py"), report.name, str(cores), *command],
            cwd=cwd,
            stdout=out,
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
        )
        family = psutil.Process(reaper.pid)
        anonymous = resident = once = 0
        while reaper.returncode is None:
            processes = family.children(recursive=True)
            now = memory_of(processes)
            anonymous, resident = max(anonymous, now[0]), max(resident, now[1])
            if physical:
                once = max(once, physical_memory_of(processes))
            with suppress(subprocess.TimeoutExpired):
                reaper.wait(SAMPLE_SECONDS)
        shown = " ".join(map(str, command))
        if reaper.returncode:
            sys.exit(f"`{shown}` did not start, or left a process running.")
        status, wall, cpu, largest = json.load(report)
    if status not in statuses:
        sys.exit(f"`{shown}` ended with status {status}.")
    return Cost(wall, cpu, anonymous, max(resident, largest), once)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table, with every column but the first aligned right."""
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(table(header, rows), end="\n\n", flush=True)
