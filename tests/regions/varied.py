"""Invented pages of many kinds, layouts, scripts and lengths. A seed gives the same page on any machine."""

import random

LATIN = (
    "the of and to in is that for with was on as by it from this are have not but we you they their will which about "
    "river harbour garden winter council bridge market letter engine recipe village museum journey kitchen signal "
    "opened carried measured repaired found built said makes needs early quiet narrow local second several often"
)
LABELS = (
    "Home,About us,Contact,Log in,Privacy policy,Read more,Share this,Subscribe,Next,Reply,Add to cart,Related posts,"
    "Search,Terms of use,Categories,Posted by admin,Description,Reviews,Skip to content,All rights reserved"
)
# Each script's letters, the gap between its words, its comma and its full stop.
SCRIPTS = [
    ("aäbcdeéfghiklmnoöprsßtuz", " ", ",", "."),
    ("абвгдежзиклмнопрстуя", " ", ",", "."),
    ("αβγδεηικλμνοπρστω", " ", ";", "!"),
    ("ابتجدرسعفقكلمنهوي", " ", "،", "؟"),
    ("कखगचजतदनपबमरलसािीे", " ", ",", "।"),
    ("山川日月人大小中天水火木のはをにがと", "", "、", "。"),
]
NAMES = {
    "header": "header site-header masthead topBar banner hd",
    "nav": "nav main-menu navbar links breadcrumbs left",
    "main": "content post entry-content mainColumn story page",
    "aside": "sidebar related widget promo right top-ad-slot newsletter",
    "footer": "footer site-footer bottom legal colophon",
    "box": "row col-6 card item inner wrapper has-sidebar meta text grid box section",
}
ROLES = {"header": "banner", "nav": "navigation", "main": "main", "aside": "complementary", "footer": "contentinfo"}
STYLES = ["landmarks", "roles", "named", "named", "mixed", "mixed", "opaque", "bare", "bare", "table"]


def varied_page(seed):
    return _Writer(seed).page()


class _Writer:
    def __init__(self, seed):
        # Python promises the same sequence in every version only for `random()`, so all choices are made from it.
        self.random = random.Random(seed).random
        self.style = self.pick(STYLES)
        self.script = self.pick(SCRIPTS) if self.chance(0.4) else None

    def chance(self, probability):
        return self.random() < probability

    def number(self, low, high):
        return low + int(self.random() * (high - low + 1))

    def pick(self, options):
        return options[self.number(0, len(options) - 1)]

    def several(self, write, low, high):
        return "".join(write() for _ in range(self.number(low, high)))

    def maybe(self, probability, html):
        return html if self.chance(probability) else ""

    def words(self, low, high):
        count = self.number(low, high)
        if not self.script:
            return " ".join(self.pick(LATIN.split()) for _ in range(count))
        letters, gap, _, _ = self.script
        return gap.join(self.several(lambda: self.pick(letters), 1, 7 if gap else 1) for _ in range(count))

    def label(self):
        return self.pick(LABELS.split(",")) if not self.script and self.chance(0.6) else self.words(1, 3)

    def link(self):
        return f'<a href="/{self.number(1, 99)}">{self.label()}</a> '

    def image(self):
        return f'<img src="/{self.number(1, 999)}.jpg">'

    def sentence(self):
        comma, stop = self.script[2:] if self.script else ",."
        extras = [self.link(), f"<b>{self.words(1, 4)}</b>", f"{self.number(1, 2030)}", comma, comma, "&amp;", "", ""]
        return f"{self.words(2, 9)} {self.pick(extras)} {self.words(1, 9)}{stop} "

    def paragraph(self):
        return self.pick(["<p>{}</p>"] * 5 + ["<div>{}</div>", "{}<br><br>"]).format(self.several(self.sentence, 1, 4))

    def heading(self):
        level = self.number(2, 4)
        return f"<h{level}>{self.words(1, 6)}</h{level}>"

    def menu(self):
        if self.chance(0.3):
            return self.box(self.several(lambda: self.link() + "| ", 2, 7))
        return f"<ul>{self.several(lambda: f'<li>{self.link()}', 2, 9)}</ul>"

    def form(self):
        return f"<form><label>{self.words(1, 12)}</label><input><button>{self.label()}</button></form>"

    def table(self):
        return f"<table>{self.several(lambda: f'<tr><th>{self.words(1, 3)}<td>{self.number(1, 9999)}', 2, 7)}</table>"

    def card(self):
        price = f"<div>{self.pick('$£€')}{self.number(1, 300)}.99</div><button>{self.label()}</button>"
        title = f'<h3><a href="/">{self.words(2, 7)}</a></h3>'
        return self.box(self.maybe(0.7, self.image()) + title + self.pick([price, f"<p>{self.sentence()}</p>"]), "card")

    def message(self, name):
        author = self.box(f"{self.link()}<time>{self.number(1, 28)}.3.2021</time>", "author")
        quote = self.maybe(0.2, f"<blockquote>{self.sentence()}</blockquote>")
        return self.box(author + self.box(quote + self.several(self.paragraph, 1, 2)) + self.link(), name)

    def insert(self):
        """Something other than a paragraph, which may or may not belong to the text around it."""
        return self.pick(
            [
                self.heading,
                self.heading,
                self.menu,
                self.form,
                self.table,
                self.card,
                lambda: f"<figure>{self.image()}<figcaption>{self.words(3, 12)}</figcaption></figure>",
                lambda: f"<pre>x = {self.number(1, 99)};\n  $ {self.words(2, 9)}\n</pre>",
                lambda: f"<ol>{self.several(lambda: f'<li>{self.sentence()}', 2, 5)}</ol>",
                lambda: f"<div hidden>{self.several(self.paragraph, 1, 4)}</div>",
                lambda: f"<footer>{self.sentence()}</footer>",
                lambda: self.box(self.paragraph(), self.pick(NAMES["aside"].split())),
                lambda: self.box(self.several(self.image, 1, 5)),
                lambda: '<iframe src="/player"></iframe>',
            ]
        )()

    def prose(self, low, high):
        return self.several(lambda: self.paragraph() if self.chance(0.7) else self.insert(), low, high)

    def article(self):
        text = self.box(self.prose(*self.pick([(1, 2), (3, 8), (8, 25)])))
        comments = self.box(self.heading() + self.several(lambda: self.message("comment"), 1, 4), "comments")
        return self.pick(["{}", "<article>{}</article>"]).format(text) + self.maybe(0.4, comments)

    def manual(self):
        return self.several(lambda: f"<section>{self.heading()}{self.prose(1, 4)}</section>", 1, 6)

    def listing(self):
        return self.maybe(0.6, self.paragraph()) + self.box(self.several(self.card, 3, 14), "grid") + self.menu()

    def forum(self):
        return self.box(self.several(lambda: self.message(self.pick(["post", "comment"])), 1, 8), "thread")

    def product(self):
        return self.box(self.several(self.image, 1, 6)) + self.card() + self.box(self.prose(1, 3)) + self.table()

    def landing(self):
        return self.several(lambda: self.box(self.heading() + self.box(self.prose(1, 2)) + self.link()), 2, 7)

    def box(self, html, name=None, tag="div"):
        if self.style in ("bare", "table") or self.chance(0.15):
            return f"<{tag}>{html}</{tag}>"
        if self.style == "opaque":
            name = "css-" + self.several(lambda: self.pick("bcdfgxz"), 4, 6)
        return (
            f'<{tag} {self.pick(["class", "class", "id"])}="{name or self.pick(NAMES["box"].split())}">{html}</{tag}>'
        )

    def part(self, region, html):
        style = self.pick(["landmarks", "named", "bare"]) if self.style == "mixed" else self.style
        if style == "landmarks":
            return f"<{region}>{html}</{region}>"
        if style == "roles":
            return f'<div role="{ROLES[region]}">{html}</div>'
        if style == "bare":
            return f"<div>{html}</div>"
        return self.box(html, self.pick(NAMES[region].split()), "td" if style == "table" else "div")

    def widget(self):
        write = self.pick([self.menu, self.paragraph, self.paragraph, self.card, self.form])
        return self.box(self.maybe(0.5, self.heading()) + self.several(write, 1, 3))

    def page(self):
        title = self.words(2, 9)
        kinds = [self.article, self.article, self.manual, self.listing, self.forum, self.product, self.landing]
        content = self.maybe(0.75, f"<h1>{title}</h1>") + self.pick(kinds)() + self.several(self.widget, 0, 2)
        site = self.pick(["<h1>{}</h1>", "<div>{}</div>", "<b>{}</b>", "{}"]).format(self.words(1, 4))
        top = self.part("header", self.image() + site + self.maybe(0.4, self.widget()))
        top += self.maybe(0.8, self.part("nav", self.menu()))
        columns = [self.part("main", content), self.maybe(0.7, self.part("aside", self.several(self.widget, 1, 4)))]
        middle = "".join(columns[:: self.pick([1, 1, -1])])
        bottom = self.part("footer", self.several(self.widget, 0, 2) + f"<p>© 2021 {self.words(2, 12)}</p>")
        if self.style == "table":
            body = f"<table><tr>{top}<tr>{middle}<tr>{bottom}</table>"
        else:
            body = top + self.pick([middle, self.box(middle)]) + self.maybe(0.3, self.widget()) + bottom
        return f'<!doctype html><title>{title}</title><meta name="description" content="{self.words(3, 9)}">{body}'
