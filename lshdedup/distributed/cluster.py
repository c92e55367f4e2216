"""Joining a Ray cluster, or starting one on this machine that calls nothing outside it."""

import logging
import os
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any
from unittest import mock

import ray
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

from lshdedup.distributed.exchange import Receipt
from lshdedup.distributed.tasks import StorageError
from lshdedup.errors import LshdedupError
from lshdedup.scratch import Scratch

OBJECT_STORE_BYTES = 100 * 2**20  # stages meet in scratch files, so only tasks' arguments go through the store
CONNECT_SECONDS = 5
RETRIES = 5
QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


class RayCluster:
    @property
    def cores(self) -> int:
        return max(1, int(ray.cluster_resources().get("CPU", 0)))

    def map(
        self, function: Callable[..., Receipt], shared: object, calls: Iterable[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Receipt]]:
        """Ray runs a task again if its worker or its node dies, or its storage fails."""
        remote = ray.remote(num_cpus=1, max_retries=RETRIES, retry_exceptions=[StorageError])(function)
        shared, numbered = ray.put(shared), enumerate(calls)
        running: dict[Any, int] = {}
        try:
            while True:
                # Twice the cores, so that none waits for the driver and an autoscaler sees that more are wanted.
                for place, call in islice(numbered, max(0, 2 * self.cores - len(running))):
                    running[remote.remote(shared, *call)] = place
                if not running:
                    return
                [done], _ = ray.wait(list(running))
                yield running.pop(done), ray.get(done)
        except ray.exceptions.RayError as error:
            raise _explained(error) from error
        finally:
            for task in running:
                ray.cancel(task, force=True)


def _explained(error: Exception) -> Exception:
    cause = getattr(error, "cause", None)
    if isinstance(cause, LshdedupError):
        return LshdedupError(str(cause))
    if "No module named" in str(error):
        return LshdedupError("A node lacks lshdedup or one of its dependencies; install the same on every node.")
    if cause is not None:  # a fault of ours, whose traceback is wanted
        return error
    first_line = str(error).strip().partition("\n")[0].rstrip(".")
    return LshdedupError(f"Ray gave up on a task: {first_line}; check the nodes and --memory, and run again.")


@contextmanager
def joined(address: str, workers: int) -> Iterator[RayCluster]:
    """Be connected to the cluster. A connection that the caller made is left open."""
    with ExitStack() as stack:
        if not ray.is_initialized():
            if threading.current_thread() is threading.main_thread():  # Ray puts in a handler of its own
                stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
            stack.enter_context(mock.patch("ray._private.worker.print_to_stdstream", _warn))
            # Under `uv run`, Ray would upload the working folder and install it anew for each worker. It reads its
            # setting for that once, on import.
            stack.enter_context(mock.patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
            if address == "local":
                _start(workers, stack)
            else:
                _connect(address, stack)
        elif address not in ("auto", ray.get_runtime_context().gcs_address):
            raise LshdedupError('This process is already connected to a Ray cluster; pass ray="auto" to use that one.')
        yield RayCluster()


@contextmanager
def no_outside_calls() -> Iterator[None]:
    """Ray processes started in this block stay on loopback unless given an address, and report to nobody.

    The environment turns off the statistics, and puts Ray's new processes in its one-machine mode. Two patches do
    what no setting can.
    """
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        mock.patch.dict(os.environ, settings),
        # Ray reads that mode once, on import, which the caller may have done already. Outside the mode it finds its
        # address by routing to a public resolver, even when it is given 127.0.0.1.
        mock.patch("ray._private.services.node_ip_address_from_perspective", return_value="127.0.0.1"),
        # Even with the dashboard and the statistics off, this process starts and asks three clouds' metadata
        # services where it runs. Tasks do not need it.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _warn(news: dict[str, Any], ignore_prefix: bool) -> None:
    """Ray tells of a lost worker or node on standard output, where the rows go, even with `log_to_driver=False`."""
    for line in news["lines"]:
        logging.getLogger(__package__).warning("Ray: %s", line.strip().partition("\n")[0])


def _start(workers: int, stack: ExitStack) -> None:
    # Ray keeps sockets in this folder, and their paths may have about 100 bytes, so it cannot follow TMPDIR.
    folder = str(stack.enter_context(Scratch("/tmp")).path)
    stack.enter_context(mock.patch.dict(os.environ, RAY_TMPDIR=folder))
    stack.enter_context(no_outside_calls())
    if not {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & os.environ.keys():
        # Ray would save a new token in the home folder, which may not be writable. It remembers the one that it read.
        stack.enter_context(mock.patch.dict(os.environ, RAY_AUTH_TOKEN=secrets.token_hex()))
        AuthenticationTokenLoader.instance().reset_cache()
        stack.callback(AuthenticationTokenLoader.instance().reset_cache)
    stack.callback(ray.shutdown)
    ray.init(
        "local",
        num_cpus=workers,
        num_gpus=0,
        object_store_memory=OBJECT_STORE_BYTES,
        include_dashboard=False,
        **QUIET,
    )


def _connect(address: str, stack: ExitStack) -> None:
    if address != "auto":
        _check_reachable(address)
    stack.callback(ray.shutdown)
    try:
        ray.init(address, **QUIET)
    except ConnectionError as error:
        raise LshdedupError(
            f"Cannot join a Ray cluster at {address!r}; run this on one of a cluster's nodes, with its token if it has"
            " one, or use --ray local."
        ) from error
    except (RuntimeError, ray.exceptions.RayError) as error:  # another version, or a missing token
        raise LshdedupError(f"The Ray cluster at {address!r} refused: {' '.join(str(error).split())}") from error


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    if "://" in address or not host or not port.isdecimal() or int(port) > 65535:
        raise LshdedupError(f"{address!r} is not a Ray address; give the head node's HOST:PORT, auto or local.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise LshdedupError(f"Nothing answers at {address}; check the address that `ray start` printed.") from error
