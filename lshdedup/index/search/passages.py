"""`passages`: from queries to the pages that hold parts of them, by the search tables alone."""

from collections.abc import Iterable

import numpy as np

from lshdedup.errors import LshdedupError
from lshdedup.index.search.files import Tables
from lshdedup.index.search.passage_lookup import PassageQuery
from lshdedup.index.search.passage_runs import ENTRY, widened
from lshdedup.index.search.queries import Fields, read_queries
from lshdedup.index.search.rows import CommonPassage, Passage, PassageMatch, PassageMatches
from lshdedup.index.store.meta import keeps_passages
from lshdedup.results import Failure
from lshdedup.settings import Limits
from lshdedup.sketches.winnowing import WINDOW
from lshdedup.sources import Input
from lshdedup.tokens import hash_words, word_places

MOST_PAGES = 1000  # that one window of the query brings in, unless `top` asks for more


class _Quotes(dict[tuple[int, int], Passage]):
    """The passages of one query by their first word and end, each made once however many pages hold it."""

    def __init__(self, text: str | None, words: int) -> None:
        self._placed = None if text is None else word_places(text, words)

    def __missing__(self, span: tuple[int, int]) -> Passage:
        (start, stop), text = span, None
        if self._placed:
            whole, places = self._placed
            text = whole[places.item(start, 0) : places.item(stop - 1, 1)]
        passage = self[span] = Passage(text, stop - start)
        return passage


class PassageSearch:
    """One call's queries, and their `result`."""

    def __init__(self, tables: Tables, name: str, top: int | None, min_covered: float) -> None:
        if not keeps_passages(tables.manifest.meta):
            raise LshdedupError(f"The index at {name} was made with --no-passages; add its pages to a new index.")
        if not 0 <= min_covered <= 1:
            raise LshdedupError(f"The share that must be covered is from 0 to 1, not {min_covered:g}.")
        self._tables, self._top, self._min_covered = tables, top, min_covered
        self._most = min(max(MOST_PAGES, top or 0), len(tables.pages))
        self._matches: list[PassageMatch] = []
        self.result = PassageMatches(self._matches, len(tables.uncovered))

    def by_inputs(
        self, inputs: Input | Iterable[Input], fields: Fields, limits: Limits | None, workers: int | None
    ) -> None:
        for query in read_queries(self._tables, inputs, fields, limits, workers, self.result.failures):
            self.by_text(query.id, query.text, *query.place)

    def by_text(self, query: str, text: str, source: str = "", record: int = 1, without: int | None = None) -> None:
        words = hash_words(text)
        if len(words) < WINDOW:
            self.refuse_short(query, len(words), source, record)
        else:
            self._search(query, PassageQuery.of_words(words), text, without)

    def by_hashes(self, query: str, hashes: bytes, without: int) -> None:
        """Search by a page's stored hashes."""
        self._search(query, PassageQuery.of_hashes(widened(np.frombuffer(hashes, ENTRY))), None, without)

    def refuse_short(self, query: str, words: int, source: str = "", record: int = 1) -> None:
        reason = f"too short to search for passages, which takes {WINDOW} words of main text; it has {words}"
        self.result.failures.append(Failure(query, source, record, reason))

    def _search(self, query: str, lookup: PassageQuery, text: str | None, without: int | None) -> None:
        tables, words = self._tables, lookup.words
        spans = lookup.find(tables.passage_runs, tables.retired, self._most + (without is not None))
        if without is not None:
            spans.pop(without, None)
        if not spans:
            return
        covered = dict.fromkeys(spans, 0)
        for serial, passages in spans.items():
            for start, stop in passages:
                covered[serial] += stop - start
        quotes = _Quotes(text, words)
        for serial in sorted(covered, key=lambda serial: (-covered[serial], serial))[: self._top]:
            if (share := covered[serial] / words) >= self._min_covered:
                quoted = [quotes[span] for span in spans[serial]]
                self._matches.append(PassageMatch(query, tables.id_of(serial), share, quoted))
        if len(spans) >= self._most:
            self.result.common += _common(query, lookup.cut_windows(), quotes)


def _common(query: str, cut_windows: list[tuple[int, int]], quotes: _Quotes) -> list[CommonPassage]:
    """The passages made of windows for which pages were left out."""
    if not cut_windows:
        return []
    starts, holders = np.array(sorted(cut_windows)).T
    edges = np.flatnonzero(np.diff(starts) > WINDOW) + 1
    return [
        CommonPassage(query, quotes[int(part[0]), int(part[-1]) + WINDOW].text, int(pages.max()))
        for part, pages in zip(np.split(starts, edges), np.split(holders, edges), strict=True)
    ]
