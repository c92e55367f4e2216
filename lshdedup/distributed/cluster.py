"""Joining a Ray cluster, or starting one on this machine that calls nothing outside it."""

import logging
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import ray

from lshdedup.errors import LshdedupError

OBJECT_STORE_BYTES = 100 * 2**20  # stages meet in scratch files, so only tasks' arguments go through the store
CONNECT_SECONDS = 5
QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


@contextmanager
def joined(address: str, workers: int) -> Iterator[int]:
    """Be connected to the cluster, and yield its number of cores. A connection that the caller made is left open."""
    with ExitStack() as stack:
        if not ray.is_initialized():
            if threading.current_thread() is threading.main_thread():  # Ray puts in a handler of its own
                stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
            if address == "local":
                _start(workers, stack)
            else:
                _connect(address, stack)
        elif address not in ("auto", ray.get_runtime_context().gcs_address):
            raise LshdedupError('This process is already connected to a Ray cluster; pass ray="auto" to use that one.')
        yield max(1, int(ray.cluster_resources().get("CPU", 0)))


@contextmanager
def no_outside_calls() -> Iterator[None]:
    """Ray processes started in this block stay on loopback unless given an address, and report to nobody.

    Ray has no public setting for two of its calls. It finds its own address by routing to a public resolver, unless
    it is in the one-machine mode that it uses on laptops. And its dashboard process, which starts even with the
    dashboard and the statistics off, asks three clouds' metadata services where it runs. Tasks do not need it.
    """
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        mock.patch.dict(os.environ, settings),
        mock.patch("ray._private.services.node_ip_address_from_perspective", return_value="127.0.0.1"),
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _start(workers: int, stack: ExitStack) -> None:
    # Ray keeps sockets in this folder, and their paths may have about 100 bytes, so it cannot follow TMPDIR.
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True))
    stack.enter_context(no_outside_calls())
    stack.callback(ray.shutdown)
    ray.init(
        "local",
        num_cpus=workers,
        num_gpus=0,
        object_store_memory=OBJECT_STORE_BYTES,
        include_dashboard=False,
        _temp_dir=folder,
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
            f"No Ray cluster was found at {address!r}; run this on one of a cluster's nodes, or use --ray local."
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
