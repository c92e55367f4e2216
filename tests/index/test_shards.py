"""Shard after shard through one index gives what one run gives."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from lshdedup import Index, LshdedupError, Page, dedup
from tests.index.pages import dump, text, texts
from tests.texts import W

ONE_BY_ONE = {"keep": "first", "page_only": True, "workers": 1}
STOPS = ["Reading", "Searching the index", "Ranking", "Writing"]


class Stopped(BaseException):
    pass


def stop_at(stage):
    def progress(now, done, total):
        if now == stage and (done or stage != "Reading"):
            raise Stopped

    return progress


def shard(inputs, **options):
    return dedup(inputs, index="index", against="index", **ONE_BY_ONE | options)


def dropped(rows):
    return {row.id: row.canonical for row in rows if row.status == "duplicate"}


def verdicts(rows):
    """A page that only later shards repeat cannot know that it is a canonical."""
    return [(row.id, row.status == "duplicate", row.canonical, row.similarity, row.verified) for row in rows]


def chained(id, start):
    """Pages 14 apart are 0.87 alike, and those 28 apart 0.75."""
    return Page(id, text=W("c", start, start + 204))


def corpus(draw, count):
    """Chains, copies and pairs that only the evidence tells apart, under few ids."""
    for _ in range(count):
        start, topic = 7 * draw.randrange(9), draw.randrange(4)
        body, name = W(f"t{topic}x", start, start + 204), draw.choice(["north", "south"])
        kinds = [
            {"text": body},
            {"text": W("sum", 0, 30) + draw.choice([" +5 ", " -5 "]) + W("sum", 30, 60)},
            {"text": draw.choice(["?", "two words"])},
            {"html": f"<title>The {name} pier</title><nav>Home</nav><main><h1>The {name} pier</h1><p>{body}</main>"},
            {"html": f"<title>Gallery</title><main><img src=/{name}.jpg><p>Next picture</main>"},
        ]
        [kind] = draw.choices(kinds, [8, 1, 1, 5, 1])
        yield {"id": f"p{draw.randrange(count // 3)}", **kind}


def write(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("seed", range(int(os.environ.get("LSHDEDUP_SEEDS", 2))))
def test_any_split_with_stops_and_retries_equals_one_run(index, seed):
    draw, count, shards = random.Random(seed), 90, 3
    rows, threshold = list(corpus(draw, count)), draw.choice([0.7, 0.8, 0.9])
    cuts = [0, *sorted(draw.sample(range(1, count), shards - 1)), count]
    whole = dedup(write("all.jsonl", rows), out="all", threshold=threshold, **ONE_BY_ONE)

    def run(number, **options):
        path = write("shard.jsonl" if seed % 2 else f"{number}.jsonl", rows[cuts[number] : cuts[number + 1]])
        return shard(path, out=f"out{number}", overwrite=True, threshold=threshold, **options)

    results = []
    for number in range(shards):
        with pytest.raises(Stopped):
            run(draw.randrange(number, shards), progress=stop_at(draw.choice(STOPS)))
        results.append(run(number))
    assert run(again := draw.randrange(shards)) == results[again]
    assert [verdict for result in results for verdict in verdicts(result)] == verdicts(whole)
    written = "".join(file.read_text() for n in range(shards) for file in Path(f"out{n}").glob("*.jsonl"))
    assert written == Path("all/all.jsonl").read_text()
    assert any(row.reason == "already in the index" for result in results for row in result)


def test_a_kept_version_stands_whatever_happens_to_its_id(index):
    first = shard([chained("a", 0), chained("b", 14)])
    assert dropped(first) == {"b": "a"}
    index.add(Page("a", text=text(1)))
    rows = shard([chained("c", 28), chained("a", 0), chained("b", 14)])
    assert [(row.canonical, row.canonical_record) for row in rows] == [(None, None), ("a", 1), ("a", 1)]
    index.remove("a")
    assert dropped(dedup(chained("d", 0), against="index")) == {}


def test_a_shard_that_was_killed_is_retried_from_another_folder(index):
    for folder in ("here", "there"):
        Path(folder).mkdir()
        write(f"{folder}/shard.jsonl", [{"text": text(number)} for number in (0, 1, 0)])
    arguments = ["dedup", "here/shard.jsonl", "--index", "index", "--against", "index", "--out", "out"]
    killer = [sys.executable, Path(__file__).with_name("writer.py"), "lshdedup.outputs.folder.rewrite", "1", ""]
    assert subprocess.run([*killer, *arguments], capture_output=True).returncode == -signal.SIGKILL
    assert index.info().pages == 3
    assert [row.status for row in shard("there/shard.jsonl", out="out")] == ["canonical", "unique", "duplicate"]


def test_rows_that_could_not_be_written_keep_nothing(index, cli, monkeypatch):
    def full(rows):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("lshdedup.cli.output.print_json", full)
    assert cli("dedup", dump("a.jsonl", texts([0])), "--index", "index", "--json").status == 2
    assert dropped(dedup(Page("twin", text=text(0)), against="index")) == {}


def test_an_excluded_page_is_not_kept(index):
    index.add(pages := texts([0, 1]))
    shard(pages, exclude=Page("test", text=W("t0x", 0, 13)))
    twins = [Page(f"twin{number}", text=text(number, 2)) for number in (0, 1)]
    assert dropped(dedup(twins, against="index")) == {"twin1": "p1"}


def test_a_copy_of_a_finished_shard_is_dropped_unless_it_was_moved(index):
    shard(dump("a.jsonl", texts(range(3))), out="out")
    assert len(dropped(dedup(shutil.copy("a.jsonl", "b.jsonl"), against="index"))) == 3
    Path("a.jsonl").unlink()
    assert dropped(dedup("b.jsonl", against="index")) == {}


@pytest.mark.parametrize("start", [0, 1], ids=["added to", "edited throughout"])
def test_a_revised_shard_takes_the_place_of_its_output(index, start):
    shard(dump("a.jsonl", texts(range(4))), out="out")
    revised = dump("a.jsonl", [Page(f"p{number}", text=text(number, start)) for number in (9, 0, 1, 2)])
    assert dropped(shard(revised, out="out", overwrite=True)) == {}
    twins = [Page(f"twin{number}", text=text(number)) for number in (2, 3)]
    assert dropped(dedup(twins, against="index")) == {"twin2": "p2"}


@pytest.mark.parametrize(("moved", "prefix", "drops"), [(True, "new", 4), (True, "old", 0), (False, "new", 0)])
def test_a_loop_may_use_one_name_for_each_input_and_output(index, moved, prefix, drops):
    shard(write("shard.jsonl", [{"id": f"old{n}", "text": text(n)} for n in range(4)]), out="out")
    if moved:
        os.rename("out", "uploaded")
    rows = [{"id": f"{prefix}{n}", "text": text(n)} for n in range(5)]
    for _ in range(2):
        assert shard(write("shard.jsonl", rows), out="out", overwrite=True).summary.in_index == drops


@pytest.mark.parametrize("ids", [False, True], ids=["without ids", "numbered anew in each"])
def test_a_loop_over_one_name_drops_what_earlier_downloads_had(index, ids):
    for count, numbers in enumerate([(0, 1, 2), (1, 2, 0) if ids else (0, 1, 2, 3), (2, 0, 1, 4)]):
        rows = [{"text": text(number)} | ({"id": place} if ids else {}) for place, number in enumerate(numbers)]
        assert shard(write("dl.jsonl", rows), out="out").summary.in_index == (3 if count else 0)
        os.rename("out", f"uploaded{count}")


def test_a_stopped_run_does_not_pass_for_the_shard_whose_output_was_moved(index, monkeypatch):
    shard(write("dl.jsonl", [{"text": text(0)}]), out="out")
    os.rename("out", "uploaded")
    write("dl.jsonl", [{"text": text(0)}, {"text": text(1)}])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("lshdedup.index.clusters.shards.ShardRun.completion", lambda *_: 1 / 0)
        shard("dl.jsonl", out="out")
    assert shard("dl.jsonl", out="out", overwrite=True).summary.in_index == 1


def written(*folders):
    lines = (
        line for folder in folders for file in Path(folder).glob("*.jsonl") for line in file.read_text().splitlines()
    )
    return sorted(json.loads(line)["text"] for line in lines)


def run_named(name, numbers, **options):
    rows = [{"id": f"{name}{number}", "text": text(number)} for number in numbers]
    return shard(write(f"{name}.jsonl", rows), **{"out": name.upper(), "overwrite": True} | options)


@pytest.mark.parametrize(
    ("name", "numbers", "options"),
    [("a", (2, 3, 4), {}), ("c", (7, 8), {}), ("a", range(5), {"exclude": Page("test", text=text(0))})],
    ids=["edited", "another input", "excluded"],
)
def test_the_last_twin_of_a_dropped_page_is_not_deleted(index, name, numbers, options):
    run_named("a", range(5))
    run_named("b", (0, 1, 5))
    run_named("d", (6,))
    with pytest.raises(LshdedupError, match=r"delete a0\b.*dropped by the shard in \S+/B\. Give"):
        run_named(name, numbers, out="A", **options)
    assert written(*"ABD") == sorted(map(text, range(7)))
    index.remove(["a0", "a1"])
    run_named("b", (0, 1, 5))
    run_named(name, numbers, out="A", **options)
    assert {text(0), text(1)} <= set(written("B"))


def test_pages_that_no_shard_relies_on_may_be_overwritten(index):
    run_named("a", range(4))
    run_named("b", (0, 5))
    run_named("a", (0, 1))
    assert dropped(run_named("c", (1, 2))) == {"c1": "a1"}


def test_a_shard_of_an_earlier_release_may_rely_on_any_page(index):
    run_named("a", range(4))
    run_named("b", (5,))
    with duckdb.connect(next(Path("index").glob("*.duckdb"))) as database:
        database.execute("DROP TABLE store.relied")
    with pytest.raises(LshdedupError, match="delete a3,"):
        run_named("a", range(3))


def test_a_repeat_that_overwrites_another_shard_ends_that_one(index):
    run_named("a", (0, 1))
    run_named("b", (2, 3))
    run_named("a", (0, 1), out="B")
    assert dropped(run_named("c", (1, 2))) == {"c1": "a1"}


def test_an_index_that_is_only_searched_keeps_its_outputs(index):
    run_named("a", (0, 1))
    assert not dropped(dedup("a.jsonl", against="index", out="A", overwrite=True))
    with pytest.raises(LshdedupError, match="name that index in --index"):
        dedup(Page("other", text=text(0)), against="index", out="A", overwrite=True)


@pytest.mark.parametrize("main_text", [False, True])
@pytest.mark.parametrize("decisions", [None, "rows.csv"])
def test_a_run_without_the_index_deletes_none_of_its_pages(index, main_text, decisions):
    options = {"out": "A", "overwrite": True, "main_text": main_text, "decisions": decisions, "workers": 1}
    run_named("a", (0, 1), **options)
    dedup("a.jsonl", **options)
    with pytest.raises(LshdedupError, match=r"the index \S+/index counts as kept"):
        dedup(Page("other", text=text(7)), **options)
    with pytest.raises(LshdedupError, match="counts as kept"):
        dedup("a.jsonl", ray="local", **options)
    shutil.rmtree("index")
    assert len(dedup(Page("other", text=text(7)), **options)) == 1


def test_an_output_is_known_under_another_name(index):
    run_named("a", range(4))
    run_named("b", (0, 5))
    os.rename("A", "moved")
    with pytest.raises(LshdedupError, match="delete a0,"):
        run_named("c", (7,), out="moved")
    assert not dropped(run_named("a", range(3), out="moved"))


def test_other_ids_for_the_same_file_make_no_new_shard(index):
    shard(write("shard.jsonl", [{"id": f"a{n}", "key": f"b{n}", "text": text(n)} for n in range(4)]), out="out")
    shutil.rmtree("out")
    assert not dropped(shard("shard.jsonl", out="out", id_field="key"))


def test_without_an_output_no_page_is_dropped_for_itself(index):
    Path("site").mkdir()
    for name in "ab":
        Path(f"site/{name}.txt").write_text(text(name))
    shard(["site", dump("dump.jsonl", texts([0]))])
    Path("site/b.txt").write_text(text("b", 1))
    Path("site/0.txt").write_text(text("a"))
    dump("dump.jsonl", texts([1, 0]))
    assert dropped(shard(["site", "dump.jsonl"])) == {"site/0.txt": "site/a.txt"}


def test_a_rerun_with_other_options_keeps_what_later_shards_rely_on(index):
    pages = [chained("a", 0), chained("b", 14)]
    shard(pages)
    assert dropped(shard(Page("c", text=W("c", -14, 190)))) == {"c": "a"}
    assert dropped(shard(pages, prefer="b")) == {"b": "a"}


def test_a_copy_is_found_in_a_crowd(index):
    pages = [
        Page(str(n), html=f"<title>Item {n}</title><main><img src=/{n}.png><p>{text(0)}</main>") for n in range(300)
    ]
    assert dropped(shard(pages)) == {}
    assert dropped(dedup(Page("again", html=pages[-1].html), against="index")) == {"again": "299"}


def test_added_pages_give_way_to_those_that_a_run_kept(index):
    shards = [dump(f"{name}.jsonl", [Page(name, text=text(0))]) for name in "ab"]
    index.add(shards)
    assert [dropped(shard(path)) for path in [*shards, shards[1]]] == [{}, {"b": "a"}, {"b": "a"}]


def test_a_migration_reads_the_kept_pages_anew_and_brings_no_dropped_one_back(index):
    pages = chained("a", 0), chained("b", 14)
    rows = [{"id": page.id, "html": f"<main><p>{page.text}<p class=ad>{text(0)}</main>"} for page in pages]
    shard(write("shard.jsonl", rows))
    Path("rules.toml").write_text('ignore = ".ad"')
    assert len(index.migrate("rules.toml").changed) == 2
    beyond, twin = dedup([chained("c", 28), chained("d", 1)], against="index", keep="first")
    assert (beyond.canonical, twin.canonical, twin.verified) == (None, "a", "exact")


def test_the_selectors_of_against_apply_and_are_checked_first(index):
    Path("rules.toml").write_text('ignore = ".ad"')
    Path("other.toml").write_text('ignore = ".clock"')
    pages = [Page(id, html=f"<main><p>{text(0)}<p class=ad>{text(id)}</main>") for id in "ab"]
    index.add(pages[0], config="rules.toml")
    assert dropped(dedup(pages[1], index="new", against="index")) == {"b": "a"}
    Index("other").add([], config="other.toml")
    with pytest.raises(LshdedupError, match="different selectors"):
        dedup(pages, index="other", against="index")
    with pytest.raises(LshdedupError, match="no index at missing"):
        dedup(pages, against="missing", config="rules.toml", progress=stop_at("Reading"))
