"""Pages that show one long text are still different pages if each has something of its own."""

import itertools
import random

import pytest

from lshdedup import Index, Page, compare, dedup
from tests.matching.sites import CONTENTS, PLACES, SCRIPTS, Writer, site
from tests.regions.pages import LAYOUTS, framed
from tests.texts import W

w = Writer()
STORY = f"<h1>{w.words('headline', 5)}</h1>{w.prose('story', 600)}"
TITLE = f"<title>{w.words('headline', 5)} | Site</title>"


def dropped(pages, **options):
    pages = [page if isinstance(page, Page) else Page(str(at), html=page) for at, page in enumerate(pages)]
    return sum(row.status == "duplicate" for row in dedup(pages, workers=1, **options))


def variations(content, namings):
    pick = random.Random(content)
    for naming, place in zip(namings, itertools.cycle(pick.sample(list(PLACES), len(PLACES)))):
        sizes = {"shared": pick.choice([40, 600, 2500]), "pages": pick.choice([2, 3]), "frame": pick.choice([20, 500])}
        script, layout = pick.choice(list(SCRIPTS)), pick.choice(list(LAYOUTS))
        yield list(site(content, place, layout, naming=naming, script=script, **sizes))


@pytest.mark.parametrize("content", CONTENTS)
def test_another_name_and_something_of_its_own(content):
    for number, pages in enumerate(variations(content, ["own", "title", "headline", "number"])):
        assert dropped(pages, page_only=number == 1) == 0


@pytest.mark.parametrize(
    "content", ['<video-player data-video="@"></video-player>', "<table><tr><td>Width<td>@ mm</table>"]
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_another_headline_and_a_player_or_a_figure(content, layout):
    def page(number):
        main = f"<h1>{w.words(f'name{number}', 4)}</h1>{content.replace('@', str(number))}{w.prose('about', 600)}"
        return TITLE + framed(main, layout)

    assert dropped(map(page, range(3))) == 0


def test_a_story_of_its_own_needs_no_name():
    assert [dropped(pages) for pages in variations("story", ["none"] * 4)] == [0] * 4


@pytest.mark.parametrize(
    "content", ["<blockquote>{}</blockquote>", "<div class=ad><p>{}</p></div>", '<embed src="/{}.pdf">']
)
def test_a_file_or_a_passage_that_is_set_apart_needs_no_name(content):
    pages = [f"<h1>Today</h1>{content.format(w.words(name, 30))}{w.prose('about', 700)}" for name in ("one", "two")]
    assert dropped(TITLE + framed(page) for page in pages) == 0


def test_a_headline_that_only_looks_like_one():
    for headline in ("<div><b>{}</b></div>", "<div><font size=5>{}</font></div>"):
        pages = [headline.format(w.words(name, 3)) + w.prose(name, 9) + w.prose("about", 600) for name in "ab"]
        assert dropped(TITLE + framed(page) for page in pages) == 0


def test_a_short_post_that_fills_its_element_needs_no_name():
    assert dropped(site("sentence", "after", "landmarks", naming="none")) == 0


@pytest.mark.parametrize(
    "page",
    [
        '<title>Moved</title><meta http-equiv=refresh content="0;url=/@"><p>' + W("notice", 0, 20),
        "<title>Story @</title><div id=app><p>" + W("notice", 0, 60) + "</div><script>start()</script>",
        "<title>Moved</title><p>" + W("notice", 0, 20) + " <a href=/@>here</a>",
    ],
    ids=["redirects", "script shells", "notices with a link"],
)
def test_pages_whose_content_is_elsewhere(page):
    assert dropped([page.replace("@", name) for name in ("one", "two", "two")]) == 1


def test_only_the_front_matter_differs(tmp_path):
    for name in ("ada", "bea"):
        (tmp_path / f"{name}.md").write_text(f"---\nname: {name}\nrole: {W(name, 0, 9)}\n---\n{{% include x.html %}}")
    assert dedup(tmp_path).summary.dropped == 0


@pytest.mark.parametrize(
    ("one", "other"), [("+5", "-5"), ("C++", "C#"), ("a < b", "a > b"), ("f*(a)", "f-(a)"), ("x ✓", "x ✗")]
)
@pytest.mark.parametrize("kind", ["text", "html"])
def test_other_symbols_between_the_same_words(one, other, kind):
    texts = [f"{W('a', 0, 30)} {symbols} {W('b', 0, 30)}" for symbols in (one, other)]
    texts = [text.replace("<", "&lt;") if kind == "html" else text for text in texts]
    assert dropped(Page(str(at), **{kind: text}) for at, text in enumerate(texts)) == 0


def test_typography_is_no_difference():
    text = f"""{W("a", 0, 30)} "it's so" - she said... {W("b", 0, 30)}"""
    fancy = text.replace('"it', "“it").replace('"', "”").replace("'", "\u2019").replace("-", "—").replace("...", "…")
    assert dropped([Page("plain", text=text), Page("fancy", text=fancy)]) == 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_recrawls_with_other_teasers_and_comments(layout):
    def visit(day):
        teasers = w.items(f"day{day}", "<div><a href=/{at}>{name}</a><p>{text}</p></div>", 4)
        comments = w.items(f"reader{day}", "<div class=comment><p>{text}</p></div>", day + 4)
        return TITLE + framed(f"<article>{STORY}</article><div id=comments>{comments}</div>", layout, aside=teasers)

    assert dropped(map(visit, range(3))) == 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda story: story.replace(w.words("story/2", 50), w.words("correction", 40)),
        lambda story: story + w.prose("update", 70),
        lambda story: story.replace("</h1>", "</h1><img src=/other.jpg>"),
        lambda story: story.replace(w.words("headline", 5), w.words("better headline", 6)),
    ],
    ids=["a paragraph", "an update", "a picture", "the headline"],
)
def test_an_edited_story_is_the_same_story(edit):
    story = STORY.replace("</p>", "</p><img src=/photo.jpg>", 1)
    assert dropped(TITLE + framed(each) for each in (story, edit(story))) == 1


@pytest.mark.parametrize(
    ("languages", "own", "expected"),
    [("da nl", 6, 1), ("en-GB EN-us", 6, 0), ("da nl", 70, 0)],
    ids=["only the names are translated", "one language", "a post of its own"],
)
def test_one_text_in_the_editions_of_two_languages(languages, own, expected):
    def edition(language):
        name = w.words(language, 4)
        main = f"<h1>{name}</h1>{w.prose(f'{language} lead', own)}{w.prose('story', 1500)}"
        return f"<html lang={language}><title>{name}</title>{framed(main)}"

    assert dropped(map(edition, languages.split())) == expected


def test_other_titles_over_a_text_that_has_no_headline():
    pages = [f"<title>{w.words(name, 4)}</title>" + framed(w.prose("notice", 300)) for name in ("one", "two", "two")]
    assert dropped(pages) == 1


def test_a_box_beside_the_story_whose_counter_changes():
    boxes = [f"<div class=sidebar><p>{w.words('appeal', 90)} {readers}</p></div>" for readers in (1204, 1377)]
    assert dropped(TITLE + framed(STORY + box) for box in boxes) == 1


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        *[(f"https://cdn.example/a/pier{ending}", 1) for ending in (".jpg?v=2&w=640", "-640x480.jpg", ".webp")],
        *[(other, 0) for other in ("/a/pier.jpg?id=2", "/b/pier.jpg", "/a/pier-4x4.jpg")],
    ],
)
def test_one_picture_in_another_size(other, expected):
    pages = [f"<h1>Pier</h1><img src='{source}'>{w.prose('caption', 40)}" for source in ("/a/pier.jpg", other)]
    assert dropped(TITLE + framed(page) for page in pages) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [("https://cdn.example/get.pdf?id=1", 1), ("/get.pdf?id=2", 0), ("/get.pdf", 0), ("/get.zip?id=1", 0)],
)
@pytest.mark.parametrize("element", ["<embed src='{}'>", "<p><a href='{}'>Download</a></p>"])
def test_a_file_is_chosen_by_its_query_and_ending_too(element, other, expected):
    pages = [f"<h1>Viewer</h1>{element.format(file)}{w.prose('help', 300)}" for file in ("/get.pdf?id=1", other)]
    assert dropped(TITLE + framed(page) for page in pages) == expected


def test_a_wire_story_under_other_headlines_on_other_sites():
    def reprint(number, layout):
        headline = w.words(f"headline{number}", 6)
        story = f"<h1>{headline}</h1><img src=/{number}.jpg><p>{w.words(f'byline{number}', 8)}</p>"
        return f"<title>{headline}</title>" + framed(story + w.prose("story", 600), layout, f"site{number}x")

    assert dropped(itertools.starmap(reprint, enumerate(LAYOUTS))) == len(LAYOUTS) - 1


def test_compare_says_when_dedup_would_keep_both():
    ads = list(site("post", "inline", "article"))
    assert compare(*ads).similarity > 0.8
    assert compare(*ads).too_thin
    edited = STORY.replace(w.words("story/2", 50), w.words("correction", 40))
    assert not compare(Page("a", html=STORY), Page("b", html=edited)).too_thin
    assert not compare(Page("a", html=STORY), ads[0]).too_thin


@pytest.mark.parametrize("content", ["picture", "gallery", "player"])
def test_an_index_without_evidence_keeps_pictures_with_one_caption(content, tmp_path):
    index = Index(tmp_path / "index")
    index.add(site(content, "before", "landmarks", naming="number", shared=60), workers=1)
    assert index.clusters().summary.dropped == 0


@pytest.mark.parametrize(("words", "expected"), [(100, 0), (400, 1)])
def test_an_estimate_compares_the_symbols_of_short_texts_only(words, expected):
    pages = [Page(sign, text=f"{W('a', 0, words)} {sign}5 degrees today") for sign in "+-"]
    assert (dropped(pages, estimate=True), dropped(pages)) == (expected, 0)
