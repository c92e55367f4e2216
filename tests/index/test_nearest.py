"""`similar` below the near-duplicates: the nearest pages, exact scores, and the ways to name a query."""

import random

import pytest

from lshdedup import Index, LshdedupError, Page
from tests.texts import W, jaccard

BYLINE = "posted by the editors under this tag"


def shingles(text):
    words = text.split()
    return set(zip(*(words[start:] for start in range(5)), strict=False))


@pytest.fixture(scope="module")
def stored():
    """Posts that each draw a few of 150 sentences, and short listings that share a byline and a few titles."""
    draw = random.Random(0)
    sentences = [W(f"s{number}x", 0, draw.randint(8, 40)) for number in range(150)]
    titles = [W(f"t{number}x", 0, 7) for number in range(40)]
    posts = {f"post{n}": " ".join([*draw.sample(sentences, 6), W(f"own{n}x", 0, 60)]) for n in range(200)}
    listings = {f"tag{n}": " ".join([BYLINE, f"tag{n}", *draw.sample(titles, draw.randint(1, 6))]) for n in range(200)}
    return posts | listings


@pytest.fixture(scope="module", params=[True, False], ids=["passages", "no passages"])
def site(request, stored, tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("site") / "index")
    index.add([Page(id, text=text) for id, text in stored.items()], passages=request.param, workers=1)
    return index


@pytest.mark.parametrize("by_id", [False, True])
def test_the_nearest_are_those_of_brute_force(site, stored, by_id):
    sets = {id: shingles(text) for id, text in stored.items()}
    found = wanted = 0
    for id in list(stored)[::8]:
        own = sets[id]
        truth = {other: len(own & each) / len(own | each) for other, each in sets.items() if other != id}
        matches = site.similar(id=id, nearest=10) if by_id else site.similar(Page("q", text=stored[id]), nearest=11)[1:]
        for match in matches:
            assert (match.similarity, match.verified) == (truth[match.id], "exact")
            assert match.query_in_page == len(own & sets[match.id]) / len(own)
        assert [match.similarity for match in matches] == sorted((truth[match.id] for match in matches), reverse=True)
        best = [similarity for similarity in sorted(truth.values())[-10:] if similarity >= 0.05]
        wanted += len(best)
        found += sum(match.similarity >= best[0] for match in matches) if best else 0
    assert wanted > 300 and found >= 0.95 * wanted


def test_a_page_that_shares_no_shingle_is_never_listed(site, stored):
    assert not site.similar(Page("q", text=W("new", 0, 300)), nearest=10)
    assert not site.similar(Page("q", text=" ".join(reversed(stored["post0"].split()))), threshold=0)
    assert [match.id for match in site.similar(Page("q", text=W("own7x", 0, 60)), nearest=10)] == ["post7"]


def test_a_changed_paragraph_finds_its_long_source(index):
    index.add([Page(str(n), text=W(f"w{n}x", 0, 3000)) for n in range(100)], workers=1)
    draw, found = random.Random(0), 0
    for n in range(100):
        words = W(f"w{n}x", 500, 500 + draw.randint(45, 90)).split()
        for place in draw.sample(range(len(words)), 5):
            words[place] = "changed"
        found += [match.id for match in index.similar(Page("q", text=" ".join(words)), nearest=3)] == [str(n)]
    assert found >= 97


@pytest.mark.parametrize(("threshold", "shift"), [(0.8, 10), (0.5, 30), (0.2, 60)])
def test_pages_at_the_threshold_are_found_and_those_below_it_are_not(index, threshold, shift):
    queries = [Page(str(n), text=W(f"w{n}x", 0, 94)) for n in range(60)]
    pages = [Page(f"{n}+{by}", text=W(f"w{n}x", by, by + 94)) for n in range(60) for by in (shift, shift + 1)]
    assert jaccard(queries[0].text, pages[0].text) == threshold
    index.add(pages + [Page(f"other{n}", text=W(f"o{n}x", 0, 30)) for n in range(20)], workers=1)
    found = {match.id for match in index.similar(queries, threshold=threshold, workers=1)}
    assert len(found) >= 59 and found <= {f"{n}+{shift}" for n in range(60)}


def test_without_evidence_a_score_is_called_an_estimate(index):
    index.add([Page("a", text=W("w", 0, 200)), Page("b", text=W("w", 100, 300)), Page("c", text=W("v", 0, 200))])
    for file in index.path.glob("evidence-*"):
        file.unlink()
    [match] = Index(index.path).similar(id="a", nearest=5)
    assert (match.id, match.verified) == ("b", "estimate")
    assert (match.similarity, match.query_in_page) == pytest.approx((96 / 296, 96 / 196), abs=0.15)


def test_only_the_terminal_falls_back_to_the_nearest(index, cli):
    index.add([Page("a", text=W("w", 0, 200)), Page("far", text=W("w", 150, 350)), Page("c", text=W("v", 0, 200))])
    notice, rows = cli("similar", "index", "--id", "a").out.strip().split("\n", 1)
    assert "0.8 or more. The nearest" in notice and "far" in rows
    assert cli("similar", "index", "--id", "a", "--json").rows == []
    assert [row["id"] for row in cli("similar", "index", "--id", "a", "--nearest", "5", "--json").rows] == ["far"]
    assert "share any text" in cli("similar", "index", "--id", "c").out
    with pytest.raises(LshdedupError, match="short for"):
        index.similar(id="a", nearest=3, threshold=0.5)


def test_a_url_is_found_as_people_type_it(index):
    stored = "https://example.org/café/index.html"
    index.add([Page(stored, text=W("w", 0, 50)), Page("copy", text=W("w", 0, 50))])
    for typed in ("https://example.org/caf%C3%A9/", "example.org/café", f"{stored}?utm_source=news&fbclid=1#top"):
        assert [(match.query, match.id) for match in index.similar(id=typed)] == [(stored, "copy")]
    with pytest.raises(LshdedupError, match="no current page with the id"):
        index.similar(id=f"{stored}?page=2")
