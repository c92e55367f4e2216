"""A page is read as a browser shows it."""

import pytest

from lshdedup.regions.rules import Rules
from tests.regions.pages import post, shown, texts
from tests.texts import W
from training.splitting import split_html

XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a"/></head><body>{}</body></html>'


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("a <noscript><iframe src=x /></noscript>b", "a b"),
        ("<ruby>図<rp>(</rp><rt>と</rt><rp>)</rp>書<rt>しょ</ruby>館", "図書館"),
        ('<input type=submit value="Sold &quot;out&quot;"><input value=3>', 'Sold "out"\n3'),
        ("a<input type=hidden value=x><input value=x type=PASSWORD><input type=radio value=x><input>b", "ab"),
        ("<select><option>a<optgroup><option selected>b</optgroup><option>c</select>", "b"),
        ("<select><option>a<option>b</select><select multiple><option>c<option>d</select>", "a\nc\nd"),
        ("<x-a><template shadowrootmode=open><p>a</p></template>unslotted</x-a>", "a"),
        (
            "<div><template shadowrootmode=closed><slot name=top>no</slot> b <slot></slot> <slot name=z>d</slot>"
            "</template>c<i slot=top>a</i></div>",
            "a b c d",
        ),
        ("<div><template shadowrootmode=open>a<p><template shadowrootmode=open>b</template></template></div>", "a\nb"),
        ("a<template shadowrootmode=other>no</template>", "a"),
        ("<ul><template shadowrootmode=open>no</template><li>a</ul>", "a"),
        ("<p style='--x-display: none'>a<p style='color: red;display:none'>no", "a"),
        ("<h3>Cost?</h3><div hidden>Nine.</div><div role=tabpanel hidden>Ten.</div>", "Cost?\nNine.\nTen."),
        ("<button aria-expanded=false>Cost?</button> <div style='display: none'>Nine.</div>", "Cost?\nNine."),
        ("<button aria-expanded=false aria-haspopup=true>Share</button><div hidden>no</div>", "Share"),
    ],
)
def test_what_is_shown(html, text):
    assert shown(html) == text


def test_streamed_parts_replace_their_placeholders():
    found = texts(
        '<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main><footer>end</footer>'
        '<div hidden id="S:0"><p>one</p><template id="P:1"></template></div><div hidden id="S:1"><p>two</p></div>'
        '<script>$RS("S:1","P:1");$RC("B:0","S:0")</script>'
    )
    assert (found["main"], found["footer"]) == ("one two", "end")


def test_a_part_that_never_came_leaves_its_fallback():
    assert shown('<!--$?--><template id="B:0"></template>Loading<!--/$-->') == "Loading"


def test_noscript_counts_only_where_it_holds_the_content():
    notice = f"<noscript>Turn on JavaScript. {W('n', 0, 150)}</noscript>"
    assert "n1" not in " ".join(texts(f"{notice}<main>{post('a', 300)}</main>").values())
    assert texts(f"<div id=app>Loading</div><noscript><main>{post('a', 30)}</main></noscript>")["main"] == W("a", 0, 30)


@pytest.mark.parametrize(
    ("start", "content_type"), [("", None), ('<?xml version="1.0"?>', None), ("", "application/xhtml+xml")]
)
def test_xhtml_is_xml(start, content_type):
    page = start + XHTML.format("<main><p>a&nbsp;<textarea/><![CDATA[<b> & c]]><br/>d</p></main>")
    assert split_html(page.encode(), content_type, None, "", Rules()).texts[2] == b"a\0<b> & c\0d"


def test_html_that_only_names_the_namespace_stays_html():
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><main>a<script src="b"/>no</script><p>c</main>'
    assert texts(page)["main"] == "a c"


@pytest.mark.parametrize("end", ["<meta", "<META", "<meta ", "<meta/", "<meta charset", "<meta charset=", "<met", "<"])
def test_a_page_may_be_cut_off_in_a_tag(end):
    assert split_html(f"<main>a</main>{end}".encode(), None, None, "", Rules()).texts[2] == b"a"
