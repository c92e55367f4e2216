"""Invented comments and teasers, which news sites put after an article and the labelled pages seldom hold."""

import random

COMMENT_NAMES = ["comment", "comments-item", "comm", "cmt", "komentarz", "kommentar", "opinion", "msg", "item", "", ""]
TEASER_NAMES = ["teaser", "related", "news", "more", "anons", "other-news", "item", "box", "list", "", ""]


class Trimmings:
    """Writes them from a run of words that is safe in HTML, and that the article does not share."""

    def __init__(self, pick: random.Random, prose: list[str]) -> None:
        self.pick, self.prose = pick, prose

    def after_article(self) -> str:
        kinds = [self.comments, self.comments, self.teasers, self.headlines]
        return "".join(write() for write in self.pick.sample(kinds, self.pick.randint(1, 2)))

    def comments(self) -> str:
        pick = self.pick
        author = pick.choice(["<b>{}</b>", '<a href="/">{}</a>', "<span>{}</span>"])
        head = pick.choice(["<div>{} {}</div>", "<div>{}</div><div>{}</div>", "<p>{}, {}</p>", "{} {}<br>"])
        body = pick.choice(["<p>{}</p>", "<div>{}</div>", '<div class="text">{}</div>', "<div><p>{}</p></div>"])
        reply = pick.choice(["", f'<div><a href="/">{self.words(1, 2)}</a> <a href="/">{self.words(1, 3)}</a></div>'])
        avatar, date = pick.choice(["", '<img src="face.jpg">']), self.date_format()
        items = []
        for _ in range(pick.choice([2, 3, 5, 10, 10, 20, 40])):
            texts = (self.sentences(pick.choice([10, 20, 40, 90])) for _ in range(pick.choice([1, 1, 1, 1, 2, 3])))
            byline = head.format(author.format(self.words(1, 2)), self.date(date))
            items.append(avatar + byline + "".join(map(body.format, texts)) + reply)
        rules = pick.choice(["", "", f"<p>{self.sentences(60)}</p>"])
        form = pick.choice(["", f"<form>{rules}<textarea></textarea><button>{self.words(1, 2)}</button></form>"])
        return self.listed(items, COMMENT_NAMES) + form

    def teasers(self) -> str:
        pick = self.pick
        title = pick.choice(["<h2>{}</h2>", "<h3>{}</h3>", "<h4>{}</h4>", "<div>{}</div>", "<b>{}</b><br>"])
        lead = pick.choice(["<p>{}</p>", "<div>{}</div>", "{}"])
        ending = pick.choice(["", "", "...", "…", f' <a href="/">{self.words(1, 2)} »</a>'])
        photo, date = pick.choice(["", '<img src="photo.jpg">']), pick.choice(["", self.date_format()])
        items = [
            f"{photo}{self.date(date)} {title.format(self.link())}{lead.format(self.sentences(45) + ending)}"
            for _ in range(pick.randint(2, 12))
        ]
        return self.listed(items, TEASER_NAMES)

    def headlines(self) -> str:
        date = self.pick.choice(["", self.date_format()])
        return self.listed([f"{self.link()} {self.date(date)}" for _ in range(self.pick.randint(3, 15))], TEASER_NAMES)

    def listed(self, items: list[str], names: list[str]) -> str:
        pick = self.pick
        outer, inner = pick.choice([("div", "div")] * 3 + [("ul", "li"), ("table", "td")])
        named = f' class="{name}"' if (name := pick.choice(names)) else ""
        row = "<tr>" if outer == "table" else ""
        heading = pick.choice(["", "<h2>{}</h2>", "<h3>{}</h3>", "<div>{}</div>"]).format(self.words(1, 3))
        rows = "".join(f"{row}<{inner}{named}>{item}</{inner}>" for item in items)
        return pick.choice(["<div>{}</div>", "{}"]).format(f"{heading}<{outer}>{rows}</{outer}>")

    def date_format(self) -> str:
        day = self.pick.choice(["{d:02}.{m:02}.2011", "2012-{m:02}-{d:02}", "{d}/{m}/2009", "{d} May 2010"])
        return day + self.pick.choice(["", " {h}:{s:02}", ", {h:02}:{s:02}", " {h:02}:{s:02}:{d:02}"])

    def date(self, form: str) -> str:
        number = self.pick.randint
        return form.format(d=number(1, 28), m=number(1, 12), h=number(0, 23), s=number(0, 59))

    def link(self) -> str:
        return f'<a href="/">{self.words(4, 12)}</a>'

    def sentences(self, most: int) -> str:
        return self.words(most // 3, most).rstrip(".,") + self.pick.choice(["", ".", ".", ".", "!", "?"])

    def words(self, fewest: int, most: int) -> str:
        start = self.pick.randrange(len(self.prose) - most)
        return " ".join(self.prose[start : start + self.pick.randint(fewest, most)])
