import gzip
import os
import subprocess
import sys
import zlib
from datetime import UTC, datetime
from pathlib import Path

import brotli
import pytest

from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import Page
from lshdedup.settings import Limits
from lshdedup.sources.inputs import Inputs, read_again
from lshdedup.sources.source import ReadOptions, load
from tests.sources.dumps import SMALL, jsonl, kinds, page, parquet, read, save, zstd


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("site/a.html"), page("a"))
    save(Path("site/docs/b.MD"), "# b")


def ids(records):
    return [record.id for record in records]


@pytest.mark.parametrize("typed", ["site", "./site/", "site//", "site/docs/..", Path("site")])
def test_ids_start_with_the_normalised_input(typed):
    assert [(r.id, r.kind, r.site) for r in read(typed)] == [
        ("site/a.html", "html", "site"),
        ("site/docs/b.MD", "text", "site"),
    ]


def test_the_working_folder_adds_no_prefix():
    assert ids(read(".")) == ["site/a.html", "site/docs/b.MD"]


def test_a_base_url_names_files_and_their_site():
    records = read("site", base_url="https://Example.org:8080/blog")
    assert ids(records) == ["https://Example.org:8080/blog/a.html", "https://Example.org:8080/blog/docs/b.MD"]
    assert {record.site for record in records} == {"example.org"}
    assert ids(read("site/docs/b.MD", base_url="https://example.org/")) == ["https://example.org/b.MD"]
    with pytest.raises(LshdedupError, match="names no host"):
        ReadOptions(base_url="example.org")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\n <!DOCTYPE HTML><p>x", "html"),
        (b'\xef\xbb\xbf<?xml version="1.0"?>\n<!-- saved -->\n<html lang="en">', "html"),
        ("<html>x".encode("utf-16"), "html"),
        (b'<?xml version="1.0"?><!-- logo --><svg>', "skipped"),
        (b"\x89PNG<html>", "skipped"),
        (b"<!--" * 1000, "skipped"),
        (b"", "skipped"),
    ],
)
def test_other_files_are_pages_if_they_begin_as_html(content, kind):
    assert kinds(read(save(Path("view.php?p=2"), content), save(Path("a.txt"), "x"))) == [kind, "text"]


def test_a_sites_data_files_are_skipped():
    save(Path("site/manifest.json"), '{\n "name": "x"\n}')
    save(Path("site/prices.csv"), "item,price\ntea,3\n")
    save(Path("site/settings.json"), '{"theme": "dark"}')
    assert kinds(read("site")) == ["html", "text", "skipped", "skipped", "skipped"]


def test_a_file_is_read_once_however_it_is_named():
    os.symlink("a.html", "site/0-link.html")
    os.symlink("site", "alias")
    os.symlink("..", "site/docs/loop")
    pages = [record for record in read("site", "site/docs", "site/a.html", "alias") if record.kind != "skipped"]
    assert ids(pages) == ["site/a.html", "site/docs/b.MD"]


def test_dead_links_and_pipes_do_not_stop_a_run():
    os.symlink("nowhere", "site/dead.html")
    os.mkfifo("site/pipe.html")
    assert kinds(read("site")) == ["html", "error", "text", "skipped"]


def test_names_that_are_not_utf8_are_spelt_out_and_still_open():
    save(Path("odd", os.fsdecode(b"caf\xe9.txt")), "one")
    save(Path("odd", "caf\\xe9.txt"), "two")
    records = read("odd")
    assert {record.id: load(record, Limits()) for record in records} == {
        "odd/caf\\xe9.txt": b"one",
        "odd/caf\\x5cxe9.txt": b"two",
    }
    assert ids(read_again({(record.source, 1) for record in records}, ReadOptions())) == ids(records)


def test_a_file_past_the_limit_is_an_error_even_if_it_grew():
    (record,) = read("site/a.html", limits=SMALL)
    save(Path("site/a.html"), b"x" * 10_000)
    assert len(load(record, SMALL)) == 10_000
    save(Path("site/a.html"), b"x" * 10_001)
    with pytest.raises(PageError, match="--page-bytes"):
        load(record, SMALL)
    assert kinds(read("site/a.html", limits=SMALL)) == ["error"]


def test_a_file_has_a_time_only_when_times_decide():
    os.utime("site/a.html", (1000, 1000))
    assert [read("site/a.html", by_time=wanted)[0].at for wanted in (False, True)] == [None, 1000 * 10**6]


@pytest.mark.parametrize(
    ("typed", "message"),
    [("nothing", "does not exist"), ("https://a.test/", "is a URL"), ("", "not a path"), (5, "type int")],
)
def test_bad_inputs_are_refused_at_once(typed, message):
    with pytest.raises(LshdedupError, match=message):
        Inputs(["site", typed])


def test_pages_are_taken_lazily_and_can_be_read_again_from_a_spool(tmp_path):
    taken = []

    def pages():
        for number in range(3):
            taken.append(number)
            yield Page(f"p{number}", text=f"text {number}", url="https://a.test/x", at=datetime(1970, 1, 2, tzinfo=UTC))

    inputs = Inputs(pages(), spool=tmp_path / "spool")
    records = inputs.records()
    first = next(records)
    assert taken == [0]
    assert (first.source, first.record, first.site, first.at) == ("", 1, "a.test", 86_400 * 10**6)
    assert len(list(records)) == 2
    assert [record.content for record in inputs.read_again({("", 2)})] == ["text 1"]


def test_pages_and_paths_mix_in_a_list():
    records = read("site/a.html", Page("x", html=b"<p>"), Page("y", text="t", at="soon"), "site/docs")
    assert list(zip(ids(records), kinds(records), strict=True)) == [
        ("site/a.html", "html"),
        ("x", "html"),
        ("y", "error"),
        ("site/docs/b.MD", "text"),
    ]


def test_progress_counts_all_the_bytes():
    save(Path("site/rows.jsonl"), jsonl([{"text": "x"}] * 3))
    inputs = Inputs("site")
    seen = [inputs.bytes_read for _ in inputs.records()]
    assert seen == sorted(seen)
    assert inputs.bytes_read == inputs.total_bytes == sum(p.stat().st_size for p in Path("site").rglob("*.*"))


def test_reading_again_leaves_out_what_is_gone():
    save(Path("rows.jsonl"), jsonl([{"text": "x"}, {"text": "y"}]))
    places = {("rows.jsonl", 2), ("rows.jsonl", 9), ("gone.html", 1), ("-", 1), ("", 1)}
    assert [record.content for record in read_again(places, ReadOptions())] == ["y"]


def test_a_worker_loads_no_reader():
    script = "import sys, lshdedup.sources.source; print(*sorted(name for name in sys.modules if 'sources.' in name))"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert loaded == ["lshdedup.sources.formats", "lshdedup.sources.source"]


def test_folders_and_json_lines_load_no_heavy_library():
    save(Path("site/rows.jsonl"), jsonl([{"text": "x"}]))
    script = (
        "import sys; from lshdedup.sources.inputs import Inputs; list(Inputs('site').records());"
        "print(sorted({'pyarrow', 'fastwarc', 'warcio', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("query", ["a.txt", "a.md", "a.csv", "a.json", "a.arc"])
def test_a_suffix_in_a_mirrors_query_does_not_hide_html(query):
    path = save(Path(f"mirror/view.php?file={query}"), page("a"))
    assert [(r.id, r.kind) for r in read("mirror")] == [(str(path), "html")]
    assert kinds(read_again([(str(path), 1)], ReadOptions())) == ["html"]


def test_a_question_in_a_name_leaves_text_as_text():
    assert kinds(read(save(Path("Why?.md"), "# Because"))) == ["text"]


@pytest.mark.parametrize("name", ["t.parquet.gzip", "t.parquet?download=true", "t.jsonl.gzip", "t.jsonl.gz?dl=1"])
def test_dumps_are_known_under_the_names_that_tools_give_them(name):
    rows = [{"id": "a", "text": "one"}]
    content = parquet(rows, compression="gzip") if "parquet" in name else gzip.compress(jsonl(rows))
    assert [(r.id, r.content) for r in read(save(Path(name), content))] == [("a", "one")]


def test_the_attribute_files_of_macos_are_skipped():
    for name in ("._a.html", "._t.parquet", "._t.warc.gz"):
        save(Path("copied", name), b"\0\5\x16\7\0\2\0\0Mac OS X        ")
    assert kinds(read("copied")) == ["skipped"] * 3


def test_a_compressed_page_is_not_read_as_words():
    (record,) = read(save(Path("saved.html"), gzip.compress(page("a"))))
    with pytest.raises(PageError, match="gzip"):
        load(record, Limits())


def test_a_run_with_no_file_of_a_known_format_is_refused(cli):
    names = [save(Path("docs", name), b"PK\x03\x04") for name in ("a.docx", "b.xlsx")]
    for inputs in (names, ["docs"]):
        run = cli("dedup", *inputs, "--json")
        assert (run.status, run.out) == (2, "") and "known format (docs/a.docx, docs/b.xlsx)" in run.err


def test_a_named_file_of_an_unknown_format_is_skipped_aloud(caplog):
    save(Path("art/logo.png"), b"\x89PNG")
    assert kinds(read(save(Path("a.txt"), "x"), save(Path("b.docx"), "PK"), "art")) == ["text", "skipped", "skipped"]
    assert caplog.messages == ["lshdedup: skipped for an unknown format: b.docx."]


@pytest.mark.parametrize(
    ("codec", "pack"),
    [
        ("zstd", zstd.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("brotli", brotli.compress),
    ],
)
def test_a_page_that_was_saved_compressed_is_an_error(codec, pack):
    (record,) = read(save(Path("a.html"), pack(page("a") * 3)))
    with pytest.raises(PageError, match=f"compressed with {codec}"):
        load(record, Limits())


@pytest.mark.parametrize("content", [b"BZh is how bzip2 files begin", b"x\x9c\x01 stray bytes", b"<p>a\x00\x01b" * 200])
def test_odd_bytes_do_not_make_a_page_compressed(content):
    assert load(read(save(Path("a.html"), content))[0], Limits()) == content
