"""Examples that put other content into real frames, so that the model learns where a frame ends."""

import random
from collections.abc import Iterator
from html import escape
from itertools import pairwise

from benchmarks.corpora import main_node, parse
from benchmarks.wcxb import Labelled
from training.ageing import aged
from training.examples import Example, label_by_selectors, label_by_text
from training.trimmings import Trimmings

Cut = tuple[str, str, str, str]  # a page's id, its frame around SLOT, its content's markup, and its main text
SLOT, OWN = "CONTENT-GOES-HERE", "[data-own]"
ROUNDS = 2


def cut_pages(pages: list[Labelled]) -> Iterator[Cut]:
    for page in pages:
        tree = parse(page.html)
        if len(page.main.split()) >= 200 and (node := main_node(tree, page.main)):
            content = node.inner_html
            node.inner_html, node.attrs["data-own"] = SLOT, ""
            yield page.id, tree.html, content, page.main


def spliced_examples(cuts: list[Cut], fold: int) -> Iterator[Example]:
    """For each frame: another page's content, a short post, and a very short one or a gallery."""
    pick = random.Random(fold)
    for name, frame, _, _ in cuts * ROUNDS:
        _, _, content, main = pick.choice(cuts)
        yield label_by_text(name, "repost", fold, frame.replace(SLOT, content), main)
        contents = {"post": _post(pick, pick.choice(cuts)[3], pick.randint(40, 180))}
        if pick.random() < 0.75:
            contents["note"] = _post(pick, pick.choice(cuts)[3], pick.randint(5, 40))
        else:
            contents["gallery"] = '<img src="photo.jpg">' * pick.randint(1, 9)
        for kind, content in contents.items():
            yield label_by_selectors(name, kind, fold, frame.replace(SLOT, content), OWN)


def old_news_examples(cuts: list[Cut], fold: int, pick: random.Random) -> Iterator[Example]:
    """Each article, or a short report in its place, with comments or teasers after it, in old markup."""
    for name, frame, content, main in cuts:
        if pick.random() < 0.5:
            content = _post(pick, main, pick.randint(70, min(400, len(main.split()) - 1)))
            main = parse(content).text()
        others = pick.sample([cut[3] for cut in cuts if cut[0] != name], 3)
        after = Trimmings(pick, escape(" ".join(others)).split()).after_article()
        content = pick.choice(["<div>{}</div>", "<div>{}</div>", "{}"]).format(content) + after
        yield label_by_text(name, "old news", fold, *aged(frame.replace(SLOT, content), main, pick))


def _post(pick: random.Random, text: str, length: int) -> str:
    words = [escape(word) for word in text.split()]
    start = pick.randrange(len(words) - length)
    edges = sorted({0, length, *(pick.randrange(length) for _ in range(pick.randint(0, 1 + length // 40)))})
    paragraphs = [" ".join(words[start + a : start + b]) for a, b in pairwise(edges)]
    if len(paragraphs) == 1 and pick.random() < 0.3:
        return paragraphs[0]
    level = pick.choice([1, 2, 0, 0, 0])
    title = f"<h{level}>{' '.join(words[: pick.randint(2, 8)])}</h{level}>" if level else ""
    return title + "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
