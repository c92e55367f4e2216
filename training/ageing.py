"""Rewrite a labelled page as an older site in another language might have written it.

The labelled pages are recent and mostly English, so their tags, names and first words nearly settle what is main.
Without those, the model must learn it from the page's structure.
"""

import random
import re
from collections.abc import Callable
from functools import cache
from html import escape, unescape

from lshdedup.html.parsing import parse_html
from training.layouts import ALPHABETS, IDEOGRAPHS

Rewrite = Callable[[str], str]

# The tags that HTML5 added, and the name that a <div> had in the place of each.
NEW_TAGS = {
    "main": "content",
    "article": "article",
    "section": "block",
    "header": "header",
    "footer": "footer",
    "nav": "menu",
    "aside": "right",
    "figure": "photo",
    "figcaption": "caption",
}
TAG = re.compile(r'<(/?)([a-zA-Z][^\s>]*)((?: [^=>]+="[^"]*")*)>')  # as `parse_html` writes one
KEPT_ATTRIBUTE = re.compile(r' (?:style|hidden|href|src)="[^"]*"')
NAMING_ATTRIBUTE = re.compile(r' (?:class|id)="([^"]*)"')
WORD = re.compile(r"[^\W\d_]+")
WIDE_PUNCTUATION = str.maketrans(".,!?:", "\u3002\uff0c\uff01\uff1f\uff1a", " ")


def aged(html: str, main: str, pick: random.Random) -> tuple[str, str]:
    """The page and its main text, both rewritten."""
    translate, rename = _language(pick), _naming(pick)
    in_tables = pick.choice([0, 0, 0, 0.2, 0.6])  # the share of <div>s that become tables
    tags = dict.fromkeys(NEW_TAGS, "div") | {"h1": pick.choice(["h1", "h1", "h1", "h2", "div"])}
    paragraph = pick.choice(["p"] * 5 + ["div", "br", "br"])
    parts = TAG.split(re.sub(r"<!.*?>", "", parse_html(html).decode()))
    written, end_tags = [], []
    for closes, tag, attributes, text in zip(*(parts[start::4] for start in range(1, 5)), strict=True):
        old = paragraph if tag == "p" else tags.get(tag, tag)
        if old == "br":
            written.append("<br>")
        elif closes:
            written.append(end_tags.pop() if old == "div" and end_tags else f"</{old}>")
        else:
            names = rename(" ".join(NAMING_ATTRIBUTE.findall(attributes)) or NEW_TAGS.get(tag, ""))
            attributes = "".join(KEPT_ATTRIBUTE.findall(attributes)) + (f' class="{names}"' if names else "")
            as_table = old == "div" and tag != "p" and pick.random() < in_tables
            written.append(f"<table><tr><td{attributes}>" if as_table else f"<{old}{attributes}>")
            if old == "div":
                end_tags.append("</td></tr></table>" if as_table else "</div>")
        written.append(escape(translate(unescape(text)), quote=False) if text.strip() else text)
    return "".join(written), translate(main)


def _language(pick: random.Random) -> Rewrite:
    """Gives each word another spelling, which no other page shares."""
    script = pick.choice(["", *ALPHABETS[:3], IDEOGRAPHS, IDEOGRAPHS])
    if not script:
        return str

    @cache
    def spell(word: str) -> str:
        return "".join(pick.choices(script, k=1 + len(word) // 5 if script == IDEOGRAPHS else len(word) + 1))

    def translate(text: str) -> str:
        text = WORD.sub(lambda word: spell(word[0].lower()), text)
        return text.translate(WIDE_PUNCTUATION) if script == IDEOGRAPHS else text

    return translate


def _naming(pick: random.Random) -> Rewrite:
    """Keeps an element's first two names. Some are dropped, and some become names that say nothing."""
    dropped, unknown = pick.choice([0, 0, 0.3, 0.6, 1]), pick.choice([0, 0.3, 0.6, 1])

    @cache
    def rename(name: str) -> str:
        if pick.random() < dropped:
            return ""
        return "".join(pick.choices(ALPHABETS[0], k=6)) if pick.random() < unknown else name

    return lambda names: " ".join(map(rename, names.split()[:2])).strip()
