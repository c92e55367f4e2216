"""Pairs of real pages that share a frame and are hard to judge: short posts, second pages of listings, and recrawls."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.corpora import SLOT, Page, as_file, parse, slotted
from benchmarks.score import words
from benchmarks.wcxb import Labelled

LISTINGS = ("collection", "listing", "forum")


def short_posts(labelled: list[Labelled]) -> Iterator[Page]:
    """Two unrelated posts of 15 to 60 words in each frame. In every other frame they have no headline of their own."""
    pages, pick = slotted(labelled), random.Random(0)
    for place, (name, frame, _, _) in enumerate(pages):
        for number in (1, 2):
            headline, text = _excerpt(pick, pages, 6), _excerpt(pick, pages, pick.randint(15, 60))
            html = frame.replace(SLOT, f"<p>{escape(text)}</p>")
            if place % 2:
                html = frame.replace(SLOT, f"<h1>{escape(headline)}</h1><p>{escape(text)}</p>")
                html = html.replace("<title>", f"<title>{escape(headline)} | ", 1)
            yield f"{'headed' if place % 2 else 'bare'}/{name}-{number}.html", as_file(html), text


def recrawls(labelled: list[Labelled]) -> Iterator[Page]:
    """Each page twice, with other numbers in its frame, other teasers in an aside, and other comments."""
    pages, pick = slotted(labelled), random.Random(0)
    for name, frame, content, text in pages:
        for number in (1, 2):
            teasers = "".join(
                f"<li><a href=/{pick.getrandbits(32)}>{escape(_excerpt(pick, pages, 7))}</a>"
                f"<p>{escape(_excerpt(pick, pages, 18))}</p>"
                for _ in range(4)
            )
            comments = "".join(
                f"<div class=comment><p>{escape(_excerpt(pick, pages, 25))}</p></div>" for _ in range(number)
            )
            head, opening, body = frame.partition("<body")
            body = re.sub(r"(?<=>)[^<]*", lambda found: _renumbered(found[0], pick), body)
            body = body.replace(SLOT, content)
            body = body.replace("</body>", f"<div id=comments>{comments}</div><aside><ul>{teasers}</ul></aside></body>")
            yield f"visit{number}/{name}.html", as_file(head + opening + body), text


def second_pages(labelled: list[Labelled]) -> Iterator[Page]:
    """Listings whose items are 15% or more of the labelled text, and a page 2 in which every item is another."""
    listings = [page for page in labelled if page.type in LISTINGS]
    pick, pool = random.Random(0), [word for page in listings for word in words(page.main)]
    for page in listings:
        tree, wanted = parse(page.html), _triples(page.main)
        shares = [(len(wanted & _triples(" ".join(item.text() for item in run))), run) for run in _item_runs(tree)]
        shared, items = max(shares, key=lambda pair: pair[0], default=(0, []))
        if shared < 0.15 * max(1, len(wanted)):
            continue
        yield f"first/{page.id}.html", as_file(tree.html or ""), page.main
        for item in items:
            for image in item.css("img"):
                image.attrs["src"] = f"/{pick.getrandbits(32)}.jpg"
            for node in [node for node in item.traverse(include_text=True) if node.tag == "-text"]:
                node.replace_with(re.sub(r"\w+", lambda _: pick.choice(pool), node.text_content or ""))
        second = (tree.html or "").replace("</title>", " - Page 2</title>", 1)
        yield f"second/{page.id}.html", as_file(second), " ".join(item.text() for item in items)


def _excerpt(pick: random.Random, pages: list[tuple[str, str, str, str]], length: int) -> str:
    source = pick.choice(pages)[3].split()
    start = pick.randrange(len(source) - length)
    return " ".join(source[start : start + length])


def _renumbered(text: str, pick: random.Random) -> str:
    """One in ten short texts with a number is a counter or a date."""
    changes = len(text) < 40 and "&" not in text and pick.random() < 0.1
    return re.sub(r"\d+", lambda _: str(pick.randrange(100)), text) if changes else text


def _triples(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return set(zip(found, found[1:], found[2:], strict=False))


def _item_runs(tree: LexborHTMLParser) -> Iterator[list[LexborNode]]:
    """Six or more like siblings that each hold a link, as the items of a listing do."""
    for parent in tree.css("ul,ol,div,section,tbody"):
        alike = defaultdict(list)
        for child in parent.iter():
            alike[child.tag, *(child.attributes.get("class") or "").split()[:1]].append(child)
        yield from (run for run in alike.values() if len(run) >= 6 and all(item.css_first("a") for item in run))
