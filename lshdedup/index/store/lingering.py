"""Many small reads through one opening of the database, which costs far more than any of them."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.database import Store

IDLE_SECONDS = 0.25
LOOK_SECONDS = 0.02  # between looks at whether anyone else wants the database

Answer = TypeVar("Answer")
Question = tuple[Callable[[Database], Any], Future[Any]]


class LingeringReader:
    """Keeps the database open after a read, until it falls idle or anyone else asks for it.

    The opening belongs to a thread of its own, so it is given up even if the caller never comes back.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._questions: SimpleQueue[Question | None] = SimpleQueue()  # None asks the thread to let go
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()

    def ask(self, question: Callable[[Database], Answer]) -> Answer:
        answer: Future[Answer] = Future()
        with self._starting:
            self._questions.put((question, answer))
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="lshdedup-reader")
                self._thread.start()
        return answer.result()

    def let_go(self) -> None:
        """Close the database now. No `ask` may be under way."""
        with self._starting:
            if thread := self._thread:
                self._questions.put(None)
        if thread:
            thread.join()

    def _serve(self) -> None:
        while True:
            with self._starting:
                if self._questions.empty():
                    self._thread = None
                    return
            if first := self._questions.get():
                self._answer_from(first)

    def _answer_from(self, first: Question) -> None:
        question, answer = first
        try:
            with self._store.read() as db:
                next_look = time.monotonic() + LOOK_SECONDS
                while True:
                    answer.set_result(question(db))
                    following, next_look = self._next(next_look)
                    if following is None:
                        return
                    question, answer = following
        except BaseException as error:
            if not answer.done():
                answer.set_exception(error)

    def _next(self, next_look: float) -> tuple[Question | None, float]:
        idle = time.monotonic() + IDLE_SECONDS
        while (now := time.monotonic()) < idle:
            if now >= next_look:
                if self._store.awaited():
                    break
                next_look = now + LOOK_SECONDS
            with suppress(Empty):
                return self._questions.get(timeout=LOOK_SECONDS), next_look
        return None, next_look
