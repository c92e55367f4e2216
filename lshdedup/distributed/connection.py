"""A connection to Ray, and the child process that holds one for a caller who has none.

Ray reads its settings from the environment once, on import, replaces the handler of SIGTERM, prints to standard output,
and exits if the head node dies. In a process of its own, none of that touches the caller.
"""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import ray

from lshdedup.distributed.tasks import Receipt, StorageError
from lshdedup.errors import LshdedupError

RETRIES = 5
WAIT_SECONDS = 0.5  # so soon does the child notice that its parent has gone


class RayConnection:
    def __init__(self) -> None:
        self._running: dict[Any, int] = {}

    def join(self, address: str, options: dict[str, Any]) -> None:
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except ConnectionError as error:
            raise LshdedupError(
                f"Cannot join a Ray cluster at {address!r}; run this on one of a cluster's nodes, with its token if it"
                " has one, or use --ray local."
            ) from error
        except (RuntimeError, ray.exceptions.RayError) as error:  # another version, or a missing token
            raise LshdedupError(f"The Ray cluster at {address!r} refused: {' '.join(str(error).split())}") from error

    def cores(self) -> int:
        return max(1, int(ray.cluster_resources().get("CPU", 0)))

    def begin(self, function: Callable[..., Receipt], shared: object) -> None:
        """Ray runs a task again if its worker or its node dies, or its storage fails."""
        self._function = ray.remote(num_cpus=1, max_retries=RETRIES, retry_exceptions=[StorageError])(function)
        self._shared = ray.put(shared)

    def advance(self, calls: list[tuple[int, tuple[Any, ...]]]) -> list[tuple[int, Receipt]]:
        """Start these numbered calls, and return one that has finished, if any soon does."""
        self._running |= {self._function.remote(self._shared, *call): place for place, call in calls}
        try:
            done, _ = ray.wait(list(self._running), timeout=WAIT_SECONDS)
            return [(self._running.pop(task), ray.get(task)) for task in done]
        except ray.exceptions.RayError as error:
            raise _explained(error) from error

    def cancel(self) -> None:
        for task in self._running:
            ray.cancel(task, force=True)


def _explained(error: Exception) -> Exception:
    cause = getattr(error, "cause", None)
    if isinstance(cause, LshdedupError):
        return LshdedupError(str(cause))
    if "No module named" in str(error):
        return LshdedupError("A node lacks lshdedup or one of its dependencies; install the same on every node.")
    if cause is not None:  # a fault of ours, whose traceback is wanted
        return RuntimeError(str(error))
    first_line = str(error).strip().partition("\n")[0].rstrip(".")
    return LshdedupError(f"Ray gave up on a task: {first_line}; check the nodes and --memory, and run again.")


def serve() -> None:
    """Call the methods that the parent names, until it closes the pipe. Ray's shutdown then ends the tasks."""
    pipe, connection = Connection(int(sys.argv[1])), RayConnection()
    with suppress(EOFError, ConnectionError):
        while True:
            method, arguments = pipe.recv()
            try:
                answer = getattr(connection, method)(*arguments)
            except (LshdedupError, RuntimeError) as error:
                answer = error
            pipe.send(answer)
    ray.shutdown()
