"""Any sequence of writes, reopenings and searches agrees with a dict."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from lshdedup import Index, Page
from tests.index.pages import like, sql, text
from tests.texts import jaccard

TEXTS = [text(family, shift) for family in range(3) for shift in (0, 1)] + [""]  # 0.98 alike, or not at all
IDS = st.sampled_from("abcde")
VISITS = st.lists(st.tuples(IDS, st.sampled_from(TEXTS)), min_size=1, max_size=5)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.index, self.lasting = Index(self.folder), Index(self.folder)
        self.histories = {}

    def teardown(self):
        shutil.rmtree(self.folder)

    def like(self, query):
        return {id for id, history in self.histories.items() if jaccard(history[-1], query) >= 0.8}

    @initialize(visits=VISITS)
    def create(self, visits):
        self.add(visits)

    @rule(visits=VISITS)
    def add(self, visits):
        expected = []
        for id, words in visits:
            history = self.histories.setdefault(id, [])
            expected.append("new" if not history else "unchanged" if history[-1] == words else "content")
            if expected[-1] != "unchanged":
                history.append(words)
        assert [row.change for row in self.index.add([Page(id, text=words) for id, words in visits])] == expected

    @rule(id=IDS, purge=st.booleans())
    def remove(self, id, purge):
        [row] = self.index.remove(id, purge=purge)
        assert (row.removed, row.versions) == (id in self.histories, len(self.histories.pop(id, [])))

    @rule(without_tables=st.booleans())
    def reopen(self, without_tables):
        if without_tables:
            shutil.rmtree(self.folder / "search")
        self.index = Index(self.folder)

    @rule()
    def list_versions(self):
        counts = sql("SELECT id, count(*) FROM versions GROUP BY id", self.folder)
        assert dict(counts) == {id: len(history) for id, history in self.histories.items()}

    @invariant()
    def searches_agree(self):
        for index in (self.index, self.lasting):
            for query in TEXTS:
                for threshold in (0.5, 0.8):
                    assert sorted(like(index, query, threshold=threshold)) == sorted(self.like(query))
            for id, history in self.histories.items():
                assert {match.id for match in index.similar(id=id)} == self.like(history[-1]) - {id}


def test_an_index_is_a_dict_of_histories(monkeypatch):
    monkeypatch.setattr("lshdedup.index.deriving.UNBANDED", 2)  # so that a few pages make and merge band tables
    run_state_machine_as_test(Machine, settings=settings(max_examples=6, stateful_step_count=16))
