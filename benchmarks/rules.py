"""What each rule that keeps pages apart saves and costs, on pairs of real pages."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks import corpora
from benchmarks.manual import publish
from benchmarks.measure import table
from benchmarks.score import TWIN_FROM, WRONG_BELOW, jaccard, read_rows, shingles
from lshdedup import dedup
from lshdedup.matching.verdict.names import EXPLANATIONS

Label = Callable[[str, str], str]  # from two ids to one of LABELS
LABELS = ("Distinct pages", "Twins", "Unlabelled")
NO_RULE = "none: one is dropped"


def by_text(truth: Path) -> Label:
    texts = {row["id"]: row["text"] for row in read_rows(truth)}

    def label(a: str, b: str) -> str:
        similarity = jaccard(shingles(texts[a]), shingles(texts[b]))
        return LABELS[0 if similarity < WRONG_BELOW else 1 if similarity >= TWIN_FROM else 2]

    return label


def by_item(truth: Path) -> Label:
    """Pages with different values of `item` are distinct, and those with one value of `same` are twins."""
    rows = {row["id"]: row for row in read_rows(truth)}

    def label(a: str, b: str) -> str:
        items, contents = ({rows[page].get(name) for page in (a, b)} for name in ("item", "same"))
        return LABELS[0 if len(items) == 2 and all(items) else 1 if len(contents) == 1 and all(contents) else 2]

    return label


def judged_pairs(folder: Path, label: Label) -> Iterator[tuple[str, str]]:
    """The rule and the label of each page with its canonical or its lookalike."""
    with chdir(folder.parent):
        rows = dedup(folder.name)
    pairs = {frozenset((row.id, row.canonical or row.lookalike or row.id)): row.kept_apart or NO_RULE for row in rows}
    return ((rule, label(*pair)) for pair, rule in pairs.items() if len(pair) == 2)


def main(wcxb: Path | None, sites: Path | None) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for corpus in corpora.available(wcxb):
        counts.update(judged_pairs(corpus / "pages", by_text(corpus / "truth.jsonl")))
    for truth in sorted(sites.glob("*.truth.jsonl")) if sites else []:
        counts.update(judged_pairs(truth.with_name(truth.name.removesuffix(".truth.jsonl")), by_item(truth)))
    rows = [[rule, *(f"{counts[rule, label]:,}" for label in LABELS)] for rule in (*EXPLANATIONS, NO_RULE)]
    publish("rules", table(["Rule", *LABELS], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wcxb", type=Path, metavar="PATH", help="a WCXB checkout, or a .jsonl.xz of one")
    parser.add_argument("--sites", type=Path, metavar="PATH", help="a folder with SITE/ and SITE.truth.jsonl")
    main(**vars(parser.parse_args()))
