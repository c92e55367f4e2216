"""Damage that could pass for a sound file, or for one without pages."""

import gzip
import json

import pytest

from lshdedup import dedup
from tests.sources.dumps import as_csv, jsonl, kinds, page, read, response, save, zipped
from tests.texts import W

ROWS = [{"id": f"row{number}", "text": W(f"t{number}x", 0, 30)} for number in range(20)]
TABLES = {"a.jsonl": jsonl(ROWS), "a.json": json.dumps(ROWS).encode(), "a.csv": as_csv(ROWS)}


@pytest.mark.parametrize("table", TABLES)
def test_a_packed_table_in_a_folder_is_never_skipped_for_damage_to_its_start(tmp_path, table):
    save(tmp_path / "page.html", page("a"))
    packed = gzip.compress(TABLES[table])
    for place in (0, 1, 2, 3, *range(10, 40)):
        for damage in (b"\0", b"\xff\xfe", b"A" * 50):
            content = packed[:place] + damage + packed[place + len(damage) :]
            save(tmp_path / f"{table.removesuffix('l')}.gz", content)
            assert content == packed or any(record.hides_pages for record in read(tmp_path)), (place, damage)


@pytest.mark.parametrize("table", TABLES)
def test_zeros_across_the_end_of_a_row_do_not_join_two_rows(tmp_path, table):
    content = TABLES[table]
    start, stop = content.index(b"t3x20"), content.index(b"t4x10")
    records = read(save(tmp_path / table, content[:start] + bytes(stop - start) + content[stop:]))
    assert kinds(records) == ["text"] * 3 + ["error"] + ["text"] * 15
    assert records[3].hides_pages and "zero bytes" in records[3].error


@pytest.mark.parametrize("nested", [False, True])
def test_a_stored_member_of_a_wacz_file_is_held_to_its_checksum(tmp_path, nested):
    package = zipped({"archive/data.warc": b"".join(response(f"https://a.test/{name}", page(name)) for name in "ab")})
    package = zipped({"inner.wacz": package}) if nested else package
    assert kinds(read(save(tmp_path / "a.wacz", package))) == ["html", "html"]
    *pages, last = read(save(tmp_path / "a.wacz", package.replace(b"a17", b"a71")))
    assert len(pages) == 2 and last.hides_pages and "checksum" in last.error


def test_the_summary_names_an_empty_archive(tmp_path):
    for name, content in {"a.html": page("a"), "b.warc": b"", "c.png": b"\x89PNG"}.items():
        save(tmp_path / name, content)
    summary = dedup(tmp_path, workers=1).summary
    assert (summary.empty_files, summary.skipped) == ([f"{tmp_path}/b.warc"], 2)
