"""Chats, lists and fields within a column."""

import pytest

from tests.sources.dumps import jsonl, parquet, read, save

PICTURE = {"type": "image_url", "image_url": {"url": "a.png"}}


@pytest.mark.parametrize(
    "turns",
    [
        ["Why?", None, "Because."],
        [{"role": "user", "content": "Why?"}, {"role": "assistant", "tool_calls": []}, {"content": "Because."}],
        [{"from": "system"}, {"from": "human", "value": "Why?"}, {"from": "gpt", "value": "Because."}],
        [{"role": "user", "content": [PICTURE, {"type": "text", "text": "Why?"}]}, {"content": "Because."}],
    ],
)
def test_a_list_is_its_texts_in_order(tmp_path, turns):
    path = save(tmp_path / "a.jsonl", jsonl([{"system": "Be brief.", "messages": turns}]))
    assert read(path, text_field="messages")[0].content == "Why?\n\nBecause."
    assert read(path, text_field=["system", "messages"])[0].content == "Be brief.\n\nWhy?\n\nBecause."


def test_a_call_of_a_tool_is_part_of_a_chat(tmp_path):
    call = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "York"}'}}
    turns = [{"role": "user", "content": "Rain?"}, {"role": "assistant", "content": None, "tool_calls": [call]}]
    [record] = read(save(tmp_path / "a.jsonl", jsonl([{"messages": turns}])), text_field="messages")
    assert record.content == 'Rain?\n\nweather\n\n{"city": "York"}'


@pytest.mark.parametrize(("name", "write"), [("a.jsonl", jsonl), ("a.parquet", parquet)])
def test_a_field_is_found_unless_a_column_has_its_very_name(tmp_path, name, write):
    row = {"Doc": {"Body": "inner", "parts": [{"words": "one"}, {"words": "two"}]}, "meta": {"url": "https://a.test/1"}}
    path = save(tmp_path / name, write([row]))
    [record] = read(path, text_field="doc.body", id_field="meta.url")
    assert (record.id, record.site, record.content) == ("https://a.test/1", "a.test", "inner")
    assert read(path, text_field="doc.parts.words")[0].content == "one\n\ntwo"
    assert read(save(path, write([row | {"doc.body": "outer"}])), text_field="doc.body")[0].content == "outer"


@pytest.mark.parametrize(
    ("cell", "field", "message"),
    [
        ({"body": "a"}, "doc.text", "column 'doc' has no field 'text' (found: body)"),
        ("a", "doc.text", "type str, which has no field 'text'"),
        ({"body": "a"}, "doc", "such as doc.body"),
        ([{"role": "user", "said": "a"}], "doc", "not texts or turns"),
        ([1, 2], "doc", "type int"),
    ],
)
def test_what_holds_no_text_is_an_error_and_no_empty_page(tmp_path, cell, field, message):
    assert message in read(save(tmp_path / "a.jsonl", jsonl([{"doc": cell}])), text_field=field)[0].error
