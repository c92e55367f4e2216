"""The options by which pages are clustered, and an index's pages as a corpus."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from lshdedup.matching.corpus import Corpus
from lshdedup.matching.decisions import decide
from lshdedup.matching.rows import Decisions
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.settings import check_keep, check_memory, check_threshold, check_workers

if TYPE_CHECKING:
    from lshdedup.index import Index


@dataclass(frozen=True)
class Clustering:
    threshold: float
    keep: str
    prefer: tuple[str, ...]
    workers: int
    memory: int

    @classmethod
    def checked(
        cls, threshold: float, keep: str, prefer: str | Sequence[str], workers: int | None, memory: int | str | None
    ) -> Self:
        globs = (prefer,) if isinstance(prefer, str) else tuple(prefer)
        return cls(check_threshold(threshold), check_keep(keep), globs, check_workers(workers), check_memory(memory))

    def decide(self, corpus: Corpus, threshold: float, progress: Progress = silent) -> Decisions:
        return decide(
            corpus,
            threshold=threshold,
            keep=self.keep,
            prefer=self.prefer,
            workers=self.workers,
            memory=self.memory,
            progress=progress,
        )

    @contextmanager
    def corpus_of(self, index: "Index", progress: Progress = silent) -> Iterator[Corpus]:
        """The live pages. The database is open only while they are copied, and nothing is written to it."""
        from lshdedup.index.clusters import fill_corpus
        from lshdedup.index.store import Store

        with Scratch() as scratch:
            corpus = Corpus(scratch.path, exact=False)
            fill_corpus(Store(index._store, workers=self.workers, memory=self.memory), corpus, progress)
            yield corpus
