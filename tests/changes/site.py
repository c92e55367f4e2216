"""A small site whose pages can be edited one part at a time."""

import random

from lshdedup import Page

WORDS = """the river town market road bridge winter summer people council school library garden harbour train morning
evening report plan money year water light field house street built opened closed found said moved after before while
because with from into over under near and but a of to in is was"""
PAGE = """<!doctype html>
<html><head><title>{title}</title>{head}<link rel="stylesheet" href="{asset}"></head>
<body>
<header>{header}</header>
<nav>{nav}</nav>
<main><article><h1>Notes from the town</h1>
{body}
{extra}
</article></main>
<aside class="sidebar">{advert}</aside>
<footer><form><input type="hidden" name="csrf" value="{token}"></form><p>{footer}</p></footer>
<script>{script}</script>
</body></html>"""


def links(names):
    return "<ul>" + "".join(f'<li><a href="/{name}">{name}</a></li>' for name in names.split()) + "</ul>"


PARTS = {
    "title": "Notes",
    "head": "",
    "asset": "/site.1.css",
    "header": '<a href="/">The Town Gazette, local news since 1921</a>',
    "nav": links("Home News Sport Weather Events Letters Archive Jobs About Contact"),
    "extra": "",
    "advert": '<a href="/ad">Warm boots for winter</a>',
    "token": "a1",
    "footer": "Copyright 2025 The Town Gazette. All rights reserved. Printed and published at the old mill.",
    "script": "var build = 1;",
}
NEW_FRAME = {
    "header": '<a href="/">Gazette Online: your daily read</a>',
    "nav": links("Start Latest Opinion Culture Podcasts Video Puzzles Subscribe Account"),
    "footer": "Part of Valley Media Group. Privacy notice, cookie settings and terms of use apply to this site.",
}


def prose(seed, words=200):
    chosen = random.Random(seed).choices(WORDS.split(), k=words)
    sentences = [" ".join(chosen[at : at + 10]).capitalize() + "." for at in range(0, words, 10)]
    return "\n".join(f"<p>{' '.join(sentences[at : at + 5])}</p>" for at in range(0, len(sentences), 5))


def html(number=0, **parts):
    return PAGE.format(**PARTS | {"body": prose(number)} | parts)


def url(number, site="gazette.example"):
    return f"https://{site}/{number:02}.html"


def day(number, hour=0):
    return f"2026-03-{number:02}T{hour:02}:00:00Z"


def page(number, at, site="gazette.example", **parts):
    return Page(url(number, site), html=html(number, **parts), url=url(number, site), at=at)


def pages(numbers, at, **parts):
    return [page(number, at, **parts) for number in numbers]
