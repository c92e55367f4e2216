"""From text to clusters on one core: lshdedup beside MinHash libraries, on the debian corpus's visible text."""

import json
import sys
from pathlib import Path

import orjson

from benchmarks import corpora
from benchmarks.manual import publish
from benchmarks.measure import LSHDEDUP, megabytes, table, work_folder
from benchmarks.peers.readers import jsonl, list_pages, whole
from benchmarks.runs import PEER, best_of, forget, run_parser
from benchmarks.score import Truth, read_rows

ESTIMATE, EXACT = "lshdedup --estimate", "lshdedup"
SAMPLE_EVERY = 100
COMMANDS = {
    EXACT: [*LSHDEDUP, "dedup", "--json", "--workers", "1"],
    ESTIMATE: [*LSHDEDUP, "dedup", "--json", "--workers", "1", "--estimate"],
    "gaoya": [*PEER, "--matcher", "gaoya", "jsonl"],
    "FastSketchLSH": [*PEER, "--matcher", "fastsketchlsh", "jsonl"],
    "datasketch": [*PEER, "--matcher", "datasketch", "jsonl"],
}


def build() -> Path:
    """A folder with texts.jsonl, and a sample of it to warm up on."""
    folder = work_folder("text")
    if not (folder / "texts.jsonl").exists():
        pages = whole(list_pages(str(corpora.debian() / "pages")))
        rows = [orjson.dumps({"id": str(row), "text": " ".join(text.split())}) for row, (_, text) in enumerate(pages)]
        (folder / "sample.jsonl").write_bytes(b"\n".join(rows[::SAMPLE_EVERY]))
        (folder / "texts.part").write_bytes(b"\n".join(rows))
        (folder / "texts.part").rename(folder / "texts.jsonl")
    return folder


def main(rounds: int, resume: bool) -> None:
    folder = build()
    if not resume:
        forget(folder)
    commands: dict[str, list[str]] = {}
    for name, command in COMMANDS.items():
        commands[name] = [*command, "texts.jsonl"]
        commands[f"{name} warm"] = [
            sys.executable,
            "-m",
            "benchmarks.warm",
            "sample.jsonl",
            "texts.jsonl",
            *command[2:],
        ]
    runs = best_of(folder, rounds, commands)

    truth = Truth(dict(jsonl([str(folder / "texts.jsonl")])))
    size = sum(len(text.encode()) for text in truth.texts.values())
    cold = {name: runs[name].cost.cpu for name in COMMANDS}
    warm = {name: json.loads(runs[f"{name} warm"].output.read_bytes()) for name in COMMANDS}
    rows = []
    for name in COMMANDS:
        score = truth.score_dedup(read_rows(runs[name].output))
        times = (
            f"{each[name] / each[EXACT]:.2f}×" if name != EXACT else f"{each[name]:.1f} s" for each in (cold, warm)
        )
        memory = megabytes(runs[name].cost.anonymous)
        rows.append([f"`{name}`", *times, memory, f"{score.precision:.3f}, {score.recall:.3f}"])
    title = f"{len(truth.texts):,} texts, {megabytes(size)}"
    publish("text", table([title, "CPU time", "Warm", "Memory", "Precision, recall"], rows))


if __name__ == "__main__":
    main(**vars(run_parser(__doc__).parse_args()))
