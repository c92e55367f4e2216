"""Small sites whose pages differ in one thing, beside a long text that they all show."""

import random

from lshdedup import Page
from tests.regions.pages import framed

SCRIPTS = {
    "latin": ("aeioubdgklmnprst", 5, " "),
    "cyrillic": ("аеиоубвгдклмнпрст", 6, " "),
    "chinese": ("".join(map(chr, range(0x4E00, 0x5000))), 1, ""),
}


class Writer:
    """Made-up words. The same name gives the same text."""

    def __init__(self, script="latin", site=""):
        self.site = site
        self.letters, self.length, self.space = SCRIPTS[script]

    def words(self, name, count):
        pick = random.Random(self.site + name)
        return self.space.join("".join(pick.choices(self.letters, k=self.length)) for _ in range(count))

    def prose(self, name, count):
        sizes = [min(50, count - start) for start in range(0, count, 50)]
        return "".join(f"<p>{self.words(f'{name}/{at}', size)}.</p>" for at, size in enumerate(sizes))

    def items(self, name, markup, count=8):
        return "".join(
            markup.format(at=f"{name}-{at}", name=self.words(f"{name}{at}", 3), text=self.words(f"{name}:{at}", 14))
            for at in range(count)
        )


# What a page has of its own, from a writer and the page's name.
CONTENTS = {
    "sentence": lambda w, name: w.prose(name, 14),
    "post": lambda w, name: w.prose(name, 45),
    "story": lambda w, name: w.prose(name, 130),
    "picture": lambda w, name: f'<img src="/strips/{name}.png">',
    "lazy picture": lambda w, name: f'<img src="data:image/gif;base64,R0lG" data-src="/strips/{name}.png">',
    "gallery": lambda w, name: w.items(name, '<img src="/photos/{at}.jpg">'),
    "player": lambda w, name: f'<iframe src="https://video.example/embed?v={name}"></iframe>',
    "audio": lambda w, name: f'<audio controls><source src="/{name}.mp3"></audio>',
    "file": lambda w, name: f'<object data="/{name}.pdf"></object>',
    "download": lambda w, name: f'<p><a href="/files/{name}.zip">Download</a></p>',
    "small ads": lambda w, name: w.items(name, '<div class="ad"><h3>{name}</h3><p>{text}</p></div>'),
    "dishes": lambda w, name: f'<div class="menu">{w.items(name, "<div><h3>{name}</h3><p>{text}</p></div>")}</div>',
    "products": lambda w, name: f"<ul>{w.items(name, '<li><a href=/p/{at}><img src=/{at}.jpg>{name}</a>', 12)}</ul>",
    "paste": lambda w, name: f"<textarea readonly>{w.words(name, 40)}</textarea>",
    "reply": lambda w, name: f'<div class="comment">{w.prose(name, 30)}</div>',
}
# Where it stands beside the site's own text.
PLACES = {
    "before": "{headline}{content}<div class=note>{shared}</div>",
    "after": "<div class=intro>{shared}</div>{headline}<div>{content}</div>",
    "inline": "{headline}{content}{shared}",
    "hidden": "{headline}{content}<div style='display:none'>{shared}</div>",
}


def site(content, place, layout, *, naming="own", shared=600, pages=2, script="latin", frame=60, name=""):
    """`naming` says whether the title and the <h1> are each page's own, or only the title is, or only its number."""
    w = Writer(script, name)
    for number in range(pages):
        own, section = w.words(f"name{number}", 4), w.words("section", 2)
        title, headline = {
            "own": (own, own),
            "title": (own, section),
            "headline": (section, own),
            "number": (f"{section} {number + 1}", section),
            "none": (section, section),
        }[naming]
        parts = {"headline": f"<h1>{headline}</h1>", "shared": w.prose("shared", shared)}
        main = PLACES[place].format(content=CONTENTS[content](w, f"page{number}"), **parts)
        yield Page(f"{number}.html", html=f"<title>{title} | Site</title>{framed(main, layout, words=frame)}")
