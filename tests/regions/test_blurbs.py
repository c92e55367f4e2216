"""Shared text that ends up as main must not make different pages duplicates."""

import pytest

from lshdedup import Page, dedup
from tests.regions.pages import framed, links, post, texts
from tests.texts import W

BLURB = " ".join(f"We write about the harbour and its boats, and this is our year {year}." for year in range(4))
COLUMNS = f'<div class="row"><div class="col-8">@</div><div class="col-4"><h4>About</h4><p>{BLURB}</p></div></div>'
INTRODUCED = f"<main><h1>Photos</h1><p>{BLURB}</p>@</main>"
CONTENTS = {
    "gallery": lambda name: "".join(f'<img src="{name}{number}.jpg">' for number in range(8)),
    "picture": lambda name: f'<img src="{name}.jpg">',
    "video": lambda name: f'<iframe src="{name}"></iframe>',
    "links": lambda name: f"<h1>{name}</h1>{links(name, 100)}",
    "menu": lambda name: f"<nav>{links(name, 200)}</nav>",
}


def statuses(*bodies):
    pages = (Page(str(at), html=f"<nav>Home</nav>{body}<footer>Day {at}</footer>") for at, body in enumerate(bodies))
    return [row.status for row in dedup(pages, workers=1)]


@pytest.mark.parametrize(
    ("frame", "content"),
    [
        *((frame, content) for frame in (COLUMNS, f"<main>{COLUMNS}</main>") for content in list(CONTENTS)[:4]),
        (INTRODUCED, "gallery"),
        (INTRODUCED, "menu"),
    ],
)
def test_different_contents_beside_one_blurb(frame, content):
    assert statuses(*(frame.replace("@", CONTENTS[content](name)) for name in "ab")) == ["unique", "unique"]


def test_a_short_post_with_a_picture_still_matches_its_copy():
    body = f'<header><img src="logo.png"></header><article>{post("a", 60)}<p><img src="a.jpg"></p></article>'
    assert statuses(body, body) == ["canonical", "duplicate"]


@pytest.mark.parametrize(("name", "is_main"), [("ad-slot", False), ("div-gpt-ad-12-0", False), ("ad-text", True)])
def test_an_advert_inside_the_text(name, is_main):
    html = framed(f'<p>{W("a", 0, 40)}</p><div class="{name}">Warm boots</div><p>{W("a", 40, 80)}</p>')
    assert ("Warm boots" in texts(html)["main"]) == is_main
