"""What this process may use of the machine: in a container, often far less than the machine has."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

WORKER_BYTES = 256 * 2**20  # a worker takes under half of this, which leaves as much for the parent and large pages


def default_workers() -> int:
    """One for each core that the process may use, as far as the memory at hand allows."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(min(cores, cpu_quota(), memory_at_hand() / WORKER_BYTES)))


@cache
def cpu_quota(root: str = "/") -> float:
    """The cores' worth of time that the process's control groups allow, rounded up. Infinite if they set no limit."""
    least = math.inf
    for group in _control_groups(root, "cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with suppress(OSError, ValueError):  # no limit is "max" or -1
                quota, period = (int(word) for name in names for word in (group / name).read_text().split())
                if quota > 0:
                    least = min(least, math.ceil(quota / period))
    return least


@cache
def memory_at_hand(root: str = "/") -> float:
    """The bytes that were free, or held only cached files, when this was first asked. Infinite if nothing says."""
    least = math.inf
    with suppress(ValueError, OSError):
        least = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, KeyError):
        least = _fields(Path(root, "proc/meminfo"))["MemAvailable"] * 1024
    for group in _control_groups(root, "memory"):
        for limit, taken in (("memory.max", "anon"), ("memory.high", "anon"), ("memory.limit_in_bytes", "total_rss")):
            with suppress(OSError, ValueError):
                least = min(least, most := int((group / limit).read_text()))
                least = min(least, most - _fields(group / "memory.stat").get(taken, 0))
    return max(least, 0)


def _fields(file: Path) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"^(\w+):? +(\d+)", file.read_text(), re.MULTILINE)}


def _control_groups(root: str, controller: str) -> Iterator[Path]:
    """The folders of the process's group and of those above it, whose limits all hold."""
    try:
        memberships = os.fsdecode(Path(root, "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for _, controllers, name in (line.split(":", 2) for line in memberships):
        if not controllers or controller in controllers.split(","):
            # A container often sees its own group at the top, so the folders that its name leads through are missing.
            group = Path(name.lstrip("/"))
            yield from (Path(root, "sys/fs/cgroup", controllers, each) for each in (group, *group.parents))
