"""Joining a Ray cluster, or starting one on this machine that calls nothing outside it."""

import os
import secrets
import site
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from lshdedup.distributed.tasks import Receipt
from lshdedup.errors import LshdedupError
from lshdedup.scratch import Scratch

OBJECT_STORE_BYTES = 100 * 2**20  # stages meet in scratch files, so only tasks' arguments go through the store
CONNECT_SECONDS = 5
BOOT = "import sys; sys.path[:] = sys.argv[2:]; from lshdedup.distributed.connection import serve; serve()"


class Cluster:
    """It is left when `stack` closes. A connection that the caller made stays open."""

    def __init__(self, address: str, workers: int, stack: ExitStack) -> None:
        self._ask: Callable[..., Any]  # calls a method of a RayConnection by its name
        if (ray := sys.modules.get("ray")) and ray.is_initialized():
            from lshdedup.distributed.connection import RayConnection

            if address not in ("auto", ray.get_runtime_context().gcs_address):
                raise LshdedupError('This process is already connected to a Ray cluster; pass ray="auto" to use it.')
            stack.callback((connection := RayConnection()).cancel)
            self._ask = lambda method, *arguments: getattr(connection, method)(*arguments)
        elif address == "local":
            # Ray keeps sockets in this folder, and their paths may have about 100 bytes, so it cannot follow TMPDIR.
            self._ask = _start_child(_secluded(stack.enter_context(Scratch("/tmp")).path), stack)
            sizes = {"num_cpus": workers, "num_gpus": 0, "object_store_memory": OBJECT_STORE_BYTES}
            for_tasks = {"env_vars": {"HOME": os.path.expanduser("~")}}  # where credentials for S3 may lie
            self._ask("join", address, sizes | {"include_dashboard": False, "runtime_env": for_tasks})
        else:
            _check_reachable(address)
            self._ask = _start_child({}, stack)
            self._ask("join", address, {})

    @property
    def cores(self) -> int:
        return int(self._ask("cores"))

    def map(
        self, function: Callable[..., Receipt], shared: object, calls: Iterable[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Receipt]]:
        """Yield the place of each call and `function(shared, *call)`, as they finish."""
        self._ask("begin", function, shared)
        numbered, running = enumerate(calls), 0
        # Twice the cores, so that none waits for the driver and an autoscaler sees that more are wanted.
        while (more := list(islice(numbered, max(0, 2 * self.cores - running)))) or running:
            finished = self._ask("advance", more)
            running += len(more) - len(finished)
            yield from finished


def _secluded(folder: Path) -> dict[str, str]:
    """The environment in which a new Ray stays on loopback, and asks and tells nobody."""
    # Even with its statistics off, Ray asks three clouds' metadata services where it runs, unless the cluster
    # launcher's file in the home folder tells it. So it gets a home of its own.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {
        "HOME": str(folder),
        "PYTHONUSERBASE": site.getuserbase(),  # which would follow HOME
        "RAY_TMPDIR": str(folder),
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # the mode for one machine, on Linux too
    }


def _start_child(environment: dict[str, str], stack: ExitStack) -> Callable[..., Any]:
    pipe, theirs = Pipe()
    with theirs:
        child = subprocess.Popen(
            [sys.executable, "-c", BOOT, str(theirs.fileno()), *map(str, sys.path)],
            stdin=subprocess.DEVNULL,
            stdout=2,  # Ray's news of a lost worker or node would stand among the rows
            pass_fds=[theirs.fileno()],
            process_group=0,  # Ctrl-C reaches only the parent, which closes the pipe
            # Under `uv run`, Ray would upload the working folder and install it anew for each worker.
            env=os.environ | environment | {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"},
        )
    stack.callback(child.wait)
    stack.callback(pipe.close)

    def ask(method: str, *arguments: object) -> Any:
        try:
            pipe.send((method, arguments))
            answer = pipe.recv()
        except (EOFError, ConnectionError):
            raise LshdedupError("The connection to Ray has ended; check the head node, and run again.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    return ask


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if "://" in address or not host or not port.isdecimal() or int(port) > 65535:
        raise LshdedupError(f"{address!r} is not a Ray address; give the head node's HOST:PORT, auto or local.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise LshdedupError(f"Nothing answers at {address}; check the address that `ray start` printed.") from error
