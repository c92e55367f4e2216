"""Which words go to which region."""

import random

import pytest

from lshdedup import Page, dedup
from tests.regions.pages import LAYOUTS, framed, links, post, split, texts
from tests.texts import W

every_layout = pytest.mark.parametrize("layout", LAYOUTS)


def statuses(*pages):
    rows = dedup([Page(str(number), html=html) for number, html in enumerate(pages)], workers=1)
    return sorted(row.status for row in rows)


@every_layout
def test_each_part_of_a_page_goes_to_its_region(layout):
    found = texts(framed(post("a", 300), layout))
    assert found == {
        "header": W("fh", 0, 40),
        "nav": W("fn", 0, 120),
        "main": W("a", 0, 300),
        "aside": f"{W('fa', 0, 80)} {W('fl', 0, 80)}",
        "footer": W("ff", 0, 80),
    }


@every_layout
def test_one_article_in_two_frames_is_a_duplicate(layout):
    pages = framed(post("a", 300), layout, frame="x"), framed(post("a", 300), layout, frame="y")
    assert statuses(*pages) == ["canonical", "duplicate"]


@every_layout
@pytest.mark.parametrize("words", [5, 12, 25, 60])
def test_short_posts_in_one_frame_are_unique(layout, words):
    assert statuses(*(framed(post(prefix, words), layout, words=800) for prefix in "ab")) == ["unique"] * 2


@every_layout
@pytest.mark.parametrize(
    ("letters", "space"), [("абвгдежзиклмн", " "), ("कखगचजटतदनपमरलस", " "), ("天地人山川日月火水木金土", "")]
)
def test_other_scripts_in_a_frame_of_prose(layout, letters, space):
    def prose(seed, words):
        pick = random.Random(seed)
        return space.join("".join(pick.choices(letters, k=6 if space else 1)) for _ in range(words))

    def page(story, words, frame):
        main = f"<h1>{prose(story, 4)}</h1><p>{prose(story + 'p', words)}</p>"
        parts = {part: f"<p>{prose(frame + part, 110)}</p>" for part in ("header", "aside", "footer")}
        return framed(main, layout, frame, **parts)

    assert statuses(page("a", 300, "x"), page("a", 300, "y")) == ["canonical", "duplicate"]
    assert statuses(page("a", 30, "x"), page("b", 30, "x")) == ["unique"] * 2


@every_layout
def test_galleries_in_one_frame_are_unique(layout):
    galleries = ("".join(f'<img src="/{name}{number}.jpg">' for number in range(6)) for name in "ab")
    assert statuses(*(framed(gallery, layout, words=800) for gallery in galleries)) == ["unique"] * 2


@every_layout
@pytest.mark.parametrize("wrapper", ["<form>{}</form>", '<div class="has-sidebar">{}</div>', '<div id="nav">{}</div>'])
def test_a_wrapper_does_not_make_the_article_a_part_of_the_frame(layout, wrapper):
    assert texts(wrapper.format(framed(post("a", 300), layout)))["main"] == W("a", 0, 300)


@pytest.mark.parametrize("layout", ["landmarks", "article"])
def test_a_header_inside_the_article_is_main(layout):
    article = f"<article><header><h1>{W('a', 0, 4)}</h1></header><p>{W('a', 4, 300)}</p></article>"
    assert texts(framed(article, layout))["main"] == W("a", 0, 300)


@every_layout
@pytest.mark.parametrize(
    "change",
    [
        {"footer": "<p>© 2031</p>"},
        {"footer": f"<p>{W('z', 0, 200)}</p>" + links("y", 60)},
        {"aside": f"<p>{W('z', 0, 30)}</p>"},
        {"nav": links("z", 6)},
        {"nav": links("z", 600)},
    ],
)
def test_a_change_to_the_frame_leaves_main_alone(layout, change):
    assert texts(framed(post("a", 300), layout, **change))["main"] == W("a", 0, 300)


@every_layout
@pytest.mark.parametrize("price", ["<p>{}</p>", '<div class="price">{}</div>', "<table><tr><td>{}</table>"])
def test_a_price_stays_with_the_text_around_it(layout, price):
    assert texts(framed(post("a", 300) + price.format("-19.99"), layout))["main"] == W("a", 0, 300) + " -19.99"


def test_a_tiny_main_is_taken_whole():
    main = '<h1>Kettle</h1><div class="box"><p class="price">$19</p><a href="/buy">Buy</a></div><small>New</small>'
    assert texts(framed(main, words=800))["main"] == "Kettle $19 Buy New"
    assert texts("<p>before</p><main>Hi</main><p>after</p>")["main"] == "Hi"


@pytest.mark.parametrize("layout", ["landmarks", "article", "named divs"])
def test_comments_under_an_article_are_aside(layout):
    comments = "".join(f'<div class="comment"><p>{W("c", at, at + 80)}</p></div>' for at in range(0, 480, 80))
    found = texts(framed(f'{post("a", 300)}<section id="comments">{comments}</section>', layout))
    assert found["main"] == W("a", 0, 300)
    assert found["aside"].startswith(W("c", 0, 480))


@pytest.mark.parametrize("layout", ["landmarks", "named divs"])
def test_a_forums_posts_are_main(layout):
    posts = "".join(f'<div class="post"><p>{W("c", at, at + 80)}</p></div>' for at in range(0, 480, 80))
    assert texts(framed(f'<div class="thread">{posts}</div>', layout))["main"] == W("c", 0, 480)


def test_an_advert_in_the_text_is_aside():
    found = texts(framed(f'<p>{W("a", 0, 50)}</p><div class="ad">Buy now</div><p>{W("a", 50, 100)}</p>'))
    assert found["main"] == W("a", 0, 100)
    assert "Buy now" in found["aside"]


def test_a_nav_leaves_the_header_but_not_the_footer():
    found = texts("<header>a<nav>b</nav></header><main>c</main><footer><nav>d</nav></footer>")
    assert found == {"header": "a", "nav": "b", "main": "c", "aside": "", "footer": "d"}


@pytest.mark.parametrize("html", ["<nav><a>only a menu</a></nav>", "<main></main><footer>only a menu</footer>"])
def test_a_page_that_is_all_frame_gets_a_guess(html):
    assert texts(html)["main"] == "only a menu"
    assert split(html).guess


@pytest.mark.parametrize("seed", range(40))
def test_every_word_lands_in_exactly_one_region(seed):
    pick = random.Random(seed)
    tags = [
        "div",
        "p",
        "main",
        "nav",
        "aside",
        "footer",
        "header",
        "article",
        "section",
        "h1",
        "a",
        "li",
        "table",
        "td",
    ]
    names = ["", "", ' class="sidebar"', ' id="comments"', ' class="post"', ' role="main"']
    html = "".join(
        pick.choice([f"<{pick.choice(tags)}{pick.choice(names)}>", f"</{pick.choice(tags)}>"])
        + f" {W('w', at, at + 9)} "
        for at in range(0, 900, 9)
    )
    found = texts(html)
    assert sorted(" ".join(found.values()).replace("|", "").split()) == sorted(W("w", 0, 900).split())
    assert found["main"]


def test_pages_without_words_are_empty():
    assert statuses("", "", "<p>… !</p>", "<script>let a = 1</script>", "<frameset></frameset>") == ["empty"] * 5


@pytest.mark.parametrize(
    ("html", "scripted"),
    [
        ("<p>a &lt;script&gt;</p>", False),
        ('<head><script src="a.js"></script></head><p>a</p>', True),
        ("<p>a</p><div hidden><script>a()</script></div>", True),
    ],
)
def test_a_layout_says_whether_the_page_has_a_script(html, scripted):
    assert split(html).layout.scripted == scripted
