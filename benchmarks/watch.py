"""Watching 2,000 real pages of about 140 KB with one worker: the cost of a visit, and the false alarms.

python -m benchmarks.watch [--pages N]
"""

import argparse
import hashlib
import random
import re
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks.corpora import debian, parse
from benchmarks.measure import LSHDEDUP, Cost, measure, megabytes, table, work_folder
from benchmarks.score import read_rows

PAGES, PAGE_BYTES = 2000, 140_000
ALARMS = ("content", "metadata")  # what `changes` lists of a known page
REAL_EDIT = "one word of the main text"
HEAD = '<meta name="csrf-token" content="token-one"><script src="/assets/app.one.js"></script></head>'
TAIL = "<aside>Sponsored: warm boots for winter</aside><footer>Copyright 2025 Example</footer></body>"

Edit = Callable[[str, str, random.Random], str]  # from the HTML and its true main text


def swap(old: str, new: str) -> Edit:
    return lambda html, main, pick: html.replace(old, new)


def reword(in_main: bool) -> Edit:
    """Change one visible word of the true main text, or of the frame that the site itself put around it."""

    def edit(html: str, main: str, pick: random.Random) -> str:
        body, tail = html.index("<body"), html.rindex(TAIL)
        counts = Counter(re.findall(r"\w+", html[body:tail]))
        own = set(re.findall(r"\w+", main))
        shown = set(re.findall(r"\w+", visible_text(html)))
        choices = sorted(word for word in shown if counts[word] == 1 and word.isalpha() and (word in own) == in_main)
        if not choices:
            return html
        word = pick.choice(choices)
        return html[:body] + re.sub(rf"\b{word}\b", f"{word}s", html[body:tail]) + html[tail:]

    return edit


EDITS = {
    "a new CSRF token": swap("token-one", "token-two"),
    "a new asset path": swap("app.one.js", "app.two.js"),
    "a new year in the footer": swap("Copyright 2025 Example", "Copyright 2026 Example"),
    "another advert": swap("warm boots for winter", "cheap flights to the sun"),
    "one word of the site's own frame": reword(in_main=False),
    REAL_EDIT: reword(in_main=True),
}


def visible_text(html: str) -> str:
    body = parse(html).body
    return " ".join(body.text().split()) if body else ""


def hash_alarms(old: str, new: str) -> tuple[bool, ...]:
    """Whether a hash of the raw page, and one of all its text, would report a change."""
    pairs = (old, new), (visible_text(old), visible_text(new))
    return tuple(hashlib.sha256(a.encode()).digest() != hashlib.sha256(b.encode()).digest() for a, b in pairs)


def choose_pages(count: int) -> list[tuple[Path, str]]:
    """The largest pages, and their true main text, whose mean size is as near as can be to PAGE_BYTES."""
    corpus = debian()
    pages = sorted(
        ((corpus / row["id"]).stat().st_size, row["id"], row["text"]) for row in read_rows(corpus / "truth.jsonl")
    )
    sizes = [size for size, _, _ in pages]
    start = min(range(len(pages) - count + 1), key=lambda at: abs(sum(sizes[at : at + count]) - PAGE_BYTES * count))
    return [(corpus / id, text) for _, id, text in pages[start : start + count]]


def write_site(folder: Path, count: int) -> dict[str, tuple[str, tuple[bool, ...]]]:
    """Write the site before and after its edits. Returns each edited page's edit, and the alarms of the hashes."""
    pick, edited = random.Random(0), {}
    for name in ("before", "after"):
        (folder / name).mkdir()
    for number, (file, main) in enumerate(choose_pages(count)):
        old = file.read_text("utf-8", "replace").replace("</head>", HEAD, 1).replace("</body>", TAIL, 1)
        kind = list(EDITS)[number % len(EDITS)]
        new = EDITS[kind](old, main, pick) if TAIL in old else old
        for name, html in (("before", old), ("after", new)):
            (folder / name / f"{number}.html").write_text(html, "utf-8-sig")
        if new != old:
            edited[f"https://example.org/{number}.html"] = kind, hash_alarms(old, new)
    return edited


def visit(folder: Path, index: str, site: str, day: int) -> Cost:
    options = "--base-url", "https://example.org", "--at", f"2026-01-0{day}", "--workers", "1", "--json"
    return measure([*LSHDEDUP, "add", index, site, *options], cwd=folder, stdout=folder / "rows.jsonl", physical=True)


def main(count: int = PAGES) -> None:
    shutil.rmtree(work_folder("watch"))
    folder = work_folder("watch")
    edited = write_site(folder, count)
    size = sum(file.stat().st_size for file in (folder / "before").iterdir())
    for day, site in enumerate(("before", "after"), 1):  # fills the page cache
        visit(folder, "warm-up", site, day)
    visits = {
        "first": visit(folder, "index", "before", 1),
        "unchanged": visit(folder, "index", "before", 2),
        f"{len(edited):,} pages edited": visit(folder, "index", "after", 3),
    }
    first = visits["first"]
    costs = table(
        ("Visit", "CPU", "Wall", "Cheaper than the first (CPU)", "Anonymous memory", "PSS", "Sum of RSS"),
        (
            (
                name,
                f"{c.cpu:.1f} s",
                f"{c.wall:.1f} s",
                f"{first.cpu / c.cpu:.1f}×",
                *map(megabytes, (c.anonymous, c.physical, c.resident)),
            )
            for name, c in visits.items()
        ),
    )
    changes = {row["id"]: row["change"] for row in read_rows(folder / "rows.jsonl")}
    alarms: dict[str, list[tuple[bool, ...]]] = {kind: [] for kind in EDITS}
    for id, (kind, hashes) in edited.items():
        alarms[kind].append((*hashes, changes[id] in ALARMS))
    alarms["all false alarms"] = [row for kind in EDITS if kind != REAL_EDIT for row in alarms[kind]]
    counts = table(
        ("Edit", "Pages", "Raw hash", "Text hash", "lshdedup"),
        ((kind, len(rows), *map(sum, zip(*rows, strict=True))) for kind, rows in alarms.items()),
    )
    print(
        f"{count:,} pages of {size / count / 1000:.0f} KB on average.", costs, "Alarms:", counts, sep="\n\n", end="\n\n"
    )
    shutil.rmtree(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure watching a site.")
    parser.add_argument("--pages", type=int, default=PAGES, metavar="N")
    main(parser.parse_args().pages)
