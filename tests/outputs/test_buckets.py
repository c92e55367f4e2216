"""What a bucket does otherwise than a disk. A folder stands in for it; tests/distributed has a real server."""

import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from lshdedup import LshdedupError, dedup, storage
from tests.sources.dumps import jsonl, save

ROWS = [{"text": "one"}, {"text": "one"}, {"text": "two"}]


class Bucket(fs.SubTreeFileSystem):
    """It finds every object too large to copy."""

    def copy_file(self, source, destination):
        raise OSError("The specified copy source is larger than the maximum allowable size for a copy source")

    move = copy_file

    def open_output_stream(self, path, compression):
        self.create_dir(path.rpartition("/")[0])
        return super().open_output_stream(path, compression=compression)


@pytest.fixture
def connections(tmp_path, monkeypatch):
    """The settings of each."""
    made = []
    monkeypatch.setattr(fs, "S3FileSystem", lambda **s: made.append(s) or Bucket(str(tmp_path), fs.LocalFileSystem()))
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    save(tmp_path / "bucket/rows.jsonl", jsonl(ROWS))
    storage._s3.cache_clear()
    yield made
    storage._s3.cache_clear()


def test_an_object_that_the_server_will_not_copy_is_published(tmp_path, connections):
    dedup("s3://bucket/rows.jsonl", out="s3://bucket/out", workers=1)
    assert sorted(path.name for path in (tmp_path / "bucket/out").iterdir()) == ["decisions.parquet", "rows.jsonl"]
    assert (tmp_path / "bucket/out/rows.jsonl").read_bytes() == jsonl(ROWS[1:])


def test_a_file_that_no_object_can_hold_is_refused_before_the_run(connections, monkeypatch):
    monkeypatch.setattr(storage, "LARGEST_OBJECT", 20)
    steps = []
    with pytest.raises(LshdedupError, match=r"rows.jsonl is over 20 bytes.*split it"):
        dedup("s3://bucket/rows.jsonl", out="s3://bucket/out", workers=1, progress=lambda *step: steps.append(step))
    assert not steps


def test_main_text_goes_on_in_further_objects(tmp_path, connections, monkeypatch):
    monkeypatch.setattr(storage, "LARGEST_OBJECT", 20)
    monkeypatch.setattr("lshdedup.outputs.tables.GROUP_BYTES", 1)
    texts = [f"text {number}" for number in range(10_000)]
    for _ in range(2):
        dedup([{"text": text} for text in texts], out="s3://bucket/out", main_text=True, overwrite=True, workers=1)
    files = list((tmp_path / "bucket/out").glob("pages*.parquet"))
    assert len(files) > 1
    assert sorted(pq.read_table(files)["text"].to_pylist()) == sorted(texts)


def test_a_failure_leaves_no_part_of_an_object(tmp_path, connections):
    with pytest.raises(KeyError), storage.publish("s3://bucket/new") as file:
        file.write(b"half")
        raise KeyError
    assert [path.name for path in (tmp_path / "bucket").iterdir()] == ["rows.jsonl"]


@pytest.mark.parametrize("place", [{"out": "s3://bucket/out"}, {"decisions": "s3://bucket/rows.csv"}])
def test_a_bucket_that_cannot_be_written_is_refused_before_the_run(connections, monkeypatch, place):
    def deny(*arguments, **options):
        raise OSError("AWS Error ACCESS_DENIED during PutObject operation")

    monkeypatch.setattr(Bucket, "open_output_stream", deny)
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "YES")
    steps = []
    with pytest.raises(LshdedupError, match=r"Cannot write s3://bucket/.*denied.*AWS_NO_SIGN_REQUEST"):
        dedup("s3://bucket/rows.jsonl", workers=1, progress=lambda *step: steps.append(step), **place)
    assert not steps


@pytest.mark.parametrize(("value", "anonymous"), [("YES", True), ("1", True), ("no", False), ("", False)])
def test_a_public_bucket_needs_no_credentials(connections, monkeypatch, value, anonymous):
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", value)
    assert len(dedup("s3://bucket/rows.jsonl", workers=1)) == 3
    assert [settings["anonymous"] for settings in connections] == [anonymous]
