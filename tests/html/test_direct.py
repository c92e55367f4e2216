"""What is written in one pass is what lexbor writes from its tree."""

import random
import re
from html.entities import html5
from pathlib import Path

import pytest
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from lshdedup.html.one_pass import write_directly
from tests.regions.pages import LAYOUTS, framed, post

SAMPLE = Path(__file__).parents[2] / "data" / "sample"
TAGS = """a address applet area article aside b base basefont bgsound big blockquote body br button caption center code
col colgroup dd desc details dialog dir div dl dt em embed fieldset figcaption figure font footer foreignobject form
frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe image img input keygen li link listing main marquee
math menu meta nav nobr noembed noframes noscript object ol optgroup option p param plaintext pre rb rp rt rtc ruby s
script search section select selectedcontent small source span strike strong style sub summary sup table tbody td
template textarea tfoot th thead title tr track tt u ul var wbr xmp"""
NAMES = [*TAGS.split(), "svg", "path", "label", "x-y", "datalist", "a:b", "é", "an-element-with-a-very-long-name" * 3]
THEMES = [
    "table tr td th tbody thead caption colgroup col p div a b script form object",
    "p div li ul ol dd dt dl h1 h2 button span address section dialog pre hr table td",
    "a b i nobr font span p div td table object li",
    "html head body title meta noscript script style p link textarea",
    "select option optgroup datalist form p table td input ruby rt rp",
    "svg path a title desc style image foreignObject p span label",
    "form p div li table td span",
]
STARTS = ["", "<!DOCTYPE html>", "<!doctype HTML >\n", '<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.0 Frameset//EN">']
STARTS += ['<?xml version="1.0"?>\n<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "x">', "<!--a--> "]
ATTRIBUTES = [" a", " B=c", " a='\"<'", ' c = "&amp;&copy=>é\xa0"', "/", " d=e/", ' e=""f', " g=", " h=&lt"]
TEXTS = ["a", " ", "\n", "\r\n", "b & c > d", "&nbsp;\xa0«", "<!--c-->", "<!x>", "&#32;", "1 < 2", "long text " * 9]
SCRAPS = [*"<<>>/=\"'&&;# \n\r\f\0-!?aB1x«\xa0𝄞", "<!--", "-->", "--!>", "<![CDATA[", "]]>", "&#", "&#x", "&not", "in"]
SCRAPS += ["<p", "<p a", "</p", "<script>", "</script>", "<script", "<pre>", "<textarea>", "</textarea>", "<title>"]
SCRAPS += ["</title>", "<svg>", "<style>", "</style>", "<!doctype html>", "<?xml ", "amp", "10", "NewLine;", "y" * 61]


def by_lexbor(html):
    """Without the comments after the body."""
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    markup = tree.html.encode()
    for node in (tree.root, tree.body):
        while node := node.next:
            markup = b"".join(markup.rsplit(node.html.encode(), 1))
    return markup


def in_lower_case(markup):
    return markup.replace(b"foreignObject", b"foreignobject")


def is_written(html):
    """Whether the page needs no tree. If so, it must come out as from lexbor."""
    written = write_directly(html.encode())
    if written:
        assert in_lower_case(written[0]) == in_lower_case(by_lexbor(html)), html
    return bool(written)


def tag_soup(pick):
    """Tags that are mostly closed in turn, so that the few that are not are met deep in the page."""
    names = pick.choice(THEMES).split() + pick.sample(NAMES, 2)
    pieces, opened = [pick.choice(STARTS)], []
    for _ in range(pick.randrange(24)):
        chance = pick.random()
        if chance < 0.5:
            opened.append(pick.choice(names))
            name = opened[-1].upper() if chance < 0.03 else opened[-1]
            pieces.append(f"<{name}{''.join(pick.choices(ATTRIBUTES, k=pick.choice([0, 0, 0, 1, 3])))}>")
        elif chance < 0.8:
            pieces.append(f"</{opened.pop() if opened and chance < 0.68 else pick.choice(opened or names)}>")
        else:
            pieces.append(pick.choice(TEXTS) if chance < 0.96 else f"</{pick.choice(names)}>")
    return "".join(pieces)


def scraps(pick):
    return "".join(pick.choices(SCRAPS, k=pick.randrange(14)))


@pytest.mark.parametrize("make", [tag_soup, scraps])
def test_random_pages(make):
    pick = random.Random(0)
    assert sum(is_written(make(pick)) for _ in range(15_000)) > 3_000


def test_each_pair_of_tags():
    pairs = [(outer, inner) for outer in NAMES for inner in NAMES]
    assert sum(is_written(f"<body><{a}><{b}>x</{a}>y<{a}>z") for a, b in pairs) > len(pairs) / 4


def test_each_entity():
    entities = [f"&{name}{after}" for name in html5 for after in ("", "x", "=", ";")]
    entities += [f"&#{point};&#x{point:x} &#X{point:X};" for point in (*range(1, 128), 160, 2047, 2048, 65535, 1114111)]
    text = " ".join(entities)
    assert is_written(f'<title>{text}</title><p title="{text}">{text}')


def test_ordinary_pages_need_no_tree():
    pages = [path.read_text() for path in SAMPLE.rglob("*.html")] + [framed(post("a", 99), each) for each in LAYOUTS]
    assert all(map(is_written, pages))


@pytest.mark.parametrize("piece", ["<table><td>", "<col><td>", "</p>", "<!>", "&", '<a b=\'""""""""""\'>', "<p a b c>"])
def test_the_pieces_that_grow_most_fit(piece):
    assert is_written("<table><td>" + piece * 60)


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * 300,
        f"<p {' '.join(f'a{n}' for n in range(99))}>",
        "<noscript></noscript>" * 3000,
        "<p>" + "&" * 9000,
    ],
    ids=["depth", "attributes", "noscripts", "growth"],
)
def test_a_page_past_the_writers_bounds_is_left_to_lexbor(html):
    assert write_directly(html.encode()) is None


def test_the_content_of_each_noscript_is_given():
    html = "<noscript><img src=a></noscript><p>b<NOSCRIPT id=c>d\r\n</NOSCRIPT>"
    assert write_directly(html.encode())[1] == re.findall(rb"(?s)<noscript.*?>(.*?)</nos", by_lexbor(html))


@pytest.mark.parametrize("html", ["<p/>a", "<a/>", "<x:p>a", "<![CDATA[a]]>", "<title><![CDATA[a]]></title>"])
def test_syntax_that_xml_reads_otherwise_is_noticed(html):
    assert write_directly(html.encode()) and not write_directly(html.encode(), may_be_xml=True)
