"""Whatever is done to a file, reading gives records or a named error, and rewriting agrees with reading."""

import gzip
import random

import pytest

from lshdedup.errors import LshdedupError
from lshdedup.outputs.rewriting import Rewrite, rewrite
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions
from tests.sources.dumps import as_csv, jsonl, kinds, parquet, read, response, samples, save, zipped
from tests.texts import W

SAMPLES = samples()
ROUNDS = 120


def mutate(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        stop = start + chance.choice([0, 1, 1, 8, 200])
        other = chance.randrange(len(content) + 1)
        noise = chance.randbytes(stop - start)
        content[start:stop] = chance.choice(
            [b"", noise, noise, b'"', b"\n", b"\r", b"9" * 12, content[other : other + 90]]
        )
    return bytes(content[: chance.randrange(len(content) + 1)] if chance.random() < 0.3 else content)


def pages(records):
    return [record for record in records if record.kind in ("html", "text")]


def contents(records):
    """Only their ASCII: a CSV file's encoding is judged from its bytes, and the dropped row may have swayed that."""
    return [
        record.content if isinstance(record.content, bytes) else record.content.encode("ascii", "ignore")
        for record in records
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_are_sound(tmp_path, name):
    assert [kind for kind in kinds(read(save(tmp_path / name, SAMPLES[name]))) if kind != "skipped"] == ["html"] * 5


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_files(tmp_path, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        try:
            inputs = Inputs(save(tmp_path / name, mutate(SAMPLES[name], chance)))
        except LshdedupError as error:
            assert name in str(error)
            continue
        records = list(inputs.records())
        numbers = [record.record for record in records]
        assert numbers == sorted(set(numbers))
        for record in records:
            assert f"{record.id}{record.url}{record.site}{record.error}".encode()
            assert bool(record.error) == (record.kind == "error")
        if len(found := pages(records)) < 3:
            continue
        dropped = found[1]
        if any(original == (dropped.source, dropped.record) for _, original in inputs.originals.references()):
            continue
        rewrite(Rewrite(inputs.sources[0], bytes(dropped.record) + b"\1", str(tmp_path / "out" / name)), ReadOptions())
        expected = contents(found)
        del expected[1]
        assert contents(pages(Inputs(tmp_path / "out" / name).records())) == expected


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith((".gz", ".zst", ".parquet", ".arrow"))])
def test_a_damaged_file_in_a_folder_never_passes_for_one_without_pages(tmp_path, name):
    content = SAMPLES[name]
    save(tmp_path / "a.txt", "a page")
    for place in [*range(40), *range(40, len(content) - 20, len(content) // 20)]:
        for damaged in (content[:place], content[:place] + b"\xa5" * 9 + content[place + 9 :]):
            found = kinds(read(save(tmp_path / name, damaged).parent))
            assert "error" in found or "html" in found, place


@pytest.mark.parametrize("name", ["rows.csv.gz", "rows.jsonl.gz", "rows.parquet", "rows.wacz"])
def test_a_complete_crawl_with_a_damaged_part_marks_nothing_gone(tmp_path, cli, name):
    rows = [{"url": f"https://a.test/{number}", "text": W(f"p{number}x", 0, 20)} for number in range(4)]
    whole = {
        "rows.csv.gz": gzip.compress(as_csv(rows[3:])),
        "rows.jsonl.gz": gzip.compress(jsonl(rows[3:])),
        "rows.parquet": parquet(rows[3:]),
        "rows.wacz": zipped({"archive/a.warc": response(rows[3]["url"], b"<p>text")}),
    }[name]
    save(tmp_path / "crawl/first.jsonl", jsonl(rows[:3]))
    save(tmp_path / "crawl" / name, whole)
    add = ("add", tmp_path / "index", tmp_path / "crawl", "--complete", "--json", "--workers", 1)
    assert len(cli(*add).rows) == 4
    save(tmp_path / "crawl" / name, whole[:12])
    run = cli(*add)
    assert run.status == 1 and name in run.err
    assert "gone" not in [row["change"] for row in run.rows]
    save(tmp_path / "crawl" / name, b"").replace(tmp_path / "crawl/rows.jsonl")
    assert [row["change"] for row in cli(*add).rows] == ["unchanged"] * 3
