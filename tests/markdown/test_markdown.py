"""Markdown has the page's structure, and a CommonMark parser reads the page's own text from it."""

import random
import re
from html import escape

import numpy as np
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from lshdedup import LshdedupError, Page, dedup, fingerprint
from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from lshdedup.markdown.joining import joined_markdown
from lshdedup.markdown.pieces import markdown_pieces
from tests.html.soups import table_soup, tag_soup
from tests.regions.pages import framed, post, shown
from tests.texts import W

READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
SIGNS = [*"\\*_`~$|#&<>[]()-+=:!.\"' ", *" " * 6, "a", "é", "山", "—", "1", "1. ", "**", "```", "---", "](", "]: "]
SIGNS += ["&amp;", "&#35;", "<b>", "<!--", "<1@a.b>", "[x]"]


def markdown(html):
    markup = parse_html(f"<main>{html}</main>")
    outline = scan(markup)
    return joined_markdown(markdown_pieces(markup, outline), np.ones(len(outline.blocks), bool))


def read_back(text):
    return LexborHTMLParser(READER.render(text)).body


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h1>A <b>b</b><br>c #</h1><h3><i>d</i></h3>e<br>f", "# A b c \\#\n\n### *d*\n\ne  \nf"),
        ("<ul><li>a<ol><li>b<li><p>c<p>d</ol><li>e</ul>f", "- a\n  1. b\n  2. c\n\n     d\n- e\n\nf"),
        ("<ul><li>a</li><ul><li>b</ul><li>c<ol start=9><li>d<li>e</ol></ul>", "- a\n  - b\n- c\n\n  9. d\n  10. e"),
        ("<blockquote><p>a<ul><li>b<li>c</ul><blockquote>d", "> a\n>\n> - b\n> - c\n>\n> > d"),
        ("<li>a<pre>if b:\n\n\t<b>*c*</b> ```\n</pre>", "- a\n\n  ````\n  if b:\n\n  \t*c* ```\n  ````"),
        ("<pre><span class=line>a</span><span class=line></span><span class='line x'> b</pre>", "```\na\n\n b\n```"),
        ("<pre><span class=line>a\n</span><span class=line>b</span>\n<span class=line>c</pre>", "```\na\nb\nc\n```"),
        ("<pre><div>  a</div><div>b</div></pre><pre>c</pre>", "```\n  a\nb\n```\n\n```\nc\n```"),
        (
            "<table><tr><td><th>a|b<tr><td>c<td><td><code>d|e</code><tr><td colspan=3>f</table>",
            "|  | a\\|b |  |\n| --- | --- | --- |\n| c |  | `d\\|e` |\n| f |  |  |",
        ),
        ("a <b>b <i>c</i> </b>d <b>W</b>ord 山<b>川</b>の", "a **b** ***c*** d Word 山**川**の"),
        ("<code>a_*b</code>, <code>`c`</code>", "`a_*b`, `` `c` ``"),
        ("<del>$49</del><ins>$25</ins> for 10<sup>6</sup>", "~~$49~~ $25 for 10^6"),
        (
            '$1 if <math alttext="a_i<b"></math><math display=block alttext="\\pi"></math>',
            "\\$1 if $a_i< b$\n\n$$\\pi$$",
        ),
        ("-5 * 3 < snake_case [1] & C# ~4 C:\\dir", "-5 * 3 < snake_case [1] & C# ~4 C:\\dir"),
        ("<p>1984. A<p># b<p>$a$ &lt;i&gt;", "1984\\. A\n\n\\# b\n\n\\$a\\$ \\<i>"),
        ("<p>--all<p>a<br>---<p>- b", "--all\n\na  \n\\---\n\n\\- b"),
        ("<ol reversed><li>a<li>b<li>c</ol>", "3. a\n2. b\n1. c"),
        ("<ol><li>a<li value=7>b<li>c</ol><ol><li>d</ol><ol><li>e</ol>", "1. a\n7. b\n8. c\n\n1) d\n\n1. e"),
        ("<ul><li>a</ul><ul><li>b</ul>", "- a\n\n* b"),
        ("", ""),
    ],
)
def test_structure_is_kept(html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ("<pre><code class='hljs language-C++'>a</code></pre>", "c++"),
        ("<pre data-lang=rust>a</pre>", "rust"),
        ("<pre class='brush: sql; gutter: false'>a</pre>", "sql"),
        ("<div class='highlight-python notranslate'><div class=highlight><pre><span></span>a</pre>", "python"),
        ("<figure class='highlight java'><table><tr><td class=gutter><pre>1</pre><td><pre>a</pre></table>", "java"),
        ("<pre class=language-none>a</pre>", ""),
        ("<pre data-lang='x`y'>a</pre>", ""),
        ("<article class=lang-en><pre>a</pre>", ""),
    ],
)
def test_a_fence_names_the_language_that_the_page_gives(html, language):
    assert markdown(html) == f"```{language}\na\n```"


def test_tex_in_the_text_is_a_formula_only_if_the_page_typesets_it():
    html = r"<p>If \( a_{i} \) or $b^*$, see <code>$c$</code>.<p>$$\pi$$<p>\[x\\[1em]\]<p>$5 or $6<pre>$d$</pre>"
    assert markdown(html + "<script src=/mathjax/tex.js></script>").split("\n\n") == [
        "If $a_{i}$ or $b^*$, see `$c$`.",
        r"$$\pi$$",
        r"$$x\\[1em]$$",
        "$5 or $6",
        "```\n$d$\n```",
    ]
    assert read_back(markdown(html)).text().startswith(r"If \( a_{i} \) or $b^*$")


@pytest.mark.parametrize("around", ["<p>{}", "<h2>{}", "<ul><li>{}", "<table><tr><th>{}<th>z</table>"])
def test_text_that_looks_like_markup_stays_text(around):
    for seed in range(250):
        pick = random.Random(seed).choice
        tags = ["<br>", "<b>", "</b>", "<i>", "</i>", "<code>", "</code>"] if seed % 2 else ["<br>"]
        html = around.format("".join(escape(pick(SIGNS)) if pick(range(4)) else pick(tags) for _ in range(12)) + " y")
        body, page = read_back(markdown(html)), LexborHTMLParser(html.replace("<br>", " <br>")).body
        assert "".join(body.text().split()) == "".join(page.text().split()), html
        allowed = {"body", "p", "br", *re.findall(r"\w+", around), "thead", *["strong", "em", "code"] * (seed % 2)}
        assert {node.tag for node in body.traverse()} <= allowed, html


def test_it_holds_the_same_words_as_plain_text():
    for seed in range(60):
        for html in (tag_soup(seed).replace("</main>", ""), table_soup(seed)):
            assert re.findall(r"\w+", read_back(markdown(html)).text()) == re.findall(r"\w+", shown(html)), html


def test_its_size_is_linear_in_the_page():
    wide_table = "<table><tr>" + "<td>a" * 1000 + "<tr><td>b<td>c" * 1000
    for html in ("<blockquote>a" * 2000, "<ol><li>a" * 2000, wide_table, "<b><i><code>`</code></i></b> " * 2000):
        assert len(markdown(html)) < 20 * len(html)


def test_the_template_is_left_out_as_in_plain_text(tmp_path):
    offer = f"<ul><li>{W('offer', 0, 40)}</ul>"
    pages = [Page(name, html=framed(f"{post(name, 150)}<ul><li><b>{name}</b></ul>{offer}")) for name in "abcd"]

    def written(**options):
        dedup([*pages, Page("t", text="# As *is*")], out=tmp_path / "out", main_text=True, overwrite=True, **options)
        return pq.read_table(tmp_path / "out/pages.parquet")["text"].to_pylist()

    plain, marked = written(workers=1), written(markdown=True, workers=1)
    assert [re.findall(r"\w+", text) for text in marked] == [re.findall(r"\w+", text) for text in plain]
    assert marked[0].startswith("# a0 a1 a2 a3\n\na4") and marked[0].endswith("a149\n\n- **a**")
    assert marked[-1] == "# As *is*"
    whole = fingerprint(pages[:1], markdown=True, workers=1)[0].markdown
    assert written(markdown=True, page_only=True, workers=1)[0] == whole == f"{marked[0]}\n\n* {W('offer', 0, 40)}"
    with pytest.raises(LshdedupError, match="add --main-text"):
        dedup(pages, markdown=True)


def test_the_row_field_comes_only_with_the_option(cli, tmp_path):
    (page := tmp_path / "a.html").write_text("<main><h1>Fares</h1></main>")
    assert cli("fingerprint", page, "--markdown", "--json").rows[0]["markdown"] == "# Fares"
    assert "markdown" not in cli("fingerprint", page, "--json").rows[0]
