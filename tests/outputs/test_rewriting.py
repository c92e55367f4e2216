import gzip
import json
import os
import zlib
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lshdedup import Page, dedup
from tests.sources.dumps import (
    DATE,
    SMALL,
    arc,
    arrow,
    by_warcio,
    digest,
    http,
    jsonl,
    members,
    page,
    parquet,
    record_id,
    request,
    response,
    revisit,
    save,
    warc,
    zstd,
)
from tests.texts import W

A, B = W("a", 0, 30), W("b", 0, 30)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def clean(name, content, **options):
    """The file as `--out` writes it."""
    dedup(save(Path(name), content), out="out", workers=1, **{"keep": "first", **options})
    return Path("out", name).read_bytes()


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("suffix", "pack", "unpack"),
    [("", bytes, bytes), (".gz", gzip.compress, gzip.decompress), (".zst", zstd.compress, zstd.decompress)],
)
def test_json_lines_lose_only_the_duplicates_lines(suffix, pack, unpack):
    before = f'\ufeff{{ "text" :"{A}", "n": 1.10}}\r\n\r\nnot json\n{{"text": "{"x" * 2**21}"}}\n'.encode()
    after = f'{{"text":"{B}"}}'.encode()
    content = before + jsonl([{"text": A}]) + after
    assert unpack(clean(f"t.jsonl{suffix}", pack(content), limits=SMALL)) == before + after


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_csv_keeps_its_encoding_title_and_quotes(encoding):
    before, after = f'Café crème\r\nid;text\r\n"=1";"{A}\nfin"\r\n\r\n', f"3;a;b;c\r\n4;{B}"
    assert clean("t.csv", f'{before}2;"{A}\nfin"\r\n{after}'.encode(encoding)) == (before + after).encode(encoding)


def test_parquet_keeps_its_columns_types_and_metadata():
    columns = {
        "text": pa.array([A, A, B, None], pa.large_string()),
        "view": pa.array(list("wxyz"), pa.string_view()),
        "lang": pa.array(["en", "en", "de", "en"]).dictionary_encode(),
        "price": [Decimal("1.10")] * 4,
        "seen": pa.array([1, 2, 3, 4], pa.timestamp("ns", "Asia/Tokyo")),
        "meta": [{"tags": ["x"], "n": number} for number in range(4)],
    }
    clean("t.parquet", parquet(pa.table(columns, metadata={"huggingface": "{}"}), row_group_size=3, compression="gzip"))
    original, written = pq.read_table("t.parquet"), pq.read_table("out/t.parquet")
    assert written.schema.equals(original.schema, check_metadata=True)
    assert written.drop(["lang"]).equals(pa.concat_tables([original[:1], original[2:]]).drop(["lang"]))
    assert written["lang"].to_pylist() == ["en", "de", "en"]
    assert pq.read_metadata("out/t.parquet").row_group(0).column(0).compression == "GZIP"


KEPT = [
    warc("warcinfo", "", b"software: x", content_type="application/warc-fields"),
    response("https://a.test/", page("a")),
    request("https://a.test/copy"),
    response("https://a.test/moved", page("a"), status=301),
    response("https://a.test/missing", page("a"), status=404),
    response("https://a.test/broken", b"\x1f\x8b\x08 no gzip", "Content-Encoding: gzip"),
    response("https://a.test/video", bytes(2**21), content_type="video/mp4"),
]
COPY = response("https://a.test/copy", gzip.compress(page("a")), "Content-Encoding: gzip")


def test_a_warc_keeps_all_else_byte_for_byte():
    cut = response("https://a.test/cut", page("a"))[:-40]
    assert clean("t.warc", b"".join([*KEPT[:3], COPY, *KEPT[3:], cut]), limits=SMALL) == b"".join([*KEPT, cut])


def test_each_record_of_a_compressed_warc_is_a_member():
    written = clean("t.warc.gz", gzip.compress(b"".join([*KEPT, COPY])))
    assert len(by_warcio(Path("out/t.warc.gz"))) == len(KEPT)
    for record in KEPT:
        member = zlib.decompressobj(31)
        assert member.decompress(written) == record
        written = member.unused_data
    assert not written


def test_arc():
    records = arc([("http://a.test/1", page("a")), ("http://a.test/2", page("a")), ("http://a.test/3", page("b"))])
    assert gzip.decompress(clean("t.arc.gz", members(records))) == b"".join([*records[:2], records[3]])


def test_what_cannot_be_unpacked_is_kept_beside_the_rest():
    bad = gzip.compress(response("https://a.test/bad", page("b")))
    content = members([KEPT[1], COPY]) + bad[:40] + bytes(20) + bad[60:]
    assert gzip.decompress(clean("t.warc.gz", content)) == KEPT[1]
    assert Path("out/t.warc.gz.damaged").read_bytes() == content


CAPTURE = response("https://a.test/long-name", page("a"))
REVISIT = revisit("https://a.test/", Payload_Digest=digest(page("a")))


def test_a_capture_wins_over_its_revisit():
    assert clean("t.warc", CAPTURE + REVISIT, keep="best") == CAPTURE


def test_a_revisit_that_wins_keeps_its_capture_in_another_file():
    save(Path("crawl/1.warc"), CAPTURE + COPY)
    save(Path("crawl/2.warc"), REVISIT)
    assert [row.status for row in dedup("crawl", keep="newest", out="out")] == ["duplicate", "duplicate", "canonical"]
    assert [Path("out", name).read_bytes() for name in ("1.warc", "2.warc")] == [CAPTURE, REVISIT]
    reasons = pq.read_table("out/decisions.parquet")["reason"].to_pylist()
    assert ["revisit record" in (reason or "") for reason in reasons] == [True, False, False]


def test_a_revisit_that_is_no_page_keeps_all_that_it_refers_to():
    first = revisit("https://a.test/r", DATE, Refers_To=record_id(f"responsehttps://a.test/copy{DATE}"))
    second = revisit(
        "https://a.test/s", block=http(b"", status=404), Refers_To=record_id(f"revisithttps://a.test/r{DATE}")
    )
    content = CAPTURE + COPY + first + second
    assert clean("t.warc", content) == content


def test_a_mirror_keeps_its_layout_and_its_other_files():
    odd = os.fsdecode(b"caf\xe9.txt")
    files = {
        "a.txt": A,
        "deep/copy.txt": A,
        f"deep/{odd}": B,
        "logo.png": "\x89PNG",
        "data.json": "[1]",
        "big.txt": "x" * 20_000,
    }
    for name, content in files.items():
        os.utime(save(Path("site", name), content), (1000, 1000))
    os.symlink("logo.png", "site/icon.png")
    rows = dedup("site", out="out", limits=SMALL, workers=2)
    del files["deep/copy.txt"]
    assert tree("out") == sorted([*files, "icon.png", "decisions.parquet"])
    for name, content in files.items():
        assert (Path("out", name).read_text(), Path("out", name).stat().st_mtime) == (content, 1000)
    assert pq.read_table("out/decisions.parquet").to_pylist() == rows.to_arrow().to_pylist()


def test_inputs_with_the_same_names_stay_apart():
    for name, text in {"x/2023/t.txt": A, "x/2024/t.txt": B}.items():
        save(Path(name), text)
    dedup(["x/2023", Path("x/2024/t.txt").absolute()], out="out", workers=1)
    assert tree("out") == ["2023/t.txt", "2024/t.txt", "decisions.parquet"]


def test_no_id_or_parent_step_leads_outside(tmp_path):
    save(Path("t.jsonl"), jsonl([{"id": "../../evil", "url": "file:///evil", "text": A}]))
    Path("work").mkdir()
    os.chdir("work")
    dedup("../t.jsonl", out="out", workers=1)
    assert tree(tmp_path) == ["t.jsonl", "work/out/decisions.parquet", "work/out/t.jsonl"]


def test_standard_input(cli):
    lines = [jsonl([{"id": name, "text": text}]) for name, text in [("1", A), ("2", A), ("3", B)]]
    assert cli("dedup", "-", "--out", "out", stdin=gzip.compress(b"".join(lines))).status == 0
    assert Path("out/stdin.jsonl").read_bytes() == lines[0] + lines[2]


def test_pages():
    moment = datetime(2024, 5, 1, tzinfo=UTC)
    dedup(iter([Page("1", text=A, at=moment), Page("2", text=A), Page("3", html="<p>é".encode("utf-16"))]), out="out")
    assert list(map(json.loads, Path("out/pages.jsonl").read_text().splitlines())) == [
        {"id": "1", "at": str(moment), "text": A},
        {"id": "3", "html": "<p>é"},
    ]


def test_main_text_has_the_kept_pages_with_a_line_for_each_paragraph():
    html = f"<title>Tea</title><nav><a href=/>Home</a></nav><main><p>{A}</p><p>{B}</p></main>".encode()
    save(Path("t.warc"), response("https://a.test/", html) + response("https://a.test/copy", html) + KEPT[5])
    dedup("t.warc", out="out", main_text=True)
    assert tree("out") == ["decisions.parquet", "pages.parquet"]
    assert pq.read_table("out/pages.parquet").to_pylist() == [
        {
            "id": "https://a.test/",
            "url": "https://a.test/",
            "title": "Tea",
            "text": f"{A}\n{B}",
            "at": datetime.fromisoformat(DATE),
            "cluster_size": 2,
        }
    ]


@pytest.mark.parametrize("main_text", [False, True])
def test_no_pages_at_all(main_text):
    Path("empty").mkdir()
    dedup("empty", out="out", main_text=main_text)
    assert [len(pq.read_table(path)) for path in Path("out").iterdir()] == [0] * (1 + main_text)


@pytest.mark.parametrize(
    "at", [datetime(9999, 12, 31), datetime(1, 1, 1, 0, 0, 0, 5), 1_700_000_000_123_456_789], ids=str
)
def test_int96_times_come_out_unchanged(at):
    unit = "ns" if isinstance(at, int) else "us"
    table = pa.table({"text": [A, A], "until": pa.array([at, at], pa.timestamp(unit))})
    clean("t.parquet", parquet(table, use_deprecated_int96_timestamps=True, store_schema=False))
    written = pq.ParquetFile("out/t.parquet", coerce_int96_timestamp_unit=unit)
    assert written.schema.column(1).physical_type == "INT96"
    assert written.read() == table[:1]


@pytest.mark.parametrize(
    ("new", "opener"), [(pa.ipc.new_file, pa.ipc.open_file), (pa.ipc.new_stream, pa.ipc.open_stream)]
)
def test_arrow_stays_in_its_own_format(new, opener):
    rows = [{"text": text, "number": number} for number, text in enumerate([A, A, B])]
    clean("t.arrow", arrow(rows, new))
    assert opener("out/t.arrow").read_all().to_pylist() == [rows[0], rows[2]]
