import bz2
import gzip
import io
import json
import lzma
import sys
import tracemalloc
from dataclasses import asdict
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from lshdedup import dedup, fingerprint
from lshdedup.errors import LshdedupError
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.times import parse_time
from tests.sources.dumps import SMALL, as_csv, jsonl, kinds, parquet, read, save, text_of, zstd

ROWS = [
    {"id": "a", "url": "https://a.test/1", "text": 'un café, "crème"; brûlée\nà côté'},
    {"id": "b", "url": "https://b.test/2", "text": "déjà vu"},
]
EXPECTED = [(1, "a", "a.test", ROWS[0]["text"]), (2, "b", "b.test", ROWS[1]["text"])]
WRITERS = {"jsonl": jsonl, "csv": as_csv, "parquet": parquet}
CSV, JSONL, ARRAY = as_csv(ROWS), jsonl(ROWS), json.dumps(ROWS, ensure_ascii=False).encode()


def facts(records):
    return [(record.record, record.id, record.site, text_of(record)) for record in records]


@pytest.fixture(params=WRITERS)
def table(request, tmp_path):
    return lambda rows: save(tmp_path / f"t.{request.param}", WRITERS[request.param](rows))


UNTIDY = {
    "bom.jsonl": b"\xef\xbb\xbf" + JSONL,
    "joined-boms.jsonl": b"".join(b"\xef\xbb\xbf" + jsonl([row]) for row in ROWS),
    "crlf.jsonl": JSONL.replace(b"\n", b"\r\n"),
    "cr.jsonl": JSONL.replace(b"\n", b"\r"),
    "blanks.jsonl": b"\n" + JSONL.replace(b"\n", b"\n \n"),
    "unended.ndjson": JSONL.strip(),
    "utf16.jsonl": JSONL.decode().encode("utf-16"),
    "nan.jsonl": jsonl([row | {"score": float("nan")} for row in ROWS]),
    "UPPER.JSONL": jsonl([{name.upper(): value for name, value in row.items()} for row in ROWS]),
    "c4.json.gz": gzip.compress(JSONL),
    "members.jsonl.gz": gzip.compress(JSONL[:30]) + gzip.compress(JSONL[30:]) + bytes(100),
    "frames.jsonl.zst": zstd.compress(JSONL[:30]) + zstd.compress(JSONL[30:]),
    "t.jsonl.xz": lzma.compress(JSONL),
    "t.jsonl.bz2": bz2.compress(JSONL),
    "unpacked.jsonl.gz": JSONL,
    "array.json": ARRAY,
    "indented.json": b"\xef\xbb\xbf" + json.dumps(ROWS, indent=1).encode().replace(b"\n", b"\r\n"),
    "utf16.json": ARRAY.decode().encode("utf-16"),
    "appended.json": b"".join(json.dumps([row]).encode() for row in ROWS),
    "array.json.gz": gzip.compress(ARRAY),
    "bom.csv": b"\xef\xbb\xbf" + CSV,
    "utf16.csv": as_csv(ROWS, delimiter="\t").decode().encode("utf-16"),
    "windows.csv": CSV.decode().encode("cp1252"),
    "semicolons.csv": b"sep=;\r\n" + as_csv(ROWS, delimiter=";"),
    "pipes.csv": as_csv(ROWS, delimiter="|"),
    "t.tsv.zst": zstd.compress(as_csv(ROWS, delimiter="\t")),
    "cr.csv": as_csv(ROWS, lineterminator="\r", quoting=1),
    "title.csv": b"Text\nExported on 1 May, by hand\n,,\n" + CSV,
    "groups.csv": b"Page,,Content\n" + CSV,
    "spaces.csv": CSV.replace(b"id,url,text", b"ID , Url, Text "),
    "empty-rows.csv": CSV.replace(b"\r\n", b"\r\n\r\n,,\r\n"),
    "joined.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "trailing.csv": CSV.replace(b"\r\n", b",\r\n"),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_untidy_files_read_as_clean_ones(tmp_path, name):
    assert facts(read(save(tmp_path / name, UNTIDY[name]))) == EXPECTED


def test_every_format_gives_the_same_records(table):
    assert facts(read(table(ROWS))) == EXPECTED


@pytest.mark.parametrize(
    "text", ["déjà vu\n\n", "\ufeffé", "é\r\nb", "\xa0\u2003" * 40, "---\ntitle: é\n---\nbody", " " * 70 + "é"]
)
def test_a_row_has_the_fingerprint_of_a_file_with_its_text(tmp_path, text):
    paths = save(tmp_path / "t.jsonl", jsonl([{"text": text}])), save(tmp_path / "t.md", text.encode())
    row, file = (asdict(each) | {"id": "", "source": ""} for each in fingerprint(paths, workers=1))
    assert row == file


def test_an_id_falls_back_to_the_url_and_then_the_place(table):
    rows = [(0, None), (None, "https://a.test/"), (None, None)]
    path = table([{"id": name, "url": url, "text": "x"} for name, url in rows])
    assert [record.id for record in read(path)] == ["0", "https://a.test/", f"{path}:3"]


def test_html_goes_before_text_and_a_null_is_an_empty_page(table):
    path = table([{"id": "r", "html": html, "text": text} for html, text in [("<p>", "t"), (None, "t"), (None, None)]])
    assert [(record.kind, record.content) for record in read(path)] == [("html", "<p>"), ("text", "t"), ("text", "")]
    assert kinds(read(path, text_field="text")) == ["text"] * 3


def test_a_row_of_totals_is_counted_as_empty(tmp_path):
    rows = dedup(save(tmp_path / "t.csv", "id,text,words\na,The bridge opens.,3\nTotal,,3\n"), workers=1)
    assert [(row.id, row.status) for row in rows] == [("a", "unique"), ("Total", "empty")]
    assert rows.summary.empty == 1


def test_a_missing_column_lists_those_found_and_the_option(table):
    path = table([{"key": "k", "body": "<p>x"}])
    with pytest.raises(LshdedupError, match=r"t\.\w+, no column .*found: key, body.*--html-field or --text-field"):
        Inputs(path)
    with pytest.raises(LshdedupError, match=r"'name' \(found: key, body\).*--id-field"):
        read(path, html_field="body", id_field="name")
    assert [(r.id, r.kind) for r in read(path, html_field="body", id_field="key")] == [("k", "html")]


def test_one_table_without_the_column_does_not_stop_the_others(table, tmp_path):
    records = read(table([{"body": "x"}]), save(tmp_path / "good.jsonl", JSONL))
    assert kinds(records) == ["error", "text", "text"]
    assert "found: body" in records[0].error


def test_a_date_that_cannot_be_read_matters_only_when_times_decide(table):
    path = table([{"text": "x", "date": "2024-05-01 10:00"}, {"text": "x", "date": "01/02/2024"}])
    assert [record.at for record in read(path)] == [parse_time("2024-05-01T10:00:00Z"), None]
    assert "'01/02/2024' is not a time" in read(path, by_time=True)[1].error


def test_several_text_columns_are_joined_in_the_order_given(table, cli):
    path = table([{"q": "Is it open?", "a": answer} for answer in ("Yes.", "Yes.", "No.", None)])
    assert [record.content for record in read(path, text_field=["a", "q"])][2:] == ["No.\n\nIs it open?", "Is it open?"]
    run = cli("dedup", path, "--text-field", "q", "--text-field", "a", "--json", "--workers", 1)
    assert [row["status"] for row in run.rows] == ["canonical", "duplicate", "unique", "unique"]
    with pytest.raises(LshdedupError, match="no column is named 'answer'"):
        read(path, text_field=["q", "answer"])


def test_ranks_are_read_as_people_write_numbers(table):
    cells = {"9": 9, "-1e3": -1000, "0,5": 0.5, "1,234.5": 1234.5, "1.234,5": 1234.5, "1 234": 1234, "50%": 0.5}
    cells |= {"": None, "n/a": None, "NaN": None}
    *records, unclear = read(table([{"text": "a", "score": cell} for cell in [*cells, "1,234"]]), rank_field="score")
    assert [(record.kind, record.rank) for record in records] == [("text", rank) for rank in cells.values()]
    assert "in column 'score', '1,234' is not a number with one reading" in unclear.error
    with pytest.raises(LshdedupError, match=r"no column is named 'score'.*--rank"):
        read(table(ROWS), rank_field="score")


def test_a_cell_past_the_limit_is_an_error(table):
    records = read(table([{"text": "é" * 5000}, {"text": "é" * 5001}, {"text": "x"}]), limits=SMALL)
    assert kinds(records) == ["text", "error", "text"]


def test_bad_json_rows_are_errors_in_their_places(tmp_path):
    lines = [b"{", b"[1]", b'{"text": 5}', b'{"id": "x"}', b'{"text": "\xe9"}', b"[" * 100_000, b'{"text": "fine"}']
    records = read(save(tmp_path / "t.jsonl", b"\n".join(lines)))
    assert kinds(records) == ["error"] * 6 + ["text"]
    assert [record.record for record in records] == [1, 2, 3, 4, 5, 6, 7]
    assert "not UTF-8" in records[4].error


def test_odd_json_ids_become_valid_distinct_text(tmp_path):
    rows = [{"id": "a\ud800", "url": "https://\udc00/", "text": "x\ud800"}, {"id": 2**70 + 1, "text": ""}]
    first, second = read(save(tmp_path / "t.jsonl", jsonl(rows)))
    assert (first.id, first.url, first.kind, second.id) == ("a\\ud800", "https://\\udc00/", "text", str(2**70 + 1))


@pytest.mark.parametrize(("name", "content"), [("t.csv", 'text\none\n"'), ("t.json", '[{"text": "one"}]]')])
def test_a_last_quote_or_bracket_that_is_stray_is_an_error(tmp_path, name, content):
    assert kinds(read(save(tmp_path / name, content))) == ["text", "error"]


def test_bad_csv_rows_are_errors_and_swallow_no_page(tmp_path):
    records = read(save(tmp_path / "t.csv", 'id,text\n1,a, b\n2\n3,"x"y\n4,fine\n5,"never closed\n6,z\n'))
    assert kinds(records) == ["error", "error", "error", "text", "error"]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("t.jsonl.zst", b'{"text": "a"}\n{"text": "', b'"}\n{"text": "b"}\n'),
        ("t.csv.zst", b'text\na\n"one\n', b'\ntwo"\nb\n'),
    ],
)
def test_an_endless_row_is_passed_over_in_bounded_memory(tmp_path, name, before, after):
    path = save(tmp_path / name, zstd.compress(before) + zstd.compress(b"x" * 2**20) * 64 + zstd.compress(after))
    read(path, limits=SMALL)  # imports are not what is measured
    tracemalloc.start()
    records = read(path, limits=SMALL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [record.content for record in records] == ["a", None, "b"]
    assert "--page-bytes" in records[1].error
    assert peak < 16 * 2**20


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress])
def test_a_cut_off_download_keeps_its_rows_and_ends_in_one_error(tmp_path, pack):
    whole = pack(jsonl([{"text": f"row {number**3}"} for number in range(20_000)]))
    records = read(save(tmp_path / "t.jsonl.gz", whole[: len(whole) * 3 // 4]))
    assert len(records) > 5000
    assert kinds(records) == ["text"] * (len(records) - 1) + ["error"]
    assert "cut off" in records[-1].error


def test_parquet_types(tmp_path):
    moment = datetime(2024, 5, 1, tzinfo=UTC)
    columns = {
        "id": pa.array([7, 8]),
        "html": pa.array([b"<p>\xe9", b"<p>"]),
        "url": pa.array(["https://a.test/"] * 2).dictionary_encode(),
        "timestamp": pa.array([moment, None], pa.timestamp("ns", "Asia/Tokyo")),
    }
    first, second = read(save(tmp_path / "t.parquet", parquet(pa.table(columns))))
    assert (first.id, first.content, first.site, first.at, second.at) == (
        "7",
        b"<p>\xe9",
        "a.test",
        parse_time(moment),
        None,
    )


def test_a_damaged_row_group_costs_only_its_rows(tmp_path):
    rows = [{"text": f"row {number} " * 50} for number in range(6)]
    content = parquet(rows, row_group_size=2, compression="none", write_page_checksum=True, write_statistics=False)
    records = read(save(tmp_path / "t.parquet", content.replace(b"row 2", b"row X", 1)))
    assert [(r.record, r.kind) for r in records] == [(1, "text"), (2, "text"), (3, "error"), (5, "text"), (6, "text")]
    assert kinds(read(save(tmp_path / "t.parquet", content[:-20]))) == ["error"]


def test_standard_input_may_be_compressed_and_read_again_from_a_spool(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(JSONL))))
    inputs = Inputs("-", spool=tmp_path)
    assert facts(inputs.records()) == EXPECTED
    assert facts(inputs.read_again({("-", 2)})) == EXPECTED[1:]


def test_a_missing_column_on_standard_input_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(jsonl([{"body": "x"}]))))
    with pytest.raises(LshdedupError, match=r"In standard input, .*found: body"):
        read("-")


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "t.warc"])
def test_an_empty_dump_is_skipped_aloud_and_proves_no_page_gone(tmp_path, caplog, name):
    (record,) = read(empty := save(tmp_path / name, b""))
    assert (record.kind, record.hides_pages) == ("error", True)  # since there is nothing else to read
    assert len(read(tmp_path)) == (name != "t.csv")  # which in a folder may be a site's asset
    record, _ = read(empty, save(tmp_path / "a.txt", b"A page."))
    assert (record.kind, record.hides_pages) == ("skipped", True)
    assert f"perhaps cut off: {empty}" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "id,type,content\n1,text,one\n2,text,two\n3,text,three\n",
        "url,format,content\r\r\nhttp://a/1,html,one\r\r\nhttp://a/2,html,two\r\r\n",
        ",type,content\n0,text,one\n1,text,two\n",
        "content,type\nurl,text\nname,text\ncity,text\n",
        'id,content\n1,"Takes\nimages, text, sound\nand more"\n',
        "content\nimage\ntext\nsound\n",
    ],
)
def test_a_cell_that_says_text_makes_no_header(tmp_path, content):
    path = save(tmp_path / "t.csv", content)
    with pytest.raises(LshdedupError, match=r"found: .*content.*--text-field"):
        read(path)
    assert set(kinds(read(path, text_field="content"))) == {"text"}
    assert kinds(read(tmp_path, save(tmp_path / "z.txt", "a page"))) == ["skipped", "text"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (",text\n0,one\n1,text\n2,two\n", ["one", "text", "two"]),
        ("text\none\nimage;text;sound\n", ["one", "image;text;sound"]),
        ("Export,\n,\nname,text\na,one\n", ["one"]),
        ("Exported on 1 May, by hand\n\nid,text\na,one\n", ["one"]),
        ("Exported on 1 May, by hand\nid;text\na;one\n", ["one"]),
    ],
)
def test_the_header_is_told_from_titles_and_rows(tmp_path, content, texts):
    assert [record.content for record in read(save(tmp_path / "t.csv", content))] == texts


@pytest.mark.parametrize("start", ['{\n"buttons": [', '{"buttons": [', '{"version": 1,\n"buttons": ['])
def test_the_inner_lines_of_a_json_document_are_no_rows(tmp_path, start):
    path = save(tmp_path / "ui.json", start + '\n{"text": "OK"}\n], "more": [\n{"text": "OK"}\n]}\n')
    with pytest.raises(LshdedupError, match="one JSON object on each line"):
        read(path)
    save(tmp_path / "z.txt", "a page")
    assert kinds(read(tmp_path)) == ["skipped", "text"]


def test_a_misspelt_column_is_named_in_a_folder_too(tmp_path):
    save(tmp_path / "README.md", "About this data")
    save(tmp_path / "t.csv", "id,content\n1,one\n")
    _, table = read(tmp_path, text_field="contnt")
    assert table.kind == "error"
    assert "found: id, content" in table.error
