"""Real Ray nodes and a real S3 server, in network namespaces with no route out."""

import json
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest

from benchmarks import ray_rig
from benchmarks.ray_rig import ADDRESS, HEAD_IP, Machine, wait_until
from lshdedup import dedup
from tests.distributed.corpus import files_of, write_mixture

LSHDEDUP = (sys.executable, "-m", "lshdedup", "dedup")
# Cuts the small corpus into many shards, prints each step of progress, and may kill itself after some of them.
DRIVER = """
import json, os, sys
from lshdedup import dedup
from lshdedup.distributed import shards

shards.SMALLEST_SHARD = 2**13
options, steps = json.loads(sys.argv[1]), []
last_step = options.pop("last_step", None)

def progress(*step):
    print(json.dumps(step), flush=True)
    steps.append(step)
    if len(steps) == last_step:
        os.kill(os.getpid(), 9)

dedup(progress=progress, **options)
"""
COPY = """
import os, sys
from pyarrow import fs
s3 = fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], region=os.environ["AWS_REGION"])
for source, target in zip(sys.argv[1::2], sys.argv[2::2]):
    systems = (fs.LocalFileSystem(), s3) if source.startswith("/") else (s3, fs.LocalFileSystem())
    for info in systems[0].get_file_info(fs.FileSelector(source, recursive=True, allow_not_found=True)):
        if info.is_file:
            path = target + info.path.removeprefix(source)
            if path.startswith("/"):
                os.makedirs(os.path.dirname(path), exist_ok=True)
            with systems[0].open_input_file(info.path) as old, systems[1].open_output_stream(path, None) as new:
                new.write(old.read())
"""


@pytest.fixture(scope="module")
def head():
    if reason := ray_rig.missing("weed", "strace"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    with Machine() as machine:
        ray_rig.prepare_head(machine)
        machine.start_s3()
        write_mixture(machine.folder / "in")
        (machine.folder / "scratch").mkdir()
        yield machine


@pytest.fixture(scope="module")
def second(head):
    """The other node of a cluster whose two nodes have a core each."""
    ray_rig.start_head(head, cores=1)
    with Machine() as machine:
        ray_rig.start_second(head, machine, cores=1)
        yield machine


def drive(**options):
    return sys.executable, "-c", DRIVER, json.dumps({"ray": ADDRESS, **options})


def reading(output):
    return [done for stage, done, _ in map(json.loads, output.splitlines()) if stage == "Reading"]


def busy_workers(machine):
    found = []
    for process in psutil.Process(machine.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if process.name().startswith("ray::perform") else []
    return found


def test_the_rig_has_no_route_out(head, second):
    for machine in (head, second):
        routes = machine.run("ip", "route").stdout.splitlines()
        assert routes and all(route.startswith("10.77.0.") for route in routes)


def test_a_local_cluster_gives_the_same_rows_and_calls_nothing_outside(head, cli):
    watch = ("strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,bind", "-s0", "-o", "calls")
    with Machine() as alone:
        plain = {name: value for name, value in alone.environment.items() if not name.startswith("RAY_")}
        site = head.folder / "in/site"
        run = alone.run(*watch, *LSHDEDUP, site, "--json", "--ray", "local", "--workers", "1", env=plain)
        calls = (alone.folder / "calls").read_text()
        assert len(psutil.Process(alone.pid).children(recursive=True)) == 1  # its holder, and nothing of Ray
        assert not (alone.folder / ".ray").exists()  # the home folder may be read-only
    assert run.stdout == cli("dedup", site, "--json").out and '"duplicate"' in run.stdout
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', calls))
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_program_that_has_loaded_ray_keeps_its_environment_and_its_connection(head, second):
    program = """if True:
        import os, ray
        from lshdedup import dedup
        before, local = dict(os.environ), dedup("in/site", workers=1)
        assert dedup("in/site", ray="local", workers=1) == local
        assert dict(os.environ) == before and not ray.is_initialized()
        ray.init(ADDRESS)
        assert dedup("in/site", ray="auto", scratch="scratch") == local and ray.is_initialized()"""
    head.run(sys.executable, "-c", program.replace("ADDRESS", repr(ADDRESS)))


def test_an_address_where_nothing_answers_is_refused(head):
    run = head.run(*LSHDEDUP, "in", "--scratch", "scratch", "--ray", f"{HEAD_IP}:1", check=False)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1) and "Nothing answers" in run.stderr


def test_an_error_on_a_node_is_one_plain_message(head, second):
    private = 'mkdir own && mount -t tmpfs none own && echo words > own/a.txt && exec "$@"'  # the driver's alone
    arguments = ("own", "--scratch", "own-scratch", "--ray", ADDRESS)
    (head.folder / "own-scratch").mkdir()
    run = head.run("unshare", "--mount", "sh", "-c", private, "sh", *LSHDEDUP, *arguments, check=False)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1) and "A node does not see" in run.stderr


def test_a_killed_driver_resumes_with_everything_in_a_bucket(head, second, tmp_path):
    head.wait_for_s3()
    head.run(sys.executable, "-c", COPY, head.folder / "in", "crawl/in")
    job = {"inputs": "s3://crawl/in", "scratch": "s3://crawl/scratch", "out": "s3://crawl/spread"}
    killed = head.run(*drive(**job, last_step=6), check=False)
    assert killed.returncode and len(reading(killed.stdout)) == 5, killed.stderr
    resumed = head.run(*drive(**job))
    assert reading(resumed.stdout)[0] == reading(killed.stdout)[-1] < reading(resumed.stdout)[-1]

    head.run(*LSHDEDUP, "s3://crawl/in", "--out", tmp_path / "local", "--workers", "1", check=False)
    head.run(sys.executable, "-c", COPY, "crawl/spread", tmp_path / "spread", "crawl/scratch", tmp_path / "left")
    assert files_of(tmp_path / "spread") == files_of(tmp_path / "local") != {}
    assert not files_of(tmp_path / "left")
    statuses = pq.read_table(tmp_path / "spread/decisions.parquet")["status"].to_pylist()
    assert Counter(statuses) == Counter(row.status for row in dedup(head.folder / "in", workers=1))


def test_a_missing_bucket_is_refused(head):
    head.wait_for_s3()
    run = head.run(*LSHDEDUP, "in", "--scratch", "s3://absent/scratch", "--ray", ADDRESS, check=False)
    assert (run.returncode, run.stderr) == (2, "lshdedup: The bucket s3://absent does not exist; make it first.\n")


def test_a_killed_worker_and_a_killed_node_are_retried(head, second, monkeypatch):
    """This comes last, since the second node does not come back."""
    job = drive(inputs="in", scratch="scratch", out="spread")
    driver = head.start(*job, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def kill_a_worker():
        workers = busy_workers(head)
        for worker in workers:
            worker.kill()
        return workers

    def caught_in_a_task():
        """Frozen, a worker cannot finish between this look and the kill."""
        for worker in busy_workers(second):
            worker.send_signal(signal.SIGSTOP)
            if busy_workers(second):
                return True
            worker.send_signal(signal.SIGCONT)
        return False

    wait_until(kill_a_worker, "a task on the head")
    wait_until(caught_in_a_task, "a task on the second node")
    assert driver.poll() is None
    second.kill()
    output, errors = driver.communicate(timeout=300)
    assert driver.returncode == 0, errors
    assert errors and reading(output)  # Ray's news of the deaths stays out of standard output

    monkeypatch.chdir(head.folder)
    dedup("in", out="local", workers=1)
    assert files_of(head.folder / "spread") == files_of(head.folder / "local")
