"""What counts as a page's visible text and its metadata."""

import pytest

from lshdedup.regions.rules import Rules
from tests.regions.pages import LAYOUTS, framed, post, split, texts
from tests.texts import W
from training.splitting import split_html


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<li>one</li><li>two</li><b>H</b>ello", "one\0two\0Hello"),
        ("a<br>b <br> <br>c<img src=x>d<hr>e", "a\0b\0c d\0e"),
        ("  a \r\n\t b&nbsp;&nbsp;c\u2003d ", "a b c d"),
        ("&lt;p&gt; &amp;lt; &eacute;&#x4e2d; \U0001f600 &bogus;", "<p> &lt; é中 \U0001f600 &bogus;"),
        ("<pre>a\r\n  <b>b</b><br>c</pre>", "a\n  b\nc"),
        ("<xmp><b>&amp;</b></xmp>", "<b>&amp;</b>"),
        ("a<script>if (1 < 2) '<p>'</script><style>p {}</style><!-- <p>no -->b", "ab"),
        ("a <script><!-- write('<SCRIPT src=x></script>') //--></script>b", "a b"),
        ("a <script><!-- no</script>b <script>no --></script>c", "a b c"),
        ("a<template><p>no</template><iframe><p>no</iframe><video>no</video>b", "a\0b"),
        ("a<svg><title>no</title><style>no</style><text>b</text></svg>", "a\0b"),
        ('a <span hidden>no</span><div style="DISPLAY: none">no</div><noscript>no</noscript>b', "a b"),
        ("a<dialog>no</dialog><dialog open>b</dialog>", "a\0b"),
        ("<p title='\"><p>no' a\"b=c =d>a</p>", "a"),
    ],
)
def test_visible_text(html, text):
    assert split(f"<main>{html}</main>").texts[2].decode() == text


@pytest.mark.parametrize("wrapper", ["<body><noscript>{}</noscript>", "<div hidden>{}</div>"])
def test_a_page_that_hides_its_whole_content_is_still_read(wrapper):
    assert texts(wrapper.format(post("a", 300)))["main"] == W("a", 0, 300)


def test_encodings_give_one_text():
    page = "<main><p>Café “crème”\n€5</p></main>"
    forms = [
        (page.encode(), None),
        (page.encode("utf-8-sig"), "text/html; charset=latin-1"),
        (page.encode("utf-16"), None),
        (b"<meta charset=windows-1252>" + page.encode("cp1252"), None),
        (page.encode("cp1252"), "text/html; charset=windows-1252"),
        (page.encode("ascii", "xmlcharrefreplace"), None),
        (page.replace("\n", "\r\n").encode(), None),
        ("\ufeff" + page, None),
    ]
    found = {split_html(content, content_type, None, "", Rules()).texts for content, content_type in forms}
    assert found == {(b"", b"", "Café “crème” €5".encode(), b"", b"")}


def test_bytes_that_are_not_utf8_are_replaced():
    found = split_html(b"<meta charset=utf-8><main>a\xffb \xe4\xb8</main>", None, None, "", Rules())
    assert found.texts[2].decode() == "a\ufffdb \ufffd"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tokens_scripts_paths_and_indentation_change_no_text(layout):
    def page(value):
        extras = f'<input type=hidden value="{value}"><script>{value}</script><img src="/{value}.png">'
        return framed(post("a", 200) + extras, layout)

    assert split(page("one")).texts == split(page("two").replace("><", ">\n   <")).texts


def test_metadata():
    found = split(
        '<title> Fish &amp;\n chips </title><META content="a &quot;b&quot;" NAME=Description>'
        "<meta name=robots content=noindex><meta name=robots content=nofollow><meta name=author content=no>"
        '<link rel=stylesheet href=no><link href="/a?b&c" rel=canonical><svg><title>no</title></svg>'
    )
    assert (found.title, found.description) == ("Fish & chips", 'a "b"')
    assert (found.robots, found.canonical_url) == ("noindex, nofollow", "/a?b&c")
    assert split("<svg><title>no</title></svg>").title == ""
