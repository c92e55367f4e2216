"""What Markdown costs beside plain main text and trafilatura's Markdown, and whether it holds the same words."""

import argparse
import re
import time
from collections.abc import Callable
from functools import partial
from html import unescape
from pathlib import Path

import trafilatura
from markdown_it import MarkdownIt

from benchmarks import corpora
from benchmarks.measure import print_table
from benchmarks.peers.readers import list_pages
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.pages import sketch_records
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions

PAGES = 400  # of each corpus, evenly spread
BATCH = 50
PLAIN = Plan(all_regions=False, digests=False, evidence=True, pieces=True, text=True)  # as `dedup --main-text` has it
MARKDOWN = Plan(all_regions=False, digests=False, evidence=True, pieces=True, markdown=True)
READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def sketch(paths: list[str], plan: Plan) -> list[Sketches]:
    records = list(Inputs(paths, ReadOptions()).records())
    return [sketch_records(records[start : start + BATCH], plan) for start in range(0, len(records), BATCH)]


def extract(paths: list[str]) -> None:
    for path in paths:
        trafilatura.extract(Path(path).read_bytes(), output_format="markdown", include_comments=False)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def words_shown(markdown: str) -> list[str]:
    """As a CommonMark parser reads it. Any tag that it passes through is lost here, and so counts as a difference."""
    return words(unescape(re.sub(r"<[^>]*>", "", READER.render(markdown))))


def main(wcxb: Path | None, rounds: int) -> None:
    rows = []
    for corpus in corpora.available(wcxb):
        paths = list_pages(str(corpus / "pages"))
        paths = paths[:: max(1, len(paths) // PAGES)][:PAGES]
        plain = [batch.texts_of(place)["main"] for batch in sketch(paths, PLAIN) for place in range(len(batch))]
        marked = [text for batch in sketch(paths, MARKDOWN) for text in batch.markdown]
        same = sum(words(text) == words_shown(markdown) for text, markdown in zip(plain, marked, strict=True))
        extract(paths[:5])
        works = [partial(sketch, paths, PLAIN), partial(sketch, paths, MARKDOWN), partial(extract, paths)]
        times = [[seconds(work) for work in works] for _ in range(rounds)]
        as_text, as_markdown, peer = map(min, zip(*times, strict=True))
        ratios = f"{as_markdown / as_text:.2f}×", f"{peer / as_markdown:.0f}×"
        rows.append([corpus.name, f"{len(paths) / as_markdown:,.0f}", *ratios, f"{same} of {len(paths)}"])
    print_table(["Corpus", "Pages/s", "Cost beside plain text", "Speed beside trafilatura", "Same words"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wcxb", type=Path, metavar="PATH", help="WCXB's pages, for the corpora made from them")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each tool (default: 3)")
    main(**vars(parser.parse_args()))
