"""What `--main-text` writes of a shop's pages, whose facts are shared or lie outside main."""

from itertools import product

import pyarrow.parquet as pq
import pytest

from lshdedup import Page, dedup
from tests.regions.pages import framed, post
from tests.texts import W

NOTICE = W("notice", 0, 40)
ROWS = [f"{W(f'label{row}x', 0, 2)} | {W(f'value{row}x', 0, 3)}" for row in range(6)]
STEPS = [W(f"step{step}x", 0, 6) for step in range(4)]


def table(rows):
    return "<table>" + "".join(f"<tr><td>{row.replace(' | ', '<td>')}" for row in rows) + "</table>"


def shop(content):
    """Six pages in one frame. `content` gives the markup of each from its own prefix."""
    return [Page(f"p{page}", html=content(f"p{page}x")) for page in range(6)]


def article(own, more):
    return framed(f"{post(own, 120)}{more}<p>{NOTICE}</p>")


@pytest.fixture
def written(tmp_path):
    def run(pages, config="", **options):
        (tmp_path / "rules.toml").write_text(config)
        dedup(pages, out=tmp_path / "out", main_text=True, config=tmp_path / "rules.toml", workers=1, **options)
        return {row["id"]: row["text"] for row in pq.read_table(tmp_path / "out/pages.parquet").to_pylist()}

    return run


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        (table(["Weight | {} g", *ROWS]), ["Weight | p0x g", *ROWS]),
        (table(ROWS), ROWS),
        ("<ul><li>Take {}<li>" + "<li>".join(STEPS) + "</ul>", ["Take p0x", *STEPS]),
        ("<pre><div>run {}</div><div>" + "</div><div>".join(STEPS) + "</div></pre>", ["run p0x", *STEPS]),
        ("<p class=price>$19.99</p>", ["$19.99"]),
        ("<ul><li>" + "<li>".join(STEPS) + "</ul>", []),
    ],
    ids=["a table", "a shared table", "a list", "a listing", "a shared price", "a shared list"],
)
def test_facts_are_written_whole_and_the_template_is_not(written, markup, lines):
    text = written(shop(lambda own: article(own, markup.format(own))))["p0"]
    assert text.splitlines()[4:] == lines


def test_what_a_selector_chose_is_written_and_nothing_else(written):
    pages = shop(lambda own: framed(f"<div>{post(own, 50)}<p>{NOTICE}</p></div>Made by {own}"))
    assert written(pages, 'main = "main > div"')["p0"].split() == f"{W('p0x', 0, 50)} {NOTICE}".split()


def product_page(own, under=""):
    head = f"<div class=page-banner><h1>Kettle {own}</h1><p>Model {own}</p><p>Free delivery</p>{under}</div>"
    return f"<title>Kettle {own} | Shop</title>" + framed(f"<p>{W(own, 0, 150)}</p>", header="Shop").replace(
        "<main>", f"{head}<main>"
    )


def test_the_headline_and_the_slots_under_it_are_written_from_outside_main(written):
    assert written(shop(product_page))["p0"].splitlines() == ["Kettle p0x", "Model p0x", W("p0x", 0, 150)]


def test_the_prices_of_other_products_are_no_slots(written):
    def teasers(own):
        return "".join(f"<p>${own[1]}{at}.50</p><p><a href=/{at}>Other kettle {own} {at}</a></p>" for at in range(3))

    text = written(shop(lambda own: product_page(own, teasers(own))))["p0"]
    assert text.splitlines() == ["Kettle p0x", "Model p0x", W("p0x", 0, 150)]


ODD_PAGES = [
    Page("redirect", html='<meta http-equiv="refresh" content="0; url=/new">'),
    Page("empty main", html=framed("")),
    Page("picture", html='<img src="a.jpg">'),
    Page("only a title", html="<title>Soon</title>"),
    Page("plain", text=W("plain", 0, 30)),
]
OPTIONS = ("markdown", "page_only", "words_only", "selector", "indexed")


@pytest.mark.parametrize(OPTIONS, list(product([False, True], repeat=len(OPTIONS))))
def test_the_text_options_in_every_combination(written, tmp_path, markdown, page_only, words_only, selector, indexed):
    pages = [*shop(lambda own: article(own, table(ROWS))), Page("alone", html=product_page("own")), *ODD_PAGES]
    options = {"markdown": markdown, "page_only": page_only, "words_only": words_only}
    texts = written(pages, 'main = "main"' * selector, index=tmp_path / "index" if indexed else None, **options)
    assert texts["p0"].startswith("# " * markdown + W("p0x", 0, 4))
    assert all(row in texts["p0"] for row in ROWS)
    assert (NOTICE in texts["p0"]) == (page_only or selector)
    assert ("Kettle own" in texts["alone"]) == (not selector)
    assert (texts["redirect"], texts["plain"].strip()) == ("", W("plain", 0, 30))
