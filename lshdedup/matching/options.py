"""The options by which pages are clustered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from lshdedup.settings import check_keep, check_memory, check_threshold, check_workers


@dataclass(frozen=True)
class Clustering:
    threshold: float
    keep: str
    prefer: tuple[str, ...]
    workers: int
    memory: int
    words_only: bool

    @classmethod
    def checked(
        cls,
        threshold: float,
        keep: str,
        prefer: str | Sequence[str] | None,
        workers: int | None,
        memory: int | str | None,
        words_only: bool = False,
    ) -> Self:
        globs = (prefer,) if isinstance(prefer, str) else tuple(prefer or ())
        resources = check_workers(workers), check_memory(memory)
        return cls(check_threshold(threshold), check_keep(keep), globs, *resources, words_only)
