"""Band tables of the kept pages. They have the keys of a batch run, so a shard meets the candidates that it would."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Runs, Signatures
from lshdedup.index.search.bands import Run, Shape, numbered, sorted_pieces, sorted_run
from lshdedup.index.search.files import KEPT, Tables
from lshdedup.matching.bands import choose_bands
from lshdedup.matching.clustering import CROWD, MOST_CONFIRMED
from lshdedup.matching.mains import Profiles
from lshdedup.settings import DEFAULT_THRESHOLD

MOST_SCANNED = 2 * CROWD  # of a bucket's pages, the first so many are candidates


class Candidates(NamedTuple):
    """Pairs, by query and then from the highest estimate down."""

    queries: NDArray[np.int64]
    pages: NDArray[np.int64]
    estimates: NDArray[np.float64]
    partial: NDArray[np.int64]  # the queries whose search a cap cut short


@dataclass(frozen=True)
class KeptPages:
    """Pages that count as kept, by their numbers."""

    rows: NDArray[np.void]  # of the type KEPT
    signatures: Signatures  # of their mains
    withdrawn: NDArray[np.bool_]
    runs: Runs
    shape: Shape

    @classmethod
    def as_stored(cls, tables: Tables) -> Self:
        """With the bands of the last shard's threshold."""
        return cls(tables.kept, tables.signatures, tables.withdrawn, tables.kept_runs, kept_shape(tables.manifest.meta))

    @classmethod
    def of_tables(cls, tables: Tables, threshold: float) -> Self:
        """If the threshold needs other bands than those that are stored, all pages are sorted anew."""
        pages, shape = cls.as_stored(tables), choose_bands(threshold)
        return pages if shape == pages.shape else replace(pages, shape=shape)._sorted()

    @classmethod
    def of_arrays(cls, values: NDArray[np.uint16], profiles: Profiles, threshold: float) -> Self:
        """From those of a corpus."""
        rows = np.zeros(len(values), KEPT)
        rows["main"] = np.arange(len(rows))
        rows[["guard", "label", "content"]] = profiles[["guard", "label", "content"]]
        withdrawn = np.zeros(len(rows), np.bool_)
        return cls(rows, signatures_in(values, profiles), withdrawn, Runs([], 0), choose_bands(threshold))._sorted()

    def candidates(
        self, values: NDArray[np.uint16], profiles: Profiles, least: float, turns: int | None = None
    ) -> Candidates:
        """For some pages of a corpus, those of the first so many turns whose estimate reaches `least`."""
        own, guards, labels = signatures_in(values, profiles), profiles["guard"], profiles["label"]
        keys = own.kept_keys(np.arange(len(values)), profiles, *self.shape)
        owners, pages, full = self.runs.members(keys.ravel(), MOST_SCANNED)
        pairs = np.unique(owners // keys.shape[1] << 32 | pages)
        queries, pages = pairs >> 32, pairs & 0xFFFFFFFF
        rows = self.rows.take(pages)
        is_copy = rows["content"] == profiles["content"][queries]
        eligible = ~self.withdrawn[pages] & (is_copy | (rows["guard"] == guards[queries]))
        eligible &= turns is None or rows["turn"] < turns
        queries, pages, rows = queries[eligible], pages[eligible], rows.compress(eligible)
        estimates = np.where(is_copy[eligible], 1, own.estimates(queries, self.signatures, rows["main"]))
        order = np.lexsort((rows["turn"], rows["label"] != labels[queries], -estimates, queries))
        order = order[estimates[order] >= least]
        beyond = np.arange(len(order)) - np.searchsorted(queries[order], queries[order]) >= MOST_CONFIRMED
        partial, order = np.union1d(full // keys.shape[1], queries[order[beyond]]), order[~beyond]
        return Candidates(queries[order], pages[order], estimates[order], partial)

    def entries(self, start: int = 0) -> Iterator[Run]:
        """Those of the pages from this number on, as sorted pieces."""
        return sorted_pieces(start + np.flatnonzero(~self.withdrawn[start:]), self._entries_of, self.shape)

    def _entries_of(self, pages: NDArray[np.int64]) -> Run:
        rows = self.rows.take(pages)
        return numbered(self.signatures.kept_keys(rows["main"], rows, *self.shape), pages)

    def _sorted(self) -> Self:
        return replace(self, runs=Runs([sorted_run(self.entries())], len(self.rows), low_halves=True))


def signatures_in(values: NDArray[np.uint16], profiles: Profiles) -> Signatures:
    """From the arrays of a corpus."""
    return Signatures(values, profiles["key"], profiles["words"])


def kept_shape(meta: dict[str, str]) -> Shape:
    return choose_bands(float(meta.get("kept_threshold", DEFAULT_THRESHOLD)))
