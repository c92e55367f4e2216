"""`passages`: from queries to the pages that hold parts of them, by the search tables alone."""

from collections.abc import Callable
from functools import cache
from itertools import accumulate

import numpy as np

from lshdedup.errors import LshdedupError
from lshdedup.index.search.files import Tables
from lshdedup.index.search.passage_lookup import find_passages
from lshdedup.index.search.passage_runs import ENTRY, widened
from lshdedup.index.search.queries import CommonPassage, Passage, PassageMatch, PassageMatches, QueryInputs
from lshdedup.index.store.meta import keeps_passages
from lshdedup.results import Failure
from lshdedup.sketches.winnowing import CHOICES, WINDOW, list_picks
from lshdedup.tokens import hash_words, word_places

MOST_PAGES = 1000  # that one window of the query brings in, unless `top` asks for more

Quoter = Callable[[int, int], Passage]  # from the first word and the end of a passage


class PassageSearch:
    """One call's queries, and their `result`."""

    def __init__(self, tables: Tables, name: str, top: int | None, min_covered: float) -> None:
        if not keeps_passages(tables.manifest.meta):
            raise LshdedupError(f"The index at {name} was made with --no-passages; add its pages to a new index.")
        if not 0 <= min_covered <= 1:
            raise LshdedupError(f"The share that must be covered is from 0 to 1, not {min_covered:g}.")
        self._tables, self._top, self._min_covered = tables, top, min_covered
        self._most = min(max(MOST_PAGES, top or 0), len(tables.pages))
        self.without: int | None = None  # the serial number of the query, if it is a stored page
        self.result = PassageMatches(len(tables.uncovered))

    def by_inputs(self, inputs: QueryInputs) -> None:
        if single := inputs.single_text():
            return self.by_text(*single)
        for query in inputs.read(self._tables, self.result.failures):
            self.by_text(query.id, query.text, *query.place)

    def by_text(self, query: str, text: str, source: str = "", record: int = 1) -> None:
        words = hash_words(text)
        if len(words) < WINDOW:
            self.refuse_short(query, len(words), source, record)
        else:
            picks = list_picks(words)
            starts = list(accumulate((pick["windows"] for pick in picks[:-1]), initial=0))
            self._search(query, picks, starts, len(words), text)

    def by_hashes(self, query: str, hashes: bytes) -> None:
        """Stored hashes lack their places in the text, so they are taken as evenly spread: 2 in every 17 words."""
        values = widened(np.frombuffer(hashes, ENTRY)).tolist()
        picks = [{"hash": value, "place": CHOICES - 1, "windows": CHOICES} for value in values]
        starts = [at * (CHOICES + 1) // 2 for at in range(len(picks))]
        self._search(query, picks, starts, starts[-1] + CHOICES - 1 + WINDOW, None)

    def refuse_short(self, query: str, words: int, source: str = "", record: int = 1) -> None:
        reason = f"too short to search for passages, which takes {WINDOW} words of main text; it has {words}"
        self.result.failures.append(Failure(query, source, record, reason))

    def _search(self, query: str, picks: list[dict[str, int]], starts: list[int], words: int, text: str | None) -> None:
        tables, without = self._tables, self.without
        most = self._most + (without is not None)
        spans, held = find_passages(picks, starts, tables.passage_runs, tables.retired, most)
        placed = None if text is None else word_places(text, words)

        @cache  # many pages may hold one passage
        def quote(start: int, stop: int) -> Passage:
            return Passage(placed and placed[0][placed[1].item(start, 0) : placed[1].item(stop - 1, 1)], stop - start)

        covered = {serial: sum(stop - start for start, stop in passages) for serial, passages in spans.items()}
        for serial in sorted(covered.keys() - {without}, key=lambda serial: (-covered[serial], serial))[: self._top]:
            if (share := covered[serial] / words) >= self._min_covered:
                quoted = [quote(*span) for span in spans[serial]]
                self.result.append(PassageMatch(query, tables.id_of(serial), share, quoted))
        if any(is_cut for *_, is_cut in held):
            self.result.common += _common(query, held, words, quote)


def _common(query: str, held: list[tuple[int, int, int, bool]], words: int, quote: Quoter) -> list[CommonPassage]:
    """The passages made of windows for which pages were left out."""
    holders, cut = np.zeros(words, np.int64), np.zeros(words, np.bool_)
    for start, stop, pages, is_cut in held:
        holders[start:stop] += pages
        cut[start:stop] |= is_cut
    starts = np.flatnonzero(cut)
    return [
        CommonPassage(query, quote(int(part[0]), int(part[-1]) + WINDOW).text, int(holders[part].max()))
        for part in np.split(starts, np.flatnonzero(np.diff(starts) > WINDOW) + 1)
    ]
