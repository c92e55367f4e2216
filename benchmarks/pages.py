"""From HTML to clusters: lshdedup beside extractors with MinHash libraries, in accuracy and in speed."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks import corpora, pipelines
from benchmarks.manual import PAGE, publish
from benchmarks.measure import LSHDEDUP, ROOT, Cost, megabytes, table
from benchmarks.pipelines import FASTEST_PEERS, FLOOR, OURS
from benchmarks.plot import Panel, Point, draw
from benchmarks.runs import forget, run, run_parser
from benchmarks.score import Truth, main_texts, read_rows

HELD_OUT = ROOT / "training" / "held_out.json"
HEADER = ["Pipeline", "Precision", "Recall", "CPU", "Against lshdedup", "MB/s", "Memory"]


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


def rows_of(comparison: Comparison) -> list[list[str]]:
    panel, costs = comparison.panel, comparison.costs

    def accuracy(point: Point) -> list[str]:
        return [f"{point.precision:.3f}", f"{point.recall:.3f}"]

    def expense(name: str, speed: float) -> list[str]:
        cost = costs[name]
        return [f"{cost.cpu:,.1f} s", f"{cost.cpu / costs[OURS].cpu:.2f}×", f"{speed:.1f}", megabytes(cost.anonymous)]

    return [
        [f"**{panel.title}**", *[""] * 6],
        *([["lshdedup, held-out sites", *accuracy(panel.held_out), *[""] * 4]] if panel.held_out else []),
        ["lshdedup, trained on these sites", *accuracy(panel.shipped), *expense(OURS, panel.shipped.speed)],
        *([name, *accuracy(point), *expense(name, point.speed)] for name, point in panel.peers.items()),
        [FLOOR, "", "", *expense(FLOOR, panel.floor)],
    ]


def verdict(comparison: Comparison) -> str:
    """The headline ratio, and every measure on which a peer beats lshdedup's held-out figures, if it has any."""
    ours, costs = comparison.panel.held_out or comparison.panel.shipped, comparison.costs
    wins: dict[str, list[str]] = {"precision": [], "recall": [], "speed": [], "memory": []}
    for name, peer in comparison.panel.peers.items():
        for measure in ("precision", "recall", "speed"):
            if round(getattr(peer, measure), 3) > round(getattr(ours, measure), 3):
                wins[measure].append(name)
        if costs[name].anonymous < costs[OURS].anonymous:
            wins["memory"].append(name)
    fastest = min(FASTEST_PEERS, key=lambda name: costs[name].cpu)
    share = costs[OURS].cpu / costs[fastest].cpu
    ahead = "".join(f"\n  - Better in {measure}: {', '.join(names)}." for measure, names in wins.items() if names)
    return f"- On {comparison.corpus}, lshdedup takes {share:.2f} of the CPU time of {fastest}.{ahead}"


def publish_workers(corpus: Path, rounds: int) -> None:
    one, two = pipelines.two_workers(corpus, rounds)
    rows = [
        [count, f"{cost.wall:.1f} s", f"{one.wall / cost.wall:.2f}×", f"{cost.cpu:.1f} s", megabytes(cost.anonymous)]
        for count, cost in ((1, one), (2, two))
    ]
    publish("workers", table(["Workers", "Wall time", "Speed", "CPU", "Memory"], rows))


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


def main(wcxb: Path | None, rounds: int, resume: bool) -> None:
    folders = {corpus.name: corpus for corpus in (*corpora.available(wcxb), corpora.small())}
    if not resume:
        for corpus in folders.values():
            forget(corpus)
    comparisons = [compare(corpus, rounds) for name, corpus in folders.items() if name != "web"]
    draw([comparison.panel for comparison in comparisons], PAGE.with_suffix(".svg"))
    publish(
        "pages",
        table(HEADER, [row for comparison in comparisons for row in rows_of(comparison)]),
        "\n".join(map(verdict, comparisons)),
    )
    publish_workers(folders["debian"], rounds)
    if "web" in folders:
        publish_extraction(folders["web"])


def page_parser(description: str | None) -> argparse.ArgumentParser:
    parser = run_parser(description)
    parser.add_argument("--wcxb", type=Path, metavar="PATH", help="a WCXB checkout, or a .jsonl.xz of one")
    return parser


if __name__ == "__main__":
    main(**vars(page_parser(__doc__).parse_args()))
