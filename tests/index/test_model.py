"""Any sequence of writes, reopenings and searches agrees with a dict of each page's visits."""

import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from lshdedup import Index, Page
from tests.index.pages import like, sql, text
from tests.texts import jaccard


class Content(NamedTuple):
    """Plain text if it has no footer, and otherwise HTML. A thin page is mostly its picture."""

    main: str
    footer: str | None = None
    picture: str = ""

    def page(self, id, at):
        if self.footer is None:
            return Page(id, text=self.main, at=at)
        picture = self.picture and f"<img src='{self.picture}.png'>"
        html = f"<main><p>{self.main}</p>{picture}</main><footer>{self.footer}</footer>"
        return Page(id, html=html, at=at)

    def change_from(self, before):
        if self == before:
            return "unchanged"
        if (self.main, self.picture) != (before.main, before.picture):
            return "content"
        return "template" if (self.footer or "") != (before.footer or "") else "cosmetic"


TEXTS = [text(family, shift) for family in range(2) for shift in (0, 1)] + [""]  # 0.98 alike, or not at all
THIN = [Content("next picture", "Contact", picture) for picture in ("cat", "dog")]
CONTENTS = [
    Content(words, footer) for words in TEXTS for footer in (None, "Contact", "About us") if words or not footer
]
IDS = st.sampled_from("abcd")
VISITS = st.lists(st.tuples(IDS, st.sampled_from(THIN) | st.sampled_from(CONTENTS)), min_size=1, max_size=5)
START = datetime(2020, 1, 1, tzinfo=UTC)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.index, self.lasting = Index(self.folder), Index(self.folder)
        self.visits = {}  # for each id, its content at each time
        self.ticks = 0

    def teardown(self):
        shutil.rmtree(self.folder)

    def time(self, days_ago=0):
        """One that no other visit has."""
        self.ticks += 1
        return START + timedelta(days=self.ticks - days_ago, seconds=self.ticks)

    def history(self, id):
        return [content for _, content in sorted(self.visits.get(id, {}).items())]

    def like(self, query):
        return {id for id in self.visits if jaccard(self.history(id)[-1].main, query) >= 0.8}

    @initialize(visits=VISITS)
    def create(self, visits):
        self.add(visits)

    @rule(visits=VISITS)
    def add(self, visits):
        expected, pages = [], []
        for id, content in visits:
            history, at = self.history(id), self.time()
            expected.append(content.change_from(history[-1]) if history else "new")
            self.visits.setdefault(id, {})[at] = content
            pages.append(content.page(id, at))
        assert [row.change for row in self.index.add(pages, workers=1)] == expected

    @rule(visits=VISITS, days_ago=st.integers(1, 12))
    def add_late(self, visits, days_ago):
        pages = []
        for id, content in visits:
            self.visits.setdefault(id, {})[at := self.time(days_ago)] = content
            pages.append(content.page(id, at))
        assert [row.id for row in self.index.add(pages[::-1], workers=1)] == [page.id for page in pages[::-1]]

    @rule(id=IDS, purge=st.booleans())
    def remove(self, id, purge):
        versions = len(self.index.history(id)) if id in self.visits else 0
        [row] = self.index.remove(id, purge=purge)
        assert (row.removed, row.versions) == (self.visits.pop(id, None) is not None, versions)

    @rule(without_tables=st.booleans())
    def reopen(self, without_tables):
        if without_tables:
            shutil.rmtree(self.folder / "search")
        self.index = Index(self.folder)

    @rule()
    def cluster(self):
        """Thin pages are duplicates only of their equals."""
        latest = {id: self.history(id)[-1] for id in self.visits}
        kinds = {content if content in THIN else content.main[:2] for content in latest.values() if content.main}
        kept = [row for row in self.index.clusters(workers=1) if row.status in ("unique", "canonical")]
        assert len(kept) == len(kinds)

    @invariant()
    def versions_agree(self):
        """A version knows only its first and last visit, so a late one may part fewer versions than it truly does."""
        query = "SELECT id, first_seen, last_seen, version, latest FROM versions ORDER BY id, version"
        stored = {id: list(rows) for id, rows in groupby(sql(query, self.folder), lambda row: row[0])}
        assert stored.keys() == self.visits.keys()
        for id, rows in stored.items():
            visits, history = self.visits[id], self.history(id)
            times = [time.replace(tzinfo=UTC) for row in rows for time in row[1:3]]
            contents = [visits[time] for time in times]
            assert times == sorted(times) and (times[0], times[-1]) == (min(visits), max(visits))
            assert contents[::2] == contents[1::2] and set(contents) == set(history)
            assert len(rows) == len(list(groupby(contents))) <= len(list(groupby(history)))
            assert [row[3:] for row in rows] == [(n, n == len(rows)) for n in range(1, len(rows) + 1)]

    @invariant()
    def searches_agree(self):
        for index in (self.index, self.lasting):
            for query in TEXTS:
                for threshold in (0.5, 0.8):
                    assert sorted(like(index, query, threshold=threshold)) == sorted(self.like(query))
            for id in self.visits:
                if (content := self.history(id)[-1]) not in THIN:
                    assert {match.id for match in index.similar(id=id)} == self.like(content.main) - {id}


@pytest.mark.slow
def test_an_index_is_a_dict_of_histories():
    run_state_machine_as_test(Machine, settings=settings(max_examples=5, stateful_step_count=14))
