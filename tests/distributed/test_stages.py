"""The cluster's stages, run in this process without Ray, against the one-machine rows."""

import logging
import pickle
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lshdedup import LshdedupError, Page, dedup
from lshdedup.distributed import shards, tasks
from lshdedup.sources.inputs import Inputs
from tests.distributed.corpus import crowd, files_of, write_mixture, write_texts
from tests.matching.test_guarantees import family_texts
from tests.sources.dumps import jsonl, save
from tests.texts import W


class Serial:
    """Runs tasks last first, on copies of their arguments, and notes what passes through the driver."""

    def __init__(self):
        self.cores, self.before, self.calls, self.traffic = 4, lambda call: None, [], 0

    def map(self, function, shared, calls):
        for place, call in reversed(list(enumerate(calls))):
            self.before(call)
            sent = pickle.dumps((shared, *call))
            receipt = pickle.dumps(function(*pickle.loads(sent)))
            self.calls.append(call)
            self.traffic += len(sent) + len(receipt)
            yield place, pickle.loads(receipt)

    def ran(self, stage):
        return [call for call in self.calls if call[0] is stage]


@pytest.fixture(autouse=True)
def cluster(monkeypatch, tmp_path):
    serial = Serial()
    monkeypatch.setattr("lshdedup.distributed.driver.Cluster", lambda *_: serial)
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 2**11)
    monkeypatch.chdir(tmp_path)
    return serial


@pytest.fixture
def stages(caplog):
    """Each stage's figures, by its name."""
    caplog.set_level(logging.INFO, "lshdedup.distributed")
    return lambda: {record.args["stage"]: record.args for record in caplog.records}


def same_as_local(inputs, **options):
    local, spread = dedup(inputs, workers=1, **options), dedup(inputs, ray="local", **options)
    assert spread.to_arrow().equals(local.to_arrow())
    assert spread.summary == local.summary
    return spread


@settings(max_examples=8)
@given(
    seed=st.integers(0, 2**32),
    threshold=st.sampled_from([0.5, 0.8, 0.9, 1.0]),
    keep=st.sampled_from(["best", "first", "oldest", "longest"]),
    estimate=st.booleans(),
    task_pages=st.sampled_from([40, 1000]),
)
def test_rows_equal_those_of_one_machine(tmp_path_factory, seed, threshold, keep, estimate, task_pages):
    texts = family_texts(seed, 120)
    folder = write_texts(tmp_path_factory.mktemp("texts"), texts + texts[50:53] * 40, 7, seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "MEMORY_FOR_A_PAGE", 2**31 // task_pages)
        patch.setattr(tasks, "SECTION_BYTES", 20 * task_pages + 4000)
        patch.setattr("lshdedup.sketches.workers.BATCH_PAGES", 11)
        same_as_local(folder, threshold=threshold, keep=keep, estimate=estimate, prefer="p1*")


@pytest.mark.parametrize("options", [{"shingle": 1, "threshold": 0.3, "words_only": True}, {"shingle": 2}, {}])
def test_shingles_rules_and_lookalikes_are_those_of_one_machine(tmp_path, options):
    write_texts(tmp_path / "texts", family_texts(3, 100) + crowd(200), 5)
    rows = same_as_local([tmp_path / "texts", Path(__file__).parents[1] / "matching" / "cases"], **options)
    assert rows.summary.dropped and bool(rows.summary.kept_apart) != ("words_only" in options)


def test_every_format_gives_the_same_rows_and_the_same_output(tmp_path):
    write_mixture(tmp_path / "in")
    summary = same_as_local("in").summary
    assert min(summary.dropped, summary.failed, summary.empty, summary.skipped, summary.partial) > 0
    dedup("in", out="local", workers=1)
    dedup("in", out="spread", ray="local")
    assert files_of(tmp_path / "spread") == files_of(tmp_path / "local")
    assert "revisit record" in pq.read_table("spread/decisions.parquet")["reason"][0].as_py()


@pytest.mark.parametrize("options", [{}, {"markdown": True}, {"page_only": True}])
def test_main_text_is_written_by_shard(tmp_path, options):
    write_mixture(tmp_path / "in")
    (tmp_path / "in/headed.html").write_text("<title>Kettle</title><h1>Kettle</h1><main>It boils in a minute.</main>")
    dedup("in", out="local", main_text=True, workers=1, **options)
    dedup("in", out="spread", main_text=True, ray="local", **options)
    files = sorted(tmp_path.glob("spread/pages-*.parquet"))
    assert len(files) > 4
    assert pq.read_table(files).equals(pq.read_table("local/pages.parquet"))


def test_all_shards_of_main_text_have_the_same_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 1)
    cells = [{"score": 1}, {"score": 2.5, "tags": ["x"]}, {}, {"late": True}]
    for number, (word, more) in enumerate(zip("abca", cells, strict=True)):
        save(tmp_path / f"in/{number}.jsonl", jsonl([{"id": number, "text": W(word, 0, 20), **more}]))
    dedup("in", out="local", main_text=True, workers=1)
    dedup("in", out="spread", main_text=True, decisions="rows.parquet", ray="local")
    local = pq.read_table("local/pages.parquet")
    assert local["score"].to_pylist() == [1, 2.5, None]
    files = sorted((tmp_path / "spread").iterdir())
    assert [pq.read_schema(path) for path in files] == [local.schema] * 4
    assert [pq.read_metadata(path).num_rows for path in files] == [1, 1, 1, 0]
    assert pq.read_table("spread").equals(local)
    assert pq.read_table("rows.parquet").equals(pq.read_table("local/decisions.parquet"))


@pytest.mark.parametrize("content", [None, b"", jsonl([{"text": "..."}]), jsonl([{"text": "a"}, {"text": "b"}])])
@pytest.mark.parametrize("main_text", [False, True])
def test_nothing_to_match(tmp_path, content, main_text):
    (tmp_path / "in").mkdir()
    if content is not None:
        save(tmp_path / "in/t.jsonl", content)
    rows = same_as_local("in", out="out", overwrite=True, main_text=main_text)
    assert len(pq.read_table("out/decisions.parquet")) == len(rows)


def test_a_crowd_is_compared_in_slices_all_over_the_cluster(tmp_path, monkeypatch, stages):
    monkeypatch.setattr("lshdedup.matching.groups.SLICE", 40)
    rows = same_as_local(write_texts(tmp_path / "in", crowd(1500), 8), threshold=0.9)
    assert rows.summary.dropped > 200 and rows.summary.partial > 0
    slices = stages()["link_slices"]
    assert slices["most"] < slices["read"] / 2.5


def test_copies_of_a_page_that_is_itself_dropped_are_shared_out(tmp_path, monkeypatch, stages):
    """The page is like two kept ones, of which the likelier ranks among its copies."""
    monkeypatch.setattr(tasks, "MEMORY_FOR_A_PAGE", 2**31 // 250)
    texts = [W("c", 0, 200), *[W("c", 18, 218)] * 1000, W("c", 30, 230), *[W("c", 18, 218)] * 1000]
    for number in range(21):
        save(tmp_path / f"in/{number:02}.jsonl", jsonl({"text": text} for text in texts[100 * number :][:100]))
    rows = same_as_local("in", keep="first")
    assert [cluster.duplicates for cluster in rows.summary.largest] == [1000, 1000]
    assert stages()["decide_components"]["most"] < stages()["decide_components"]["read"] / 4


def test_what_passes_through_the_driver_does_not_grow_with_the_pages(tmp_path, cluster, monkeypatch):
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 1)  # a shard for each file
    traffic = []
    for count in (200, 2000):
        dedup(write_texts(tmp_path / f"in{count}", family_texts(3, count), 4), ray="local")
        traffic.append(cluster.traffic - sum(traffic))
    assert traffic[1] < 1.3 * traffic[0]


class Killed(BaseException):
    pass


def interrupted(cluster, tmp_path, after):
    """Stop a run once it has read some shards."""

    def kill(call):
        if len(cluster.calls) == after:
            raise Killed

    (tmp_path / "scratch").mkdir()
    write_texts(tmp_path / "in", family_texts(4, 400), 8)
    cluster.before = kill
    with pytest.raises(Killed):
        dedup("in", ray="local", scratch="scratch")
    cluster.before, cluster.calls = lambda call: None, []


@pytest.mark.parametrize("damaged", ["finished", "read_shard"])
def test_a_run_resumes_from_the_shards_that_are_whole(tmp_path, cluster, damaged):
    interrupted(cluster, tmp_path, after=3)
    cut_off = next(tmp_path.glob(f"scratch/*/{damaged}/*"))
    cut_off.write_bytes(cut_off.read_bytes()[:-5])
    cluster.cores = 2
    assert dedup("in", ray="local", scratch="scratch", memory="1GB") == dedup("in")
    assert len(cluster.ran(shards.read_shard)) == len(shards.cut(Inputs("in").sources)) - 2
    assert not any((tmp_path / "scratch").iterdir())


def test_a_run_does_not_resume_on_changed_files(tmp_path, cluster):
    interrupted(cluster, tmp_path, after=8)
    write_texts(tmp_path / "in", family_texts(4, 400), 8, seed=1)
    assert dedup("in", ray="local", scratch="scratch") == dedup("in")


def test_a_killed_writer_leaves_no_draft_in_the_output(tmp_path, cluster):
    def litter(call):
        if call[0] is shards.write_shard:
            save(tmp_path / call[3]["staging"] / ".lshdedup-0123.partial", b"half")

    cluster.before = litter
    dedup(write_texts(tmp_path / "in", ["a", "a"], 1), ray="local", out="out")
    assert sorted(files_of(tmp_path / "out")) == ["decisions.parquet", "texts-00.jsonl"]


@pytest.mark.parametrize(
    ("missing", "stage", "message"),
    [
        ("in", shards.read_shard, "does not see in/texts-00.jsonl"),
        ("scratch", shards.read_shard, "give --scratch a shared folder"),
        ("results", shards.write_shard, "does not see the folder above --out"),
    ],
)
def test_a_node_that_lacks_a_folder_stops_the_run(tmp_path, cluster, missing, stage, message):
    (tmp_path / "scratch").mkdir()
    cluster.before = lambda call: call[0] is stage and shutil.rmtree(missing)
    write_texts(tmp_path / "in", ["a", "a"], 1)
    with pytest.raises(LshdedupError, match=message):
        dedup("in", ray="local", scratch="scratch", out="results/out")


def test_progress_runs_through_each_stage_to_its_end(tmp_path):
    seen = {}
    dedup(
        write_texts(tmp_path / "in", family_texts(5, 200), 6),
        ray="local",
        out="out",
        progress=lambda stage, done, total: seen.setdefault(stage, []).append((done, total)),
    )
    assert list(seen) == ["Starting Ray", "Reading", "Matching", "Writing"]
    for steps in list(seen.values())[1:]:
        assert len(steps) > 3 and steps == sorted(steps) and steps[-1][0] == steps[-1][1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in --ray local --report r.html", "--report works on one machine only"),
        ("in --ray local --index i", "--index works on one machine only"),
        ("in --ray local --against i", "--against works on one machine only"),
        ("in - --ray local", "cannot read standard input"),
        ("in --ray auto", "needs --scratch"),
        ("in --ray local --scratch nowhere", "does not exist"),
        (". --ray local --scratch in", "give --scratch a folder outside it"),
    ],
)
def test_refusals_come_before_any_work(tmp_path, cli, cluster, arguments, message):
    write_texts(tmp_path / "in", ["a"], 1)
    run = cli("dedup", *arguments.split())
    assert run.status == 2 and message in run.err and run.err.count("\n") == 1
    assert not cluster.calls and list(files_of(tmp_path)) == ["in/texts-00.jsonl"]


def test_pages_in_memory_are_refused():
    with pytest.raises(LshdedupError, match="Page objects"):
        dedup([Page("a", text="a")], ray="local")


def test_excluded_pages(tmp_path):
    filler, question = W("f", 0, 300), W("q", 0, 13)
    (tmp_path / "pages").mkdir()
    for name, text in {"a": f"{filler} {question}", "b": filler, "c": f"{filler} more", "d": question}.items():
        (tmp_path / "pages" / f"{name}.txt").write_text(text)
    options = {"exclude": Page("test", text=question), "keep": "first"}
    decisions = dedup("pages", ray="local", out="out", **options)
    assert [row.status for row in decisions] == ["excluded", "canonical", "duplicate", "excluded"]
    assert decisions.summary == dedup("pages", workers=1, **options).summary
    assert [file.name for file in (tmp_path / "out").rglob("*.txt")] == ["b.txt"]
