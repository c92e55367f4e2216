"""JSON arrays, with the standard library's parser as the independent answer."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lshdedup import dedup
from lshdedup.outputs.rewriting import Rewrite, rewrite
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions
from tests.sources.dumps import jsonl, kinds, read, save, text_of

TEXTS = st.text('[]{},:"\\ \né', max_size=8)
ROWS = st.fixed_dictionaries({"text": TEXTS, "more": st.lists(st.dictionaries(TEXTS, TEXTS, max_size=2), max_size=2)})


@settings(max_examples=60)
@given(st.lists(ROWS, min_size=1, max_size=5), st.sampled_from([None, 1]), st.sets(st.integers(1, 5)))
def test_an_array_is_read_and_written_as_one_wherever_a_read_ends(tmp_path, monkeypatch, rows, indent, dropped):
    monkeypatch.setattr("lshdedup.sources.jsonl.STEP", 3)
    inputs = Inputs(save(tmp_path / "t.json", json.dumps(rows, indent=indent, ensure_ascii=False)))
    assert [text_of(record) for record in inputs.records()] == [row["text"] for row in rows]
    rewrite(
        Rewrite(inputs.sources[0], bytes(n in dropped for n in range(6)), str(tmp_path / "out.json")), ReadOptions()
    )
    left = [row for number, row in enumerate(rows, 1) if number not in dropped]
    assert json.loads((tmp_path / "out.json").read_bytes()) == left


def test_a_cut_off_array_keeps_its_rows_and_ends_in_an_error(tmp_path):
    whole = json.dumps([{"text": "one"}, {"text": "two"}])
    for end in range(whole.index("}") + 1, len(whole)):
        found = kinds(read(save(tmp_path / "t.json", whole[:end])))
        assert (found[0], found[-1]) == ("text", "error")


def test_a_search_index_does_not_displace_its_pages(tmp_path):
    save(tmp_path / "page.txt", "The bridge opens on Monday.")
    save(tmp_path / "index.json", json.dumps([{"id": "a", "text": "The bridge opens on Monday."}]))
    assert [row.status for row in dedup(tmp_path, workers=1)] == ["unique"]
    assert kinds(read(tmp_path, text_field="text")) == ["text", "text"]


@pytest.mark.parametrize("options", [{}, {"text_field": "text"}])
def test_json_lines_that_end_in_their_first_row_are_no_asset(tmp_path, options):
    save(tmp_path / "1.json", row := jsonl([{"id": "a", "text": "one"}]))
    save(tmp_path / "2.json", row[:-4])
    whole, cut = read(tmp_path, **options)
    assert (whole.kind, cut.kind, cut.hides_pages) == ("text", "error", True)
