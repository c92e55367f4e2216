"""What an index compares besides the text, and the keys `watch` and `ignore_text`."""

import json
import random

import numpy as np
import pytest

from lshdedup import Index, Limits, Page, fingerprint
from lshdedup.html.addresses import document_name, picture_name
from lshdedup.html.parsing import parse_html
from lshdedup.regions.details import read_details
from lshdedup.regions.patterns import compiled, without_matches
from lshdedup.regions.rules import Rules
from tests.regions.pages import LAYOUTS, framed, post, shown, split
from training.splitting import split_markup

URL = "https://shop.example/2026/kettle.html"


def details(html, **config):
    rules = Rules.from_json(json.dumps(config))
    markup, ignored = parse_html(html, None, URL, rules.selectors("")), rules.patterns("")
    found = split_markup(markup, ignored=ignored)
    return read_details(markup, found.outline, found.main_targets, URL, ignored).replace("\t", " ").splitlines()


@pytest.mark.parametrize(
    ("link", "name"),
    [
        ("/files/plans.pdf", "plans.pdf"),
        ("https://cdn.example/static/plans.pdf?signature=1#page=2", "plans.pdf"),
        ("/uploads/2026/03/Our%20menu.PDF", "2026/03/Our menu.PDF"),
        ("plans.pdf", "2026/plans.pdf"),
        ("/get.php?file=tool-1.2.tar.gz&t=5", "tool-1.2.tar.gz"),
        *((page, "") for page in ("/about.html", "/v1.2", "https://a.zip/", "/a#b.pdf", "mailto:a@b.zip", "//[.pdf")),
    ],
)
def test_a_document_is_known_by_its_name(link, name):
    assert document_name(link, URL) == name


def test_a_picture_keeps_its_name_when_its_address_is_rewritten():
    sources = ["pier-2.png", "../a/pier-2.3f9a1c2b.webp?v=2", "//cdn.example/pier-2-640x480.jpg.webp", "pier-2@2x.png"]
    assert {picture_name(source) for source in [*sources, "/_next/image?url=%2Fpier-2.png&w=64"]} == {"pier-2"}
    assert picture_name("data:image/gif;a.gif") == picture_name("/pixel?id=7") == ""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_links_and_pictures_of_main_count(layout):
    own = '<figure><img src=pier.png alt="The\npier"></figure><p>See <a href=/a.pdf>the plans</a>, <a href=/b>too</a>.'
    frame = "<a href=/terms.pdf>Terms</a><img src=logo.png alt=Logo>"
    page = framed(post("a", 300) + own + post("b", 100), layout, header=frame, footer=frame)
    assert details(page) == ["alt The pier", "image pier", "link a.pdf"]


@pytest.mark.parametrize(
    "offer",
    [
        '<span itemprop="price">19.90</span><link itemprop=availability href="https://schema.org/InStock">',
        '<b content="19.90" itemprop="price">€19<sup>90</sup></b><meta itemprop=availability content=InStock>',
        '<i property="schema:price">19.90</i><link property="availability" href="http://schema.org/InStock">',
        '<meta property="product:price:amount" content="19.90"><meta property="og:availability" content="InStock">',
        '<meta property="product:sale_price:amount" content="19.90"><meta property=og:availability content=InStock>',
        '<meta itemprop="minPrice" content="19.90"><meta itemprop=availability content=InStock>',
        '<script type="application/ld+json;charset=utf-8">{"minPrice": 19.90, "availability": "InStock"}</script>',
        '<script type="application/ld+json; charset=utf-8">{"maxPrice": "19.90", "availability": "InStock"}</script>',
        r'<script type="application/ld+json">[{"offers": {"price": 19.90, "priceValidUntil": "2026-01-01",'
        r'"availability": "https:\/\/schema.org\/InStock",}}]</script>',
    ],
)
def test_an_offer_counts_wherever_it_lies(offer):
    page = framed(post("a", 100), aside=f"<div class=buy>{offer}<p itemprop=priceValidUntil>today</div>")
    assert details(page) == ["price 19.90", "availability InStock"]
    assert details(page, ignore=".buy") == []


def test_a_watched_part_gives_its_text_and_addresses_once_and_stays_in_its_region():
    box = "<div class=box>3 left <p class=box><a href=buy?a&b>Buy</a> <i>now</i> 09:00<img src=/tag.png></div>"
    page = framed(post("a", 100), footer=box)
    assert details(page, watch=".box", ignore="i", ignore_text=r"\d\d:\d\d") == [
        "watch 3 left Buy",
        "link https://shop.example/2026/buy?a&b",
        "image https://shop.example/tag.png",
    ]
    assert split(page, watch=[".box", "a"], nav=".box").texts == split(page, nav=".box").texts


@pytest.mark.parametrize(
    ("html", "left"),
    [
        ("<p>Seen <b>1,204</b> times. Café", "Café"),
        ("<p>é Seen 3 times. ü", "é ü"),
        ("<p>a<p>Seen 3 times.<p>b<br>Seen 4 times.<br>c Seen 5 times.<br>Seen 6 times.", "a\nb\nc"),
        ("<pre>  a\nSeen 3 times.\n\n  b</pre>", "  a\n\n  b"),
        ("<p>Seen<p>3 times.", "Seen\n3 times."),
        ("<p>Seen 3 times.", ""),
    ],
)
def test_patterns_are_tried_on_each_line_as_it_is_shown(html, left):
    assert shown(html, ignore_text=[r"Seen\s[\d,]+ times\.", "x*"]) == left


def test_the_order_of_patterns_does_not_matter():
    assert without_matches("a b c d", compiled(("a b", "b c"))) == without_matches("a b c d", compiled(("b c", "a b")))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_page_is_read_as_if_the_matches_had_never_stood_in_it(layout):
    pick, page = random.Random(layout).choice, framed(post("a", 120) + "<p>é <a href=a.pdf>b</a>", layout)
    noise = ["", "«1, 2!» ", "«山 ago» ", "«3»</p><p>"]
    noisy = "<p>".join(pick(noise) * bool(at) + part for at, part in enumerate(page.split("<p>")))
    ours, clean = split(noisy, ignore_text="«.*?»"), split(page)
    assert ours.texts == clean.texts
    assert np.array_equal(*(each.outline.blocks[[*each.outline.blocks.dtype.names[1:]]] for each in (ours, clean)))
    assert np.array_equal(ours.layout.targets, clean.layout.targets)


def test_an_index_speaks_up_and_keeps_quiet(tmp_path):
    (tmp_path / "rules.toml").write_text("watch = '.stock'\nignore_text = '\\d+ views'")
    main = post("a", 100) + "<p><a href=/files/a.pdf>Plans</a> <img src=/b.png alt=Pier> <b>Open</b> 5 views"
    page = "<title>5 views</title>" + framed(main, aside="<p class=stock>Three left<p itemprop=price>$19<p>News")
    edits = {
        ("5 views", "61 views"): "cosmetic",
        ("=/", "=../new/"): "cosmetic",
        ("News", "Olds"): "template",
        **dict.fromkeys([("a.pdf", "c.pdf"), ("b.png", "c.png"), ("Pier", "Quay"), ("b>", "s>")], "content"),
        **dict.fromkeys([("Three", "Two"), ("$19", "$21")], "content"),
    }
    index = Index(tmp_path / "index")
    first = [*(Page(old, html=page) for old, _ in edits), Page("text", text="Hello\n5 views\n")]
    index.add(first, config=tmp_path / "rules.toml", workers=1)
    second = [*(Page(old, html=page.replace(old, new)) for old, new in edits), Page("text", text="Hello\n6 views\n")]
    assert [row.change for row in index.add(second, workers=1)] == [*edits.values(), "cosmetic"]


def test_a_slow_pattern_falls_under_the_time_limit(tmp_path):
    (tmp_path / "rules.toml").write_text("ignore_text = '(a+)+b'")
    pages = [Page("html", html="a" * 60), Page("text", text="a" * 60), Page("fine", text="ab c")]
    rows = list(fingerprint(pages, config=tmp_path / "rules.toml", limits=Limits(page_seconds=0.3), workers=1))
    assert ["ignore_text" in (row.error or "") for row in rows] == [True, True, False]
    assert rows[2].regions["main"].words == 1
