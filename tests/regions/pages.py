"""Small pages in several layouts, and ways to read what they were split into."""

import json

from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS
from tests.texts import W
from training.splitting import split_html

LAYOUTS = {
    "landmarks": "<header>{header}</header><nav>{nav}</nav><main>{main}</main><aside>{aside}</aside>"
    "<footer>{footer}</footer>",
    "article": "<header>{header}</header><nav>{nav}</nav><article>{main}</article><aside>{aside}</aside>"
    "<footer>{footer}</footer>",
    "roles": '<div role="banner">{header}</div><div role="navigation">{nav}</div><div role="main">{main}</div>'
    '<div role="complementary">{aside}</div><div role="contentinfo">{footer}</div>',
    "named divs": '<div id="header">{header}</div><div class="menu">{nav}</div><div id="content">{main}</div>'
    '<div class="sidebar">{aside}</div><div id="footer">{footer}</div>',
    "bare divs": "<div>{header}</div><div>{nav}</div><div>{main}</div><div>{aside}</div><div>{footer}</div>",
    "table": "<table><tr><td colspan=3>{header}<tr><td>{nav}<td>{main}<td>{aside}<tr><td colspan=3>{footer}</table>",
}


def links(prefix, count):
    return "<ul>" + "".join(f'<li><a href="/{at}">{W(prefix, at, at + 2)}</a>' for at in range(0, count, 2)) + "</ul>"


def post(prefix, words):
    paragraphs = "".join(f"<p>{W(prefix, at, min(words, at + 50))}</p>" for at in range(4, words, 50))
    return f"<h1>{W(prefix, 0, 4)}</h1>{paragraphs}"


def framed(main, layout="landmarks", frame="f", words=400, **parts):
    """A page whose frame has this many words, half of them in links."""
    parts = {
        "header": W(f"{frame}h", 0, words // 10),
        "nav": links(f"{frame}n", words * 3 // 10),
        "aside": f"<p>{W(f'{frame}a', 0, words // 5)}</p>" + links(f"{frame}l", words // 5),
        "footer": f"<p>{W(f'{frame}f', 0, words // 5)}</p>",
    } | parts
    return LAYOUTS[layout].format(main=main, **parts)


def split(html, site="", **config):
    return split_html(html, None, None, site, Rules.from_json(json.dumps(config)))


def texts(html, site="", **config):
    found = split(html, site, **config).texts
    return {name: text.decode().replace("\0", " ") for name, text in zip(REGIONS, found, strict=True)}


def shown(html, **config):
    """All the text of some markup, with a line for each block."""
    return split(f"<main>{html}</main>", main="main", **config).texts[2].decode().replace("\0", "\n")
