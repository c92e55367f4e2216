"""Invented pages in the plain layouts that the labelled pages lack: bare <div>s, tables, and text in other scripts."""

import random
from collections.abc import Iterator

from training.examples import Example, label_by_selectors
from training.sites import FOLDS

ALPHABETS = ["abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуя", "αβγδεηικλμνοπρστω", "ابتجدرسعفقكلمنهوي"]
IDEOGRAPHS = "".join(map(chr, range(0x4E00, 0x5200)))
NAMES = {
    "header": ["header", "top", "masthead", "site-header", "banner", "head", "hd", "topbar"],
    "nav": ["nav", "menu", "navigation", "navbar", "links", "main-menu", "left"],
    "main": ["content", "main", "post", "article", "entry", "story", "text", "body", "page-content", "center"],
    "aside": ["sidebar", "side", "right", "related", "widgets", "aside", "rail", "promo", "extras"],
    "footer": ["footer", "bottom", "foot", "site-footer", "legal", "ft", "copyright"],
}


def layout_examples(count: int, prose: list[list[str]]) -> Iterator[Example]:
    """`prose` holds a long run of English words for each fold."""
    for number in range(count):
        html = _Writer(random.Random(number), prose[number % FOLDS]).page()
        yield label_by_selectors(f"layout-{number}", "layout", number % FOLDS, html, "[data-own]", "[data-other]")


class _Writer:
    """Writes one page. Its frame and its content share a language, so only structure tells them apart."""

    def __init__(self, pick: random.Random, prose: list[str]) -> None:
        self.pick = pick
        self.prose = prose if pick.random() < 0.35 else None
        self.script = pick.choice([*ALPHABETS, IDEOGRAPHS, *ALPHABETS[:1] * 5])
        self.punctuated = not self.prose and pick.random() < 0.5
        self.numbered = pick.random() < 0.3
        self.style = pick.choice(["landmarks", "named", "named", "opaque", "opaque", *["bare"] * 6])
        self.table = self.style != "landmarks" and pick.random() < 0.4
        self.prose_in_frame = pick.choice([0.1, 0.5, 0.9, 0.9, 1])
        self.paragraph = pick.choice(["<p>{}</p>"] * 4 + ["<div>{}</div>", "{}<br><br>"])
        self.site_has_h1 = pick.random() < 0.08

    def page(self) -> str:
        pick = self.pick
        budget = pick.choice([30, 100, 200, 400, 400, 800, 800, 1200])
        present = ["header", "footer", *(part for part in ("nav", "aside") if pick.random() < 0.75)]
        shares = {
            part: pick.uniform(0.3, 1) * (0.3 if part == "header" and pick.random() < 0.5 else 1) for part in present
        }
        inner = {
            part: self.frame(part, 1 + int(budget * share / sum(shares.values()))) for part, share in shares.items()
        }
        inner["main"] = self.content()
        if pick.random() < 0.4:
            inner["header"] = self.words(pick.randint(1, 15))
        if self.site_has_h1:
            inner["header"] = f"<h1>{self.words(2)}</h1>{inner['header']}"
        tag = "td" if self.table else "div"
        parts = dict.fromkeys(NAMES, "") | {part: self.element(tag, part, html) for part, html in inner.items()}
        beside = pick.choice([["nav", "main", "aside"]] * 5 + [["main", "aside"]] * 2 + [["aside", "main"]])
        middle = "".join(parts[part] for part in beside)
        rows = [parts["header"], "" if "nav" in beside else parts["nav"], middle, parts["footer"]]
        if self.table:
            body = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        else:
            rows[2] = f"<div>{middle}</div>" if pick.random() < 0.4 else middle
            body = "".join(rows)
        wrappers = ["{}"] * 5 + ["<div>{}</div>", "<form>{}</form>", '<div class="wrapper has-sidebar">{}</div>']
        return pick.choice(wrappers).format(body)

    def element(self, tag: str, part: str, html: str) -> str:
        attributes = " data-own" if part == "main" else ""
        if self.style == "landmarks":
            tag = self.pick.choice(["article", "div", "section"]) if part == "main" else part
        elif self.style == "named":
            attributes += f' {self.pick.choice(["id", "class"])}="{self.pick.choice(NAMES[part])}"'
        elif self.style == "opaque":
            attributes += f' class="{"".join(self.pick.choices(ALPHABETS[0], k=5))}"'
        return f"<{tag}{attributes}>{html}</{tag}>"

    def frame(self, part: str, length: int) -> str:
        pick = self.pick
        if (part == "nav" and self.prose_in_frame < 1) or pick.random() > self.prose_in_frame:
            return self.links(length)
        if pick.random() < (0.4 if self.prose_in_frame < 1 else 0.1):
            return "".join(pick.sample([self.links(length // 2), self.frame(part, length - length // 2)], 2))
        title = f"<h3>{self.words(2)}</h3>" if part == "aside" and pick.random() < 0.3 else ""
        return title + self.paragraphs(
            length, pick.choice(["{} ", "{} ", "<p>{}</p>", "<div>{}</div>", self.paragraph])
        )

    def content(self) -> str:
        pick = self.pick
        titles = ["<h1>{}</h1>"] * 4 + ["<header><h1>{}</h1></header>"]
        titles = ["<h2>{}</h2>", "<div>{}</div>", "", "", *(["<h2>{}</h2>"] * 5 if self.site_has_h1 else titles)]
        html = pick.choice(titles).format(self.words(pick.randint(1, 8)))
        if pick.random() < 0.12:
            return pick.choice([html, ""]) + '<img src="photo.jpg">' * pick.randint(1, 9)
        length = int(pick.choice([8, 15, 30, 60, 60, 100, 150, 300, 300, 300, 600, 2000]) * pick.uniform(0.7, 1.3))
        html += self.paragraphs(length, self.paragraph)
        if pick.random() < 0.3:
            html += pick.choice(["<p>{}</p>", '<p class="price">{}</p>']).format(
                f"{self.words(1)} {pick.randrange(999)}.50"
            )
        if pick.random() < 0.15:
            rows = (f"<tr><td>{self.words(2)}<td>{pick.randrange(9999)}" for _ in range(pick.randint(2, 20)))
            html += f"<table>{''.join(rows)}</table>"
        if self.style in ("landmarks", "named") and pick.random() < 0.2:
            comments = self.paragraphs(pick.randint(20, 400), '<div class="comment"><p>{}</p></div>')
            html += f'<div class="comments" data-other>{comments}</div>'
        return html

    def links(self, length: int) -> str:
        size = self.pick.choice([1, 1, 2, 4, 8])
        links = [f'<a href="/">{self.words(size)}</a>' for _ in range(1 + length // size)]
        return f"<ul><li>{'<li>'.join(links)}</ul>" if self.pick.random() < 0.6 else " ".join(links)

    def paragraphs(self, length: int, markup: str) -> str:
        count = max(1, length // self.pick.choice([15, 30, 50, 100, 10_000, 10_000]))
        return "".join(markup.format(self.sentences(length // count)) for _ in range(count))

    def sentences(self, length: int) -> str:
        if not self.punctuated:
            return self.words(length)
        count = max(1, length // self.pick.randint(8, 20))
        return " ".join(self.words(length // count) + self.pick.choice("...,") for _ in range(count))

    def words(self, count: int) -> str:
        pick = self.pick
        if self.prose:
            start = pick.randrange(len(self.prose) - count)
            return " ".join(self.prose[start : start + count])
        if self.script == IDEOGRAPHS:
            return "".join(pick.choices(self.script, k=count))
        words = ("".join(pick.choices(self.script, k=pick.randint(3, 8))) for _ in range(count))
        return " ".join(f"{word}{pick.randrange(999)}" if self.numbered else word for word in words)
