"""What an auditor comes for: the pairs kept apart, what a drop loses, and what became of any page."""

import random

import pytest
from playwright.sync_api import expect

from lshdedup import Index, Page, dedup
from tests.texts import W
from tests.web.browsing import choices, search, settle, visit
from tests.web.corpus import data_of, page, serving, write_rows

MARKUP = "<img src=x onerror=alert(1)>"


def product(id, headline):
    text = f"<h1>{headline}</h1><img src=/{id}.jpg><p>{W('terms', 0, 200)}<p>{W(id, 0, 12)}."
    return Page(id, html=f"<title>{headline}</title><header>The Shop</header><main>{text}</main>")


PAGES = [
    product("kettle", "Copper kettle"),
    product("toaster", f"Steel toaster {MARKUP.replace('<', '&lt;')}"),
    Page("a", html=page(W("a", 0, 400), "Harbour news")),
    Page("a-edited", html=page(W("a", 0, 380).replace("a50 ", "edited "), "Harbour news")),
    Page("b", html=page(W("b", 0, 400))),
    Page("b-longer", html=page(f"{W('b', 0, 390)} {W('reply', 0, 9)}", footer="Written by Ada")),
    Page("loner", html=page(W("u", 0, 100), "Tide tables")),
]


@pytest.fixture(scope="module", params=["run", "server"])
def shop(request, chromium, tmp_path_factory, config):
    folder = tmp_path_factory.mktemp("shop")
    if request.param == "run":
        dedup(PAGES, config=config, keep="first", report=folder / "r.html", workers=1)
        yield (folder / "r.html").as_uri()
    else:
        Index(folder / "index").add(PAGES, config=config, keep_text=True, workers=1)
        with serving(folder / "index", "--workers", "1", "--keep", "first") as url:
            yield url


def test_a_pair_kept_apart_has_its_rule_its_grounds_and_a_diff(tab, shop):
    visit(tab, f"{shop}#overview")
    tab.get_by_role("region", name="Rules").get_by_role("link", name="headline").click()
    expect(tab.locator("#apart-rule option:checked")).to_have_text("headline (1)")
    expect(choices(tab, "Pairs kept apart").locator(".leaf")).to_have_text(["toaster", "kettle"])
    expect(tab.locator("#apart-detail .grounds .prose")).to_contain_text([f"Steel toaster {MARKUP}", "Copper kettle"])
    expect(tab.locator("#apart-detail .grounds ins").first).to_have_text("Copper kettle")
    expect(tab.locator("#apart-detail .diff").last.locator("ins").last).to_contain_text("kettle11")
    assert tab.locator("img").count() == 0
    tab.fill("#apart-filter", "loner")
    expect(tab.locator("#apart-list")).to_have_text("No pair matches.")


def test_drops_are_sorted_by_what_they_lose(tab, shop):
    visit(tab, f"{shop}#clusters?order=weakest")
    expect(choices(tab, "Clusters").locator(".leaf")).to_have_text(["a", "b"])
    expect(tab.locator(".lacking p")).to_have_text(["main edited"])
    tab.select_option("#cluster-order", "lacking")
    expect(choices(tab, "Clusters")).to_contain_text(["9 words lost", "1 word lost"])
    expect(tab.locator(".lacking p")).to_have_text([f"main {W('reply', 0, 9)}", "footer Written by Ada"])


def test_the_filter_tells_a_kept_page_from_an_unknown_one(tab, shop):
    for filter, answer in (
        ("TIDE", "loner was kept, and has no duplicates at 0.80."),
        ("kettle", "It is kept apart from a lookalike."),
        ("harbour", "aHarbour news1 duplicate"),
        ("nowhere", "No page has that in its id, URL or title."),
    ):
        visit(tab, f"{shop}#clusters?filter={filter}")
        expect(tab.locator("#cluster-list")).to_contain_text(answer)


def test_the_slider_has_examples_of_pages_that_an_index_drops(tab, tmp_path):
    Index(tmp_path / "index").add(Page("old", text=W("a", 0, 204)), keep_text=True)
    dedup(Page("new", text=W("a", 0, 184)), against=tmp_path / "index", report=tmp_path / "r.html")
    visit(tab, (tmp_path / "r.html").as_uri())
    expect(tab.locator("#outcome")).to_contain_text("1 page would go")
    expect(tab.locator("#examples-above button")).to_have_text(["oldnew0.900"])


def test_the_slider_reaches_a_low_threshold(tab, tmp_path):
    dedup([Page("a", text=W("a", 0, 204)), Page("b", text=W("a", 0, 84))], threshold=0.35, report=tmp_path / "r.html")
    visit(tab, (tmp_path / "r.html").as_uri())
    expect(tab.locator("#outcome")).to_contain_text("At 0.35, 1 page would go")
    tab.press("#slider", "Home")
    expect(tab.locator("#outcome")).to_contain_text("At 0.30, 1 page would go")


def test_a_block_that_is_template_on_one_page_only_is_no_difference(config, tmp_path):
    terms, story = W("terms", 0, 40), W("a", 0, 600)
    frame = "<header>The Daily Example</header><main><p>{}<p>{}</main><footer>Printed</footer>"
    pages = [Page(f"site/{word}", html=frame.format(W(word, 0, 600), terms)) for word in "abcd"]
    pages.append(Page("repost", html=f"<main><p>{story.replace('a50 ', 'edited ')}<p>{terms}</main>"))
    dedup(pages, config=config, report=tmp_path / "r.html", workers=1)
    [pair] = data_of(tmp_path / "r.html")["pairs"].values()
    assert [stretch["text"] for side in "ab" for stretch in pair["own"][side] if stretch["kind"] == "template"] == [
        terms
    ]
    assert sorted(piece["text"].strip() for piece in pair["diff"] if piece["kind"] in ("added", "removed")) == [
        "a50",
        "edited",
    ]


def test_empty_and_skipped_files_are_told(tab, tmp_path):
    (crawl := tmp_path / "crawl").mkdir()
    write_rows(crawl / "rows.jsonl", [{"text": "one"}])
    (crawl / "cut.warc").touch()
    (crawl / "logo.png").write_bytes(b"\x89PNG")
    skipped = dedup(crawl, report=tmp_path / "r.html").summary.skipped
    visit(tab, (tmp_path / "r.html").as_uri())
    expect(tab.locator("#totals .notice")).to_have_text(f"Empty, and perhaps cut off: {crawl / 'cut.warc'}.")
    expect(tab.locator(".tiles")).to_contain_text(f"{skipped} more skipped")


def test_one_ranked_list_in_which_every_result_has_a_mark(tab, tmp_path):
    lots, query = random.Random(0), W("q", 0, 60)
    pages = [Page("near", text=f"{query} more"), Page("unrelated", text=W("u", 0, 50))]
    for words in (40, 21, 12, 6, 5):
        start = lots.randrange(60 - words)
        pages.append(Page(f"shares-{words}", text=f"{W(f'x{words}y', 0, 30)} {W('q', start, start + words)}"))
    Index(tmp_path / "index").add(pages, keep_text=True)
    with serving(tmp_path / "index", "--workers", "1") as url:
        visit(tab, url)
        search(tab, query)
        results = choices(tab, "Similar pages")
        listed = results.locator(".leaf").all_inner_texts()
        assert listed[:3] == ["near", "shares-40", "shares-21"] and "unrelated" not in listed
        expect(tab.locator(".group")).to_contain_text(["1 page at least 0.80", "The nearest below 0.80"])
        for id, result in list(zip(listed, results.all(), strict=True))[1:]:
            result.click()
            settle(tab)
            assert [len(text.split()) for text in tab.locator("mark.shared").all_inner_texts()] == [int(id[7:])] * 2
        results.first.click()
        expect(tab.locator("ins")).to_have_text("more")
        search(tab, W("u", 10, 28))
        expect(tab.locator("#search-results")).to_contain_text(
            "The nearest to this text, in main; it is below 0.80unrelated"
        )
        expect(tab.locator("#search-results .notice")).to_have_count(0)
