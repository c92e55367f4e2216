"""Damaged search tables are rebuilt, or give an error that says so. Nothing is read out of bounds."""

import os
import shutil

import numpy as np
import pytest

from lshdedup import Index, LshdedupError, Page, dedup
from tests.index.pages import finds_itself, text, texts

KINDS = [
    "signatures",
    "sketches",
    "pages",
    "names",
    "ids",
    "retired",
    "places",
    "judged",
    "kept",
    "withdrawn",
    "bands",
    "kept-bands",
    "passages",
]


def wrong_numbers(words, draw):
    """Offsets and page numbers that are a little or far off, among right ones."""
    places = draw.random(len(words)) < 0.3
    return np.where(places, draw.choice([0, 1, 7, 255, 1000, 2**31 - 1, 2**31, 2**32 - 2], len(words)), words)


def wrong_pages(words, draw):
    """The entries of a run keep their buckets, and its end stays whole."""
    words[:-400:2] ^= draw.choice(np.array([0, 1, 2**9, 2**31], np.uint32), len(words[:-400:2]))
    return words


DAMAGE = {
    "zeroed": lambda words, draw: 0 * words,
    "random": lambda words, draw: draw.integers(2**32, size=len(words)),
    "shuffled": lambda words, draw: draw.permutation(words),
    "wrong numbers": wrong_numbers,
    "wrong pages": wrong_pages,
    "wrong end": lambda words, draw: np.append(
        words[:-400], [*wrong_numbers(words[-400:-1], draw).tolist(), words[-1]]
    ),
    "cut": lambda words, draw: words[: len(words) // 2],
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """An index with something in each table."""
    index = Index(tmp_path_factory.mktemp("whole") / "index")
    index.add(texts(range(140)), workers=1)
    with index.writer() as writer:
        for page in texts(range(140, 150)):
            writer.offer(page)
    index.remove(["p0", "p149"])
    return index


def damaged_copy(whole, folder, kind, damage, keep_time):
    shutil.copytree(whole.path, folder)
    for file in folder.glob(f"search/{kind}-{'?' * 12}"):
        content, status = file.read_bytes(), file.stat()
        assert content
        words = np.frombuffer(content, np.uint32, len(content) // 4).copy()
        words = DAMAGE[damage](words, np.random.default_rng(len(content)))
        file.write_bytes(words.astype(np.uint32).tobytes() + content[len(content) // 4 * 4 :])
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns + (not keep_time)))
    return Index(folder)


def offer(index):
    with index.writer() as writer:
        return [writer.offer(Page(f"offer{number}", text=text(number, 1))) for number in (5, 145, 999)]


SEARCHES = [
    lambda index: list(index.similar(Page("query", text=text(5)))),
    lambda index: list(index.similar(id="p7", threshold=0.5)),
    lambda index: list(index.similar(texts(range(70)), threshold=0.6, workers=1)),
    lambda index: list(index.similar(texts(range(60, 150)), workers=1)),
    lambda index: list(index.passages(Page("query", text=" ".join(map(text, range(0, 150, 3)))))),
]
WRITES = [
    offer,
    lambda index: dedup(texts(range(130, 160)), index=index.path, threshold=0.7, workers=1),
    lambda index: index.add(texts(range(200, 340)), workers=1),  # enough to merge the runs
]


@pytest.fixture
def unnoticed(monkeypatch):
    """Every table counts as large, so it is trusted as long as its size and time are right."""
    monkeypatch.setattr("lshdedup.index.search.files.ALWAYS_CHECKED_BYTES", 0)


def errors_of(index, jobs):
    errors = []
    for job in jobs:
        try:
            job(index)
        except LshdedupError as error:
            errors.append(str(error))
    assert all("search tables are damaged" in error or "no current page" in error for error in errors)
    return errors


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_that_was_changed_or_cut_is_rebuilt(whole, tmp_path, unnoticed, kind):
    expected = [search(whole) for search in SEARCHES]
    for damage, keep_time in (("random", False), ("cut", True)):
        index = damaged_copy(whole, tmp_path / damage, kind, damage, keep_time)
        assert [search(index) for search in SEARCHES] == expected


@pytest.mark.parametrize("kind", KINDS)
def test_unnoticed_damage_gives_an_answer_or_a_clear_error(whole, tmp_path, unnoticed, kind):
    for damage in DAMAGE.keys() - {"cut"}:
        errors_of(damaged_copy(whole, tmp_path / damage, kind, damage, True), SEARCHES)
    errors_of(Index(tmp_path / "wrong numbers"), WRITES)


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("pages", "random"),
        ("names", "random"),
        ("ids", "random"),
        ("retired", "random"),
        ("bands", "wrong pages"),
        ("passages", "zeroed"),
        ("passages", "wrong end"),
    ],
)
def test_impossible_numbers_are_reported_and_the_remedy_works(whole, tmp_path, unnoticed, kind, damage):
    index = damaged_copy(whole, tmp_path / "index", kind, damage, True)
    assert any("delete its folder `search`" in error for error in errors_of(index, SEARCHES))
    shutil.rmtree(index.path / "search")
    assert [search(index) for search in SEARCHES] == [search(whole) for search in SEARCHES]


@pytest.mark.parametrize("kind", ["bands", "passages"])
def test_a_merge_rebuilds_a_damaged_run(whole, tmp_path, unnoticed, kind):
    index = damaged_copy(whole, tmp_path / "index", kind, "wrong pages", True)
    index.add(texts(range(200, 340)), workers=1)
    assert finds_itself(index, [*range(1, 149), *range(200, 340)])
    assert SEARCHES[-1](index) == SEARCHES[-1](whole)
