"""The default number of workers follows the limits of a container."""

import math

import pytest

from lshdedup import machine
from lshdedup.settings import check_workers

GB = 2**30


def system(root, membership, files):
    files = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return str(root)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/pod/job", {"pod/cpu.max": "300000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/docker/1f", {"cpu,cpuacct/cpu.cfs_quota_us": 500, "cpu,cpuacct/cpu.cfs_period_us": 1000}, 1),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, math.inf),
    ],
)
def test_the_quota_of_processor_time(tmp_path, membership, files, cores):
    assert machine.cpu_quota(system(tmp_path, membership, files)) == cores


@pytest.mark.parametrize(
    ("membership", "files", "free"),
    [
        ("0::/", {"memory.max": "max"}, GB),
        ("0::/job", {"job/memory.max": 9000, "job/memory.stat": "anon 1000\nfile 7000"}, 8000),
        ("0::/job", {"memory.high": 5000, "job/memory.max": 9000}, 5000),
        ("5:memory:/", {"memory/memory.limit_in_bytes": 9000, "memory/memory.stat": "total_rss 2000"}, 7000),
    ],
)
def test_the_memory_at_hand(tmp_path, membership, files, free):
    root = system(tmp_path, membership, files)
    (tmp_path / "proc/meminfo").write_text("MemFree:  16 kB\nMemAvailable:    1048576 kB\n")
    assert machine.memory_at_hand(root) == free


def test_a_system_without_proc_sets_no_quota_and_still_tells_its_memory(tmp_path):
    assert machine.cpu_quota(str(tmp_path)) == math.inf
    assert 0 < machine.memory_at_hand(str(tmp_path)) < math.inf


@pytest.mark.parametrize(
    ("quota", "memory", "workers"), [(math.inf, 64 * GB, 24), (3, 64 * GB, 3), (8, GB, 4), (8, 0, 1)]
)
def test_default_workers_on_24_cores(monkeypatch, quota, memory, workers):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(24), raising=False)
    monkeypatch.setattr(machine, "cpu_quota", lambda: quota)
    monkeypatch.setattr(machine, "memory_at_hand", lambda: memory)
    assert (check_workers(None), check_workers(30)) == (workers, 30)
