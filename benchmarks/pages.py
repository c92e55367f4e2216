"""From HTML to clusters: lshdedup beside extractors with MinHash libraries, in accuracy and in speed."""

import argparse
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import corpora, pipelines
from benchmarks.manual import PAGE, publish
from benchmarks.measure import LSHDEDUP, ROOT, Cost, megabytes, table, work_folder
from benchmarks.pipelines import FLOOR, OURS
from benchmarks.plot import Panel, Point, draw
from benchmarks.runs import forget, run, run_parser
from benchmarks.score import Truth, main_texts, read_rows

HELD_OUT = ROOT / "training" / "held_out.json"


@dataclass(frozen=True)
class Comparison:
    corpus: str
    costs: dict[str, Cost]
    panel: Panel


def held_out(corpus: Path) -> dict[str, float]:
    """Empty for a corpus on which training scores no model."""
    return json.loads(HELD_OUT.read_bytes()).get(corpus.name, {})


def compare(corpus: Path, rounds: int) -> Comparison:
    runs = pipelines.fast_pipelines(corpus, rounds) | pipelines.slow_pipelines(corpus)
    truth, size = Truth.read(corpus / "truth.jsonl"), pipelines.page_bytes(corpus)
    costs = {name: result.cost for name, result in runs.items()}
    points = {}
    for name, result in runs.items():
        if name != FLOOR:
            score = truth.score_dedup(read_rows(result.output))
            points[name] = Point(size / 1e6 / result.cost.cpu, score.precision, score.recall)
    shipped, unseen = points.pop(OURS), held_out(corpus)
    title = f"{corpus.name}: {len(truth.texts):,} pages, {megabytes(size)}"
    fair = Point(shipped.speed, unseen["precision"], unseen["recall"]) if unseen else None
    return Comparison(corpus.name, costs, Panel(title, fair, shipped, points, size / 1e6 / costs[FLOOR].cpu))


def publish_accuracy(comparisons: list[Comparison], shop: dict[str, str]) -> None:
    def cells(points: Iterable[Point | None]) -> list[str]:
        return [f"{point.precision:.3f}, {point.recall:.3f}" if point else "" for point in points]

    panels = [comparison.panel for comparison in comparisons]
    rows = [
        ["lshdedup, held-out sites", *cells(panel.held_out for panel in panels), shop.get(OURS, "")],
        ["lshdedup, trained on these sites", *cells(panel.shipped for panel in panels), ""],
        *([name, *cells(panel.peers[name] for panel in panels), shop.get(name, "")] for name in panels[0].peers),
    ]
    publish("accuracy", table(["Precision, recall", *(each.corpus for each in comparisons), "Wrong drops, shop"], rows))


def publish_speed(comparisons: list[Comparison]) -> None:
    def cell(name: str, costs: dict[str, Cost]) -> str:
        return f"{costs[name].cpu:.1f} s" if name == OURS else f"{costs[name].cpu / costs[OURS].cpu:.2f}×"

    first = comparisons[0]
    rows = [
        [name, *(cell(name, each.costs) for each in comparisons), megabytes(cost.anonymous)]
        for name, cost in first.costs.items()
    ]
    publish("speed", table(["CPU time", *(each.corpus for each in comparisons), f"Memory, {first.corpus}"], rows))


def wrong_drops(site: Path, resume: bool) -> dict[str, str]:
    """For each pipeline, the pages of a shop that it drops for a page of another item."""
    corpus = work_folder("shop")
    (corpus / "pages").unlink(missing_ok=True)
    (corpus / "pages").symlink_to(site.resolve())
    if not resume:
        forget(corpus)
    truth = read_rows(site.with_name(f"{site.name}.truth.jsonl"))
    items = {"pages" + row["id"].removeprefix(site.name): row["item"] for row in truth}
    counts = {}
    for name, result in (pipelines.fast_pipelines(corpus, 1) | pipelines.slow_pipelines(corpus)).items():
        dropped = (row for row in read_rows(result.output) if row.get("status") == "duplicate")
        counts[name] = f"{sum(items[row['id']] != items[row['canonical']] for row in dropped):,}"
    return counts


def publish_workers(corpus: Path, rounds: int) -> None:
    one, two = pipelines.two_workers(corpus, rounds)
    speed, memory = one.wall / two.wall, megabytes(two.anonymous)
    publish("workers", f"On {corpus.name}, two workers are {speed:.2f} times as fast as one, and take {memory}.")


def publish_extraction(corpus: Path) -> None:
    truth = Truth.read(corpus / "truth.jsonl")
    ours = run(corpus, "fingerprint", [*LSHDEDUP, "fingerprint", "pages", "--text", "--json", "--workers", "1"])
    scores = {
        "lshdedup, held-out sites": held_out(corpus)["f1"],
        "lshdedup, trained on these sites": truth.score_main(main_texts(read_rows(ours.output)))["f1"],
    }
    for name, parts in pipelines.extractions(corpus).items():
        texts = {row["id"]: row["text"] for part in parts for row in read_rows(part.output)}
        scores[name] = truth.score_main(texts)["f1"]
    publish("extraction", table(["Extractor", "F1"], [[name, f"{f1:.3f}"] for name, f1 in scores.items()]))


def main(wcxb: Path | None, shop: Path | None, rounds: int, resume: bool) -> None:
    folders = {corpus.name: corpus for corpus in (*corpora.available(wcxb), corpora.small())}
    if not resume:
        for corpus in folders.values():
            forget(corpus)
    comparisons = [compare(corpus, rounds) for name, corpus in folders.items() if name != "web"]
    draw([comparison.panel for comparison in comparisons], PAGE.with_suffix(".svg"))
    publish_accuracy(comparisons, wrong_drops(shop, resume) if shop else {})
    publish_speed(comparisons)
    publish_workers(folders["debian"], rounds)
    if "web" in folders:
        publish_extraction(folders["web"])


def page_parser(description: str | None) -> argparse.ArgumentParser:
    parser = run_parser(description)
    parser.add_argument("--wcxb", type=Path, metavar="PATH", help="a WCXB checkout, or a .jsonl.xz of one")
    parser.add_argument("--shop", type=Path, metavar="PATH", help="product pages, with an `item` in PATH.truth.jsonl")
    return parser


if __name__ == "__main__":
    main(**vars(page_parser(__doc__).parse_args()))
