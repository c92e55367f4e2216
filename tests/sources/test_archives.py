import gzip
import zlib

import brotli
import pytest

from lshdedup.sources.inputs import Inputs
from lshdedup.sources.times import parse_time
from tests.sources.dumps import (
    DATE,
    SMALL,
    arc,
    chunked,
    digest,
    http,
    kinds,
    members,
    page,
    read,
    record_id,
    request,
    response,
    revisit,
    save,
    warc,
    zstd,
)

URL = "https://a.test/one"
BODY = page("a")
THREE = [response(f"https://a.test/{name}", page(name)) for name in "abc"]


@pytest.fixture
def archive(tmp_path):
    return lambda *records, **options: read(save(tmp_path / "crawl.warc", b"".join(records)), **options)


SENT = {
    "plain": (BODY,),
    "chunked": (chunked(BODY), "Transfer-Encoding: chunked"),
    "Chunked": (chunked(BODY), "transfer-encoding: Chunked"),
    "padded chunks": (b"%x  \r\n%s\r\n0\r\nTrailer: x\r\n\r\n" % (len(BODY), BODY), "Transfer-Encoding: chunked"),
    "gzip": (gzip.compress(BODY), "Content-Encoding: gzip"),
    "gzip and a newline": (gzip.compress(BODY) + b"\r\n", "Content-Encoding: x-gzip"),
    "gzip that no header declares": (gzip.compress(BODY),),
    "brotli": (brotli.compress(BODY), "Content-Encoding: br"),
    "zstd": (zstd.compress(BODY), "Content-Encoding: zstd"),
    "deflate": (zlib.compress(BODY), "Content-Encoding: deflate"),
    "raw deflate": (zlib.compress(BODY)[2:-4], "Content-Encoding: deflate"),
    "layers": (
        chunked(brotli.compress(gzip.compress(BODY))),
        "Content-Encoding: gzip, br",
        "Transfer-Encoding: chunked",
    ),
    **{f"claims {name}": (BODY, f"Content-Encoding: {name}") for name in ("gzip", "br", "zstd", "deflate", "utf-8")},
    "claims chunks": (BODY, "Transfer-Encoding: chunked"),
    "huge cookie": (BODY, "Set-Cookie: " + "x" * 50_000),
}


@pytest.mark.parametrize("way", SENT)
def test_a_page_is_the_same_however_it_was_sent(archive, way):
    (record,) = archive(response(URL, *SENT[way]))
    assert (record.id, record.site, record.at, record.content) == (URL, "a.test", parse_time(DATE), BODY)


@pytest.mark.parametrize(
    "sent",
    [
        (gzip.compress(BODY)[:-30], "Content-Encoding: gzip"),
        (brotli.compress(BODY)[:-9], "Content-Encoding: br"),
        (chunked(BODY)[:-20], "Transfer-Encoding: chunked"),
    ],
)
def test_a_broken_body_costs_only_its_page(archive, sent):
    assert kinds(archive(response(URL, *sent), THREE[0])) == ["error", "html"]


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", gzip.compress),
        ("zstd", zstd.compress),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("deflate", zlib.compress),
    ],
)
def test_a_body_that_unpacks_past_the_limit_is_an_error(archive, coding, pack):
    bomb, after = archive(response(URL, pack(bytes(2**22)), f"Content-Encoding: {coding}"), THREE[0], limits=SMALL)
    assert "--page-bytes" in bomb.error
    assert after.kind == "html"


def test_a_huge_record_is_an_error_only_if_it_is_a_page(archive):
    huge = [response(URL, bytes(2**20), content_type=kind) for kind in ("text/html", "video/mp4", None)]
    assert kinds(archive(*huge, THREE[0], limits=SMALL)) == ["error", "skipped", "skipped", "html"]


def test_the_http_charset_travels_with_the_page(archive):
    (record,) = archive(response(URL, "<p>привет".encode("koi8-r"), content_type="text/html; charset=koi8-r"))
    assert record.content_type == "text/html; charset=koi8-r"


def test_what_is_a_page(archive):
    expected = [
        ("skipped", warc("warcinfo", "", b"software: x", content_type="application/warc-fields")),
        ("skipped", request(URL)),
        ("skipped", response(URL, BODY, status=301)),
        ("skipped", response(URL, BODY, status=206)),
        ("skipped", response(URL, BODY, status=500)),
        ("gone", response(URL, BODY, status=404)),
        ("gone", response(URL, b"", status=410, content_type=None)),
        ("skipped", response(URL, b"\x89PNG", content_type="image/png")),
        ("skipped", warc("response", "dns:a.test", b"a.test. IN A", content_type="text/dns")),
        ("skipped", warc("resource", "metadata://gnu.org/wget.log", b"log", content_type="text/plain")),
        ("html", response(URL, BODY, content_type=None)),
        ("html", warc("response", URL, b"HTTP/1.1 100 Continue\r\n\r\n" + http(BODY))),
        ("html", warc("resource", URL, BODY, content_type="text/html")),
        ("text", warc("conversion", URL, b"words", content_type="text/plain")),
    ]
    assert kinds(archive(*(record for _, record in expected))) == [kind for kind, _ in expected]


def test_wgets_brackets_are_not_part_of_the_url(archive):
    assert archive(response(f"<{URL}>", BODY))[0].id == URL


def test_a_warc_cut_anywhere_in_its_last_record_ends_in_one_error(archive):
    for cut in range(1, len(THREE[2]) - 4, 7):
        assert kinds(archive(*THREE[:2], THREE[2][:cut])) == ["html", "html", "error"], cut


def test_a_compressed_warc_cut_anywhere_in_its_last_record_ends_in_an_error(archive):
    last = gzip.compress(THREE[2])
    for cut in range(1, len(last) - 12, 7):
        assert kinds(archive(members(THREE[:2]), last[:cut])) == ["html", "html", "error"], cut


@pytest.mark.parametrize("change", [-30, 30])
def test_a_wrong_length_is_an_error_and_reading_goes_on(archive, change):
    length = len(http(page("a")))
    wrong = THREE[0].replace(b"Length: %d" % length, b"Length: %d" % (length + change))
    records = archive(wrong, *THREE[1:])
    assert (records[0].kind, records[-1].content) == ("error", page("c"))


def test_junk_between_records_is_named_and_harms_neither(archive):
    assert kinds(archive(THREE[0], b"junk\r\nmore\r\n", THREE[1])) == ["html", "error", "html"]


def test_reading_goes_on_after_a_damaged_gzip_member(archive):
    first, second, third = map(gzip.compress, THREE)
    records = archive(first, second[:40] + bytes(20) + second[60:], third)
    assert [record.content for record in records] == [page("a"), None, page("c")]


def test_a_file_that_is_no_archive_is_an_error(archive):
    assert [record.error for record in archive(BODY)] == ["this is no WARC record"]


def test_a_zstd_archive_may_carry_its_dictionary(archive):
    dictionary = zstd.train_dict([response(URL, page(f"w{number}")) for number in range(200)], 2000)
    packed = zstd.compress(dictionary.dict_content)
    frames = [zstd.compress(record, zstd_dict=dictionary) for record in THREE]
    assert kinds(archive(b"\x5d\x2a\x4d\x18", len(packed).to_bytes(4, "little"), packed, *frames)) == ["html"] * 3


@pytest.mark.parametrize("join", [b"".join, members])
def test_arc(tmp_path, join):
    _, record = read(save(tmp_path / "crawl.arc", join(arc([("http://a.test/a b", BODY)]))))
    assert (record.id, record.at, record.content) == ("http://a.test/a b", parse_time(DATE), BODY)


REFERENCES = {
    "id": {"Refers_To": record_id("response" + URL + DATE)},
    "digest": {"Payload_Digest": digest(BODY)},
    "url and date": {"Refers_To_Target_URI": URL, "Refers_To_Date": DATE},
    "no headers": {"Payload_Digest": digest(BODY), "block": b""},
    "not modified": {
        "Refers_To_Target_URI": URL,
        "Refers_To_Date": DATE,
        "block": http(b"", status=304, content_type=None),
    },
}


@pytest.mark.parametrize("by", REFERENCES)
def test_a_revisit_has_the_bytes_of_its_capture_in_any_file(tmp_path, by):
    save(tmp_path / "1.warc", revisit("https://b.test/", **REFERENCES[by]))
    save(
        tmp_path / "2.warc.gz",
        gzip.compress(response(URL, page("old"), date="2020-01-01T00:00:00Z") + response(URL, BODY)),
    )
    inputs = Inputs(tmp_path)
    record = next(inputs.records())
    assert (record.id, record.content, record.at) == ("https://b.test/", BODY, parse_time("2024-06-01T10:00:00Z"))
    assert list(inputs.read_again([(record.source, record.record)])) == [record]


UNMODIFIED = {"Profile": "http://netpreserve.org/warc/1.1/revisit/server-not-modified", "Payload_Digest": digest(b"")}


def month(number):
    return f"2024-{number:02}-01T00:00:00Z"


@pytest.mark.parametrize("block", [b"", http(b"", status=304, content_type=None)])
def test_not_modified_is_the_last_capture_of_its_own_url(archive, block):
    records = archive(
        response("https://a.test/icon", b"", status=404),
        response(URL, page("later"), date=month(8)),
        response(URL, page("first"), date=month(1)),
        response(URL, page("second"), date=month(2)),
        response(URL, page("outage"), date=month(3), status=503),
        revisit(URL, month(4), block, **UNMODIFIED),
        revisit(URL, month(5), Payload_Digest=digest(page("first"))),
        revisit(URL, month(6), block, **UNMODIFIED),
        revisit(URL, month(7), block, **UNMODIFIED),
        revisit("https://a.test/never", month(7), block, **UNMODIFIED),
        revisit(URL, month(9), block, Refers_To_Date="2024-08-15T00:00:00Z", **UNMODIFIED),
    )
    assert [record.content for record in records[5:9]] == [page("second"), *[page("first")] * 3]
    assert kinds(records[9:]) == ["error", "error"]


LONG = b"<html><p>" + b" ".join(b"%x" % zlib.crc32(b"%d" % number) for number in range(30_000))
CUT_SHORT = {
    "plain": (LONG,),
    "chunked": (chunked(LONG), "Transfer-Encoding: chunked"),
    "gzip": (gzip.compress(LONG), "Content-Encoding: gzip"),
    "deflate": (zlib.compress(LONG), "Content-Encoding: deflate"),
    "brotli": (brotli.compress(LONG, quality=1), "Content-Encoding: br"),
    "zstd": (zstd.compress(LONG), "Content-Encoding: zstd"),
    "both": (chunked(gzip.compress(LONG)), "Content-Encoding: gzip", "Transfer-Encoding: chunked"),
}


@pytest.mark.parametrize("way", CUT_SHORT)
def test_a_truncated_capture_is_read_as_far_as_it_goes(archive, way):
    body, *headers = CUT_SHORT[way]
    start = len(body) * 3 // 4 // 56 * 56  # where a chunk begins
    for cut in (start - 1, start, start + 1, start + 3, start + 20):
        (record,) = archive(warc("response", URL, http(body[:cut], *headers), Truncated="length"))
        assert LONG.startswith(record.content) and record.size > len(LONG) // 3


def test_a_revisit_of_a_revisit(archive):
    second = revisit(URL, Refers_To=record_id("response" + URL + DATE))
    third = revisit(URL, "2024-07-01T00:00:00Z", Refers_To=record_id(f"revisit{URL}2024-06-01T10:00:00Z"))
    assert [record.content for record in archive(response(URL, BODY), second, third)] == [BODY] * 3


def test_a_revisit_without_its_capture_is_never_an_empty_page(archive):
    lost = {"Payload_Digest": digest(b"elsewhere")}
    records = archive(
        response(URL, BODY),
        revisit(URL, **lost),
        revisit(URL, Refers_To=record_id(f"revisit{URL}2024-06-01T10:00:00Z")),
        revisit(URL, block=http(b"", content_type="image/png"), **lost),
        revisit(URL, block=http(b"", status=404), **lost),
    )
    assert kinds(records) == ["html", "error", "error", "skipped", "gone"]
    assert "not among the inputs" in records[1].error
