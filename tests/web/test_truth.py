"""What the screen says of a page is so: why it went, what it is called, and that a search finds it."""

import gzip
import random
import re
from functools import partial
from importlib.resources import files
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from lshdedup import Index, Page, dedup
from lshdedup.cli.output import print_table
from lshdedup.web import report as writing
from tests.sources.dumps import response
from tests.texts import W, jaccard
from tests.web.browsing import choices, search, visit
from tests.web.corpus import data_of, page, serving, write_rows

HARBOUR = "https://news.example/2024/harbour-story"
ARABIC = "https://ar.example/أخبار/الميناء"
ENCODED, LONG = quote(ARABIC, ":/"), f"https://ar.example/?session={'x' * 3000}&end"
CHINESE = "港口今年的货运量增长了3.5个百分点，主要来自新开通的两条远洋航线和内河驳船业务"
NOTES = f"# Notes\n\nRead [the guide](https://docs.example/{W('path', 0, 40).replace(' ', '/')}). {W('n', 0, 40)}"
SHOP = f"<title>Kettle</title><div id=own>{W('k', 0, 40)}</div><main><p>{W('terms', 0, 200)}</main>"
MAINS = {
    **dict.fromkeys([HARBOUR, "http://n.example/h", f"{HARBOUR}?print=1"], W("h", 0, 100)),
    **dict.fromkeys([ENCODED, LONG], W("r", 0, 100)),
}
DOWN, MOVED, RENAMED = "https://down.example/", "https://up.example/old", "https://up.example/renamed"
VISITS = [
    [
        partial(response, url, page(W(word, 0, 30)).encode())
        for url, word in ((DOWN, "d"), (MOVED, "m"), (RENAMED, "e"))
    ],
    [
        partial(response, DOWN, b"", status=503),
        partial(response, MOVED, b"", "Location: /new", status=301),
        partial(response, RENAMED, page(W("e", 0, 30), "Another title").encode()),
    ],
]


@pytest.fixture(scope="module")
def varied(chromium, tmp_path_factory):
    """The addresses of a report and a server of one index."""
    folder = tmp_path_factory.mktemp("varied")
    (folder / "regions.toml").write_text('main = "main"\n[sites."shop.example"]\nmain = "#own"\nfooter = "main"\n')
    rows = [{"id": url, "url": url, "html": page(main)} for url, main in MAINS.items()]
    rows += [{"id": "17", "url": "https://shop.example/kettle", "html": SHOP}]
    for id, words in (("tide-a", 104), ("tide-b", 91)):
        rows += [{"id": id, "url": f"https://sea.example/é/{id}", "html": page(W("t", 0, words), "Tide tables")}]
    dump = write_rows(folder / "dump.jsonl", [*rows, {"id": "broken", "html": 5}])
    index = Index(folder / "index")
    texts = [Page("zh", text=CHINESE), Page("notes", text=NOTES)]
    index.add([dump, *texts], keep_text=True, config=folder / "regions.toml", workers=1)
    for month, answers in enumerate(VISITS, 1):
        (folder / "visit.warc").write_bytes(b"".join(answer(date=f"2025-0{month}-01T00:00:00Z") for answer in answers))
        index.add(folder / "visit.warc", workers=1)
    index.report(folder / "report.html", workers=1)
    with serving(index.path, "--workers", "1") as url:
        yield {"report": (folder / "report.html").as_uri(), "server": url}


@pytest.mark.parametrize("kind", ["report", "server"])
def test_reasons_names_and_errors(tab, varied, kind):
    visit(tab, f"{varied[kind]}#clusters")
    for duplicate, reason in (("n.example", "it has an https address"), ("?print=1", "its id is shorter.")):
        choices(tab, "Duplicates").filter(has_text=duplicate).click()
        expect(tab.locator(".canonical p")).to_contain_text(
            f"This page was kept over the chosen duplicate because {reason}"
        )

    for words in ("الميناء", quote("الميناء").lower(), "x&end"):
        visit(tab, f"{varied[kind]}#clusters?filter={quote(words)}")
        expect(choices(tab, "Clusters").locator(".name")).to_have_text([ARABIC, "A page"])
    expect(choices(tab, "Duplicates")).to_contain_text([LONG])
    first, second = (tab.locator(".canonical").get_by_text(part).bounding_box() for part in ARABIC.split("/")[-2:])
    assert first["x"] < second["x"]

    visit(tab, f"{varied[kind]}#clusters?filter=tide")
    expect(choices(tab, "Clusters")).to_contain_text(["https://sea.example/é/tide-a"])
    expect(tab.locator(".heads > div").last).to_contain_text("tide-bTide tableshttps://sea.example/é/tide-b")
    exact = f"{jaccard(W('t', 0, 104), W('t', 0, 91)):.3f}"
    expect(choices(tab, "Duplicates").locator(".score")).to_have_text(exact)
    expect(tab.locator(".members-head")).not_to_contain_text("by estimate")

    visit(tab, f"{varied[kind]}#overview")
    expect(tab.get_by_role("region", name="Files").locator("td")).to_contain_text(["dump.jsonl", "1"])
    expect(tab.get_by_role("region", name="Unreadable pages")).to_contain_text("dump.jsonl, record 9")

    visit(tab, f"{varied[kind]}#changes")
    expect(tab.get_by_role("region", name="Site verdicts").locator("tbody .tag").first).to_have_text("down")
    expect(tab.get_by_role("row").filter(has_text="answered 503")).to_contain_text(f"{DOWN}A pageunreachable")
    expect(tab.get_by_role("row").filter(has_text="moved to https://up.example/new")).to_contain_text(MOVED)


def test_an_estimate_is_told_from_the_exact_similarity(tab, crawl, config, tmp_path):
    dedup(crawl, config=config, estimate=True, report=tmp_path / "r.html", workers=1)
    visit(tab, f"{(tmp_path / 'r.html').as_uri()}#clusters?filter=shortened")
    listed = choices(tab, "Duplicates").locator(".score").inner_text()
    expect(tab.locator(".members-head")).to_contain_text("by estimate")
    expect(tab.locator(".pair .notice")).to_contain_text(f"Listed at {listed}, an estimate")
    expect(tab.locator(".pair .notice")).to_contain_text("The exact similarity is 0.900")


def test_a_page_tells_of_its_outage_its_move_and_its_edits(tab, varied):
    for url, part, text in (
        (DOWN, ".notice", "Unreachable since 2025-02-01 00:00 UTC, when it answered 503"),
        (MOVED, ".version", "moved to https://up.example/new"),
        (RENAMED, ".version .diff", "title A pageAnother title"),
    ):
        visit(tab, f"{varied['server']}#page?id={url}")
        expect(tab.locator(f"#page-body {part}").first).to_contain_text(text)


def test_the_server_decides_what_an_input_is(tab, varied):
    def choose(name, content):
        tab.set_input_files("#query-file", {"name": name, "mimeType": "application/octet-stream", "buffer": content})

    found = choices(tab, "Similar pages")
    visit(tab, varied["server"])
    search(tab, CHINESE)
    expect(found).to_contain_text(["zh"])
    search(tab, "sea.example/%C3%A9/tide-a#top")
    expect(found).to_contain_text(["tide-bTide tableshttps://sea.example/é/tide-b"])
    search(tab, ARABIC)
    expect(found).to_contain_text([LONG])

    tab.select_option("#query-kind", "text")
    visit(tab, f"{varied['server']}#page?id=tide-a")
    tab.get_by_role("link", name="Similar pages").click()
    expect(found).to_contain_text(["tide-b"])
    tab.select_option("#query-kind", "text")
    choose("kettle", SHOP.encode())
    expect(tab.locator("#search-results")).to_contain_text("give its URL")
    tab.fill("#query-url", "shop.example/kettle")
    tab.press("#query-url", "Enter")
    expect(found).to_contain_text(["17Kettle"])
    expect(tab.locator("#search-results .main .score")).to_have_text("1.000")

    choose("notes.markdown", NOTES.encode())
    expect(found).to_have_text(["notes1.000"])
    for name, content, cause in (
        ("page.html", gzip.compress(SHOP.encode()), "compressed with gzip"),
        ("paper.pdf", b"%PDF-1.7", "not HTML, Markdown or plain text"),
        ("page.html.gz", gzip.compress(SHOP.encode()), "page.html.gz cannot be read: the file is compressed"),
        ("crawl.warc.gz", b"", "an archive"),
    ):
        choose(name, content)
        expect(tab.get_by_role("alert")).to_contain_text(cause)


def test_a_report_finds_every_duplicate_or_says_that_it_cannot(tab, tmp_path, monkeypatch):
    pages = [Page(f"copy/{number:03}", text=W("c", 0, 20)) for number in range(700)]
    dedup(pages, report=tmp_path / "r.html", workers=1)
    visit(tab, f"{(tmp_path / 'r.html').as_uri()}#clusters?filter=copy/650")
    expect(choices(tab, "Duplicates").first).to_have_text("copy/6501.000")
    expect(tab.locator("#cluster-list .notice")).to_have_count(0)

    monkeypatch.setattr(writing, "DATA_BYTES", 5_000)
    dedup(pages, report=tmp_path / "r.html", workers=1)
    tab.reload()
    listed = len(data_of(tmp_path / "r.html")["clusters"][0]["members"])
    expect(tab.locator("#cluster-list")).to_contain_text(f"incomplete: it lists {listed} of 699 duplicates")


def test_a_run_shows_the_text_that_it_compared(tab, config, tmp_path):
    def post(id, own):
        return Page(
            id, html=f"<header>The Daily Example</header><main><p>{own}<p>{terms}</main><footer>Printed</footer>"
        )

    terms = W("terms", 0, 40)
    pages = [post(f"site/{word}", W(word, 0, 600)) for word in "abcd"]
    pages.append(Page("repost", html=f"<main><p>{W('a', 0, 600).replace('a50 ', 'edited ')}</main>"))
    dedup(pages, config=config, report=tmp_path / "r.html", workers=1)
    visit(tab, f"{(tmp_path / 'r.html').as_uri()}#clusters")
    own = f"{jaccard(W('a', 0, 600), W('a', 0, 600).replace('a50 ', 'edited ')):.3f}"
    expect(choices(tab, "Duplicates")).to_contain_text([f"own text {own}"])
    expect(tab.locator(".pair .notice")).to_have_text(
        f"Listed at {own}, measured on the pages' own text, without their site's template."
    )
    expect(tab.locator(".template")).to_have_text([re.compile("^terms0 .* terms39$")])
    assert sorted(tab.locator("del, ins").all_inner_texts()) == ["a50", "edited"]
    for _ in "ab":
        tab.get_by_role("button", name="Show the rest").first.click()
    assert W("a", 0, 600) in tab.inner_text(".own")


def test_a_pair_that_the_other_page_corrects_is_on_one_side_of_the_line(tab, config, tmp_path):
    text, rest = W("a", 0, 150), W("a", 150, 200)
    pages = [
        Page("whole", html=f"<main><p>{text}<p>{rest}</main>"),
        Page("split", html=f"<main><p>{text}</main><footer><p>{rest}</footer>"),
    ]
    dedup(pages, config=config, report=tmp_path / "r.html", workers=1)
    visit(tab, f"{(tmp_path / 'r.html').as_uri()}#overview")
    expect(tab.locator("#examples-below")).to_have_text("No more pages would go at a lower threshold.")
    choices(tab, "Example pairs").click()
    alone = f"{jaccard(text, W('a', 0, 200)):.3f}"
    expect(tab.locator("dialog .notice")).to_contain_text(f"As they stand the texts are {alone} alike")
    expect(tab.locator(".containment")).to_contain_text(f"Preferred {146 / 196:.1%}, Duplicate 100.0%")


def test_an_excluded_page_is_counted_listed_and_found(tab, tmp_path):
    pages = [Page("leak", text=W("q", 0, 40)), *(Page(id, text=W("c", 0, 40)) for id in ("copy-a", "copy-b"))]
    dedup(pages, exclude=[Page("question-7", text=W("q", 10, 30))], report=tmp_path / "r.html", workers=1)
    visit(tab, f"{(tmp_path / 'r.html').as_uri()}#overview")
    expect(tab.locator("#headline")).to_have_text("1 of 3 pages is a duplicate; 1 is excluded")
    expect(tab.locator(".tiles .figure")).to_have_text(["3", "1", "1", "1", f"{2 * len(pages[0].text)} bytes"])
    expect(tab.locator("#outcome")).to_contain_text("1 page would go33.3% of all pages, besides the excluded")
    expect(tab.get_by_role("region", name="Excluded pages").locator("td")).to_have_text(
        ["leak", "question-7", W("q", 10, 30)]
    )
    visit(tab, f"{(tmp_path / 'r.html').as_uri()}#clusters?filter=leak")
    expect(tab.locator("#cluster-list")).to_have_text("leak was excluded for a passage of question-7.")


def test_similarities_print_as_in_the_terminal(tab, capsys):
    values = [*(step / 128 for step in range(129)), 0.9996, 0.8005, *(random.Random(n).random() for n in range(50))]
    print_table(["similarity"], [[value] for value in values])
    script = (files("lshdedup.web") / "scripts/elements.js").read_text()
    tab.set_content('<script type="application/json" id="data">{}</script>')
    shown = tab.evaluate(f"(values) => {{ {script}; return values.map(similarity) }}", values)
    assert shown == capsys.readouterr().out.split()[1:]
