import zipfile

import pytest

from lshdedup import dedup
from lshdedup.sources.inputs import read_again
from lshdedup.sources.source import ReadOptions
from tests.sources.dumps import by_warcio, digest, kinds, members, page, read, response, revisit, save, zipped

A, B, C, D = (f"https://a.test/{name}" for name in "abcd")
FILES = {
    "archive/one.warc.gz": members([response(A, page("a")), response(B, page("b"))]),
    "archive/two.warc": response(C, page("a")) + revisit(D, Payload_Digest=digest(page("b"))),
    "pages/pages.jsonl": '{"url": "https://a.test/a", "text": "a list of the pages, and none itself"}\n',
    "datapackage.json": "{}",
}
PACKAGES = {
    "stored": zipped(FILES),
    "compressed": zipped(FILES, zipfile.ZIP_DEFLATED),
    "nested": zipped({"part.wacz": zipped(FILES), "datapackage.json": "{}"}),
}


@pytest.mark.parametrize("kind", PACKAGES)
def test_a_package_is_read_and_written_as_its_warc_files(tmp_path, kind):
    path = save(tmp_path / "crawl.WACZ", PACKAGES[kind])
    records = read(path)
    assert [(each.id, each.content) for each in records] == list(zip((A, B, C, D), map(page, "abab"), strict=True))
    assert list(read_again([(records[2].source, 1), (f"{path}/absent.warc", 1)], ReadOptions())) == [records[2]]

    dedup(path, out=tmp_path / "out", keep="first", workers=1)
    assert by_warcio(tmp_path / "out/one.warc.gz") == [("response", A), ("response", B)]
    assert by_warcio(tmp_path / "out/two.warc") == []


def test_what_was_written_of_a_folder_can_be_read_again(tmp_path):
    dedup(save(tmp_path / "in/crawl.wacz", PACKAGES["stored"]).parent, out=tmp_path / "out", keep="first", workers=1)
    assert [record.id for record in read(tmp_path / "out") if record.is_page] == [A, B]


def test_damage_costs_only_its_record(tmp_path):
    content = bytearray(PACKAGES["stored"])
    content[120:130] = bytes(10)
    records = read(save(tmp_path / "crawl.wacz", bytes(content)))
    assert kinds(records) == ["error", "html", "error", "html", "html"]
    assert "checksum" in records[2].error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PACKAGES["stored"][:-30], "whole WACZ"),
        (b"", "whole WACZ"),
        (zipped({"datapackage.json": "{}"}), "no WARC"),
        (zipped({"../a.warc": response(A, page("a"))}), "lead out"),
        (zipped({"a.wacz": PACKAGES["nested"]}), "deep"),
    ],
    ids=["cut off", "empty", "no archives", "unsafe name", "too deep"],
)
def test_a_package_that_cannot_be_read_is_an_error_and_is_kept(tmp_path, content, cause):
    (row,) = dedup(save(tmp_path / "crawl.wacz", content), out=tmp_path / "out", workers=1)
    assert row.status == "error" and cause in row.reason
    assert (tmp_path / "out/crawl.wacz").read_bytes() == content
