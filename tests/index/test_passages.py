import random
from pathlib import Path

import pytest

from lshdedup import LshdedupError, Page
from lshdedup.tokens import hash_words, word_places
from tests.changes.site import html
from tests.index.pages import dump, text, texts
from tests.texts import W


def holding(index, words, **options):
    return [match.id for match in index.passages(Page("query", text=words), **options)]


def shared_places(query, page, length):
    """The places of the query's words that lie in a run of this length that the page has too."""
    runs = {tuple(page[at : at + length]) for at in range(len(page) - length + 1)}
    starts = [at for at in range(len(query) - length + 1) if tuple(query[at : at + length]) in runs]
    return {place for start in starts for place in range(start, start + length)}


def patchwork(draw, name, stock):
    """Distinct words, some of them its own and the others in runs from a common stock."""
    words = []
    for part, source in enumerate(draw.sample(stock, draw.randrange(1, 4))):
        start = draw.randrange(60)
        words += [*W(f"{name}p{part}x", 0, draw.randrange(9)).split(), *source[start : start + draw.randrange(15, 70)]]
    return [*words, *W(f"{name}x", 0, 5).split()]


@pytest.mark.parametrize("piece", [200, 2**21])
def test_passages_are_those_of_brute_force(index, monkeypatch, piece):
    monkeypatch.setattr("lshdedup.index.search.passage_runs.PIECE", piece)
    monkeypatch.setattr("lshdedup.index.search.passage_runs.LEAST_BITS", 5)  # or the directories outweigh the entries
    monkeypatch.setattr("lshdedup.index.search.building.PIECE_WORDS", 20 * piece)
    draw = random.Random(piece)
    stock = [W(f"s{number}x", 0, 130).split() for number in range(12)]
    pages = {}
    for turn, count in enumerate((80, 70, 20, 1)):  # replacements, merges, and runs that stay apart
        added = {f"p{n}": patchwork(draw, f"t{turn}n{n}", stock) for n in draw.sample(range(150), count)}
        index.add([Page(id, text=" ".join(words)) for id, words in added.items()], workers=1)
        pages |= added
    for id in index.remove(draw.sample(sorted(pages), 10)):
        del pages[id.id]
    assert 1 < len(list(index.path.glob("search/passages-*"))) < 4

    exact = extra = 0
    for number in range(25):
        query = patchwork(draw, f"q{number}", stock)
        matches = index.passages(Page("query", text=" ".join(query)))
        assert [match.covered for match in matches] == sorted((match.covered for match in matches), reverse=True)
        found = {match.id: [word for each in match.passages for word in each.text.split()] for match in matches}
        assert len(found) == len(matches) and found.keys() <= pages.keys()
        assert all(match.covered == len(found[match.id]) / len(query) for match in matches)
        for id, page in pages.items():
            places = [query.index(word) for word in found.get(id, [])]
            assert places == sorted(set(places))
            assert shared_places(query, page, 20) <= set(places)
            assert not places or shared_places(query, page, 5)
            exact, extra = exact + len(set(query) & set(page) & set(found.get(id, []))), extra + len(places)
    assert 10_000 < exact <= extra < 1.15 * exact  # a passage may reach a few words too far


def test_any_twenty_words_find_their_page_and_nothing_else(index):
    index.add(texts(range(50)), workers=1)
    words = text(7).split()
    for start in range(81):
        [match] = index.passages(Page("query", text=f"{W('a', 0, start % 3)} {' '.join(words[start : start + 20])}"))
        assert match.id == "p7" and " ".join(words[start : start + 20]) in match.passages[0].text
    assert holding(index, " ".join("other" if at % 30 == 15 else word for at, word in enumerate(words))) == ["p7"]
    assert holding(index, " ".join(reversed(words))) == []


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        (W("straße", 0, 25), "„" + W("STRASSE", 0, 25).replace(" ", ",\n – ")),
        (W("слово", 0, 25), W("СЛОВО", 0, 25)),
        (
            "今天的天气很好我们一起去公园散步然后回家吃饭看电视",
            "今天的天气很好，我们一起去公园散步。然后回家吃饭看电视",
        ),
        (W("café", 0, 25), W("cafe\u0301", 0, 25)),
        (W("word", 0, 25), W("ｗｏｒ\xadｄ", 0, 25)),
    ],
    ids=["case", "cyrillic", "chinese", "marks", "wide"],
)
def test_any_script_case_and_punctuation(index, stored, query):
    index.add(Page("page", text=f"{text(1)} {stored} {text(2)}"))
    [match] = index.passages(Page("query", text=f"{query}!"))
    assert (match.covered, [passage.text for passage in match.passages]) == (1, [query.lstrip("„")])


def test_words_are_placed_as_they_are_hashed():
    draw = random.Random(0)
    composed = "e\u0301", "か\u3099", "ｶﾞ", "\u1100\u1161", "ก\u0e48"
    for _ in range(300):
        given = "".join(draw.choices([*"ab 1.é\u200d\xad天😀ßﬁ한", *composed], k=30))
        words = hash_words(given).tolist()
        shown, places = word_places(given, len(words))
        assert [hash_words(shown[start:stop]).tolist() for start, stop in places] == [[word] for word in words], given


def test_a_common_sentence_is_capped_and_reported(index, cli, monkeypatch):
    monkeypatch.setattr("lshdedup.index.search.passages.MOST_PAGES", 5)
    common = W("common", 0, 40)
    for part in (range(400), range(400, 420)):
        index.add([Page(f"p{n}", text=f"{W(f't{n}x', 0, 30)} {common}") for n in part], workers=1)
    for number in (0, 399, 419):
        found = index.passages(Page("query", text=f"{W(f't{number}x', 0, 30)} {common}"))
        assert (found[0].id, found[0].covered) == (f"p{number}", 1) and 5 <= len(found) < 100
        assert all(common in match.passages[0].text for match in found)
        [(query, words, pages)] = found.common
        assert (query, pages) == ("query", 420) and common in words
    everything = index.passages(Page("query", text=common), top=420)
    assert (len(everything), everything.common) == (420, [])

    Path("query.txt").write_text(common)
    run = cli("passages", "index", "query.txt", "--json", "--top", "2")
    assert (run.status, len(run.rows)) == (0, 2) and "stands on about 420 pages" in run.err
    index.remove(f"p{n}" for n in range(415))
    left = index.passages(Page("query", text=common))
    assert ([match.id for match in left], left.common) == ([f"p{n}" for n in range(415, 420)], [])


def test_a_text_that_repeats_itself(index):
    index.add([Page("zeros", text="0 " * 5000), Page("pairs", text="0 1 " * 5000)])
    assert [(match.id, match.covered) for match in index.passages(Page("query", text="0 " * 3000))] == [("zeros", 1)]


def test_the_command(index, cli):
    index.add([Page("long", text=f"{text(1)} {text(2)}"), Page("half", text=text(1, 50)), Page("web", html=html(1))])
    Path("part.txt").write_text(text(1))
    Path("short.txt").write_text("Only four words here.")
    Path("page.html").write_text(html(1))
    run = cli("passages", "index", "part.txt", "short.txt", "page.html", "--json")
    assert run.rows == index.passages(["part.txt", "page.html"]).to_arrow().to_pylist()
    assert run.rows[0] == {
        "query": "part.txt",
        "id": "long",
        "covered": 1,
        "passages": [{"text": text(1), "words": 100}],
    }
    assert [(row["id"], row["covered"]) for row in run.rows[1:]] == [("half", pytest.approx(0.5, abs=0.06)), ("web", 1)]
    assert run.status == 1 and "short.txt: too short" in run.err and "it has 4" in run.err
    assert holding(index, text(1), top=1) == holding(index, text(1), min_covered=0.6) == ["long"]
    assert "Passages of part.txt" in cli("passages", "index", "part.txt").out
    assert "No page's main holds 20 words" in cli("passages", "index", "--id", "web").out
    assert "The nearest:" in cli("similar", "index", "part.txt").out


@pytest.mark.parametrize("text_is", ["kept", "in its file", "lost"])
def test_by_id(index, text_is):
    pages = [Page("a", text=text(1)), Page("copy", text=text(1)), Page("half", text=text(1, 50)), Page("b", text="Hi")]
    index.add(dump("pages.jsonl", pages), keep_text=text_is == "kept")
    if text_is != "in its file":
        Path("pages.jsonl").unlink()
    copy, half = index.passages(id="a")
    assert (copy.id, copy.covered, copy.passages[0].text) == ("copy", 1, None if text_is == "lost" else text(1))
    assert (half.id, half.covered) == ("half", pytest.approx(0.5, abs=0.2 if text_is == "lost" else 0.06))
    assert "too short" in index.passages(id="b").failures[0].reason


def test_an_index_without_passages(index, cli):
    assert cli("add", "index", dump("a.jsonl", texts([1])), "--no-passages").status == 0
    cli("dedup", dump("b.jsonl", texts([2])), "--index", "index")
    index.add(texts([3]))
    assert (index.info().passages, index.info().uncovered, index.migrate().pages) == (False, 0, 0)
    assert not list(index.path.glob("search/passages-*"))
    with pytest.raises(LshdedupError, match="--no-passages"):
        holding(index, text(1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"inputs": W("w", 0, 100)}, "w9…. does not exist.*save it to a file"),
        ({"id": "missing"}, "no current page"),
        ({"id": "p0", "min_covered": 50}, "from 0 to 1"),
    ],
)
def test_bad_requests_are_explained(index, options, message):
    index.add(texts([0]))
    with pytest.raises(LshdedupError, match=message):
        index.passages(**options)
