"""What a site's other pages say is template."""

import random

import pyarrow.parquet as pq
import pytest

from lshdedup import Page, dedup
from tests.matching.sites import SCRIPTS, Writer, site
from tests.regions.pages import framed
from tests.texts import W, jaccard


def story(name, frame, notice=300, words=200):
    """A story, and below it a notice that stands on every page of its site."""
    text = "".join(f"<p>{W(name, at, at + 50)}</p>" for at in range(0, words, 50))
    notices = "".join(f"<p>{W(f'{frame}notice', at, at + 50)}</p>" for at in range(0, notice, 50))
    return f"<title>{name} story</title>" + framed(f"<h1>{name} story</h1>{text}{notices}", frame=frame)


def two_sites():
    """Each site has two stories, and both have `wire`."""
    stories = [("wire", "x"), ("local", "x"), ("wire", "y"), ("other", "y")]
    return [Page(f"{frame}/{name}", html=story(name, frame)) for name, frame in stories]


def verdicts(pages, **options):
    rows = dedup(pages, **({"workers": 1} | options))
    return {row.id: (row.canonical, row.similarity, row.basis) for row in rows if row.status == "duplicate"}


def written(pages, out, **options):
    dedup(pages, workers=1, out=out, main_text=True, **options)
    return {row["id"]: row["text"] for row in pq.read_table(out / "pages.parquet").to_pylist()}


def test_a_repost_is_found_under_two_templates():
    assert verdicts(two_sites()) == {"y/wire": ("x/wire", 1.0, "own")}
    assert verdicts(two_sites(), page_only=True) == {}


def test_the_similarity_is_that_of_the_own_texts():
    pages = two_sites()
    pages[2] = Page("y/wire", html=story("wire", "y").replace(" wire70 ", " changed "))
    own = f"wire story {W('wire', 0, 200)}"
    assert verdicts(pages)["y/wire"][1] == jaccard(own, own.replace(" wire70 ", " changed "))


@pytest.mark.parametrize("script", SCRIPTS)
def test_main_text_leaves_the_template_out(script, tmp_path):
    pages, w = list(site("story", "inline", "article", script=script)), Writer(script)
    texts = written(pages, tmp_path / "own")
    assert all(w.words(f"page{number}/0", 50) in texts[f"{number}.html"] for number in range(2))
    assert not any(w.words("shared/3", 50) in text for text in texts.values())
    assert all(w.words("shared/3", 50) in text for text in written(pages, tmp_path / "main", page_only=True).values())


def test_many_recrawls_of_a_story_do_not_make_it_a_template(tmp_path):
    visits = [Page(f"wire{day}", html=story("wire", "x").replace("</footer>", f"{day}</footer>")) for day in range(30)]
    texts = written([*visits, Page("local", html=story("local", "x"))], tmp_path / "out")
    assert {name: " ".join(text.split()) for name, text in texts.items()} == {
        name: f"{word} story {W(word, 0, 200)}" for name, word in [("wire0", "wire"), ("local", "local")]
    }


def test_text_that_one_page_shows_outside_its_main_counts_as_shared():
    whole = story("wire", "x", notice=0, words=500)
    last = f"<p>{W('wire', 400, 450)}</p><p>{W('wire', 450, 500)}</p>"
    boxed = whole.replace(last, "").replace("<aside>", "<aside>" + last)
    pages = [Page("whole", html=whole), Page("boxed", html=boxed)]
    assert verdicts(pages, threshold=0.85) == {"boxed": ("whole", 1.0, "own")}
    assert verdicts(pages, threshold=0.85, page_only=True) == {}


def test_order_workers_and_memory_do_not_matter(monkeypatch):
    pick, sizes = random.Random(0), [200, 250]
    pages = [
        Page(str(number), html=story(f"s{pick.randrange(40)}x", f"f{pick.randrange(5)}x", words=pick.choice(sizes)))
        for number in range(200)
    ]
    expected = verdicts(pages)
    assert len(expected) > 100
    monkeypatch.setattr("lshdedup.matching.templates.PAGES_AT_ONCE", 7)
    monkeypatch.setattr("lshdedup.matching.templates.BYTES_TO_SORT_A_PAGE", 2**21)
    assert verdicts(pick.sample(pages, len(pages)), workers=2, memory="256MB") == expected
