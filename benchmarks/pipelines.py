"""The pipelines that are compared on pages, and how each one is run."""

import math
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import LSHDEDUP, Cost, work_folder
from benchmarks.runs import PEER, Run, best_of, run

OURS, FLOOR = "lshdedup", "lexbor parse alone"
FASTEST_PEERS = ("resiliparse + rensa", "resiliparse + gaoya", "turbohtml + gaoya", "turbohtml + FastSketchLSH")
DEDUP = (*LSHDEDUP, "dedup", "pages", "--json", "--workers")
PART_BYTES = 50_000_000  # about a minute of trafilatura
DATATROVE = (
    "datatrove==0.10.1",
    "orjson==3.13.0",
    "regex==2026.12.23",
    "resiliparse==2.1.0",
    "tokenizers==1.0.0",
    "xxhash==3.8.2",
)


def page_bytes(corpus: Path) -> int:
    return sum(path.stat().st_size for path in (corpus / "pages").rglob("*") if path.is_file())


def datatrove_python() -> Path:
    """An environment of its own keeps its many dependencies out of the project's."""
    folder = work_folder("datatrove-env")
    python, installed = folder / "bin" / "python", folder / "installed"
    if not installed.exists():
        venv.create(folder, with_pip=True)
        if subprocess.run([python, "-m", "pip", "install", "--quiet", *DATATROVE]).returncode:
            sys.exit(f"pip could not install datatrove in {folder}.")
        installed.touch()
    return python


def in_sequence(steps: Sequence[Run]) -> Run:
    """The last step's output, at the cost of them all."""
    costs = [step.cost for step in steps]
    wall, cpu = sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs)
    anonymous, resident = max(cost.anonymous for cost in costs), max(cost.resident for cost in costs)
    return Run(steps[-1].output, Cost(wall, cpu, anonymous, resident))


def trafilatura_parts(corpus: Path) -> list[Run]:
    parts = math.ceil(page_bytes(corpus) / PART_BYTES)
    return [
        run(corpus, f"trafilatura-{part}", [*PEER, "trafilatura", "pages", "--part", str(part), str(parts)])
        for part in range(parts)
    ]


def slow_pipelines(corpus: Path) -> dict[str, Run]:
    """Run once each: they are too far behind for noise to change the order."""
    parts = trafilatura_parts(corpus)
    after_trafilatura = [*PEER, "jsonl", *(part.output for part in parts), "--matcher", "datasketch"]
    datatrove = [datatrove_python(), *PEER[1:], "resiliparse", "pages", "--matcher", "datatrove"]
    return {
        "resiliparse + datatrove": run(corpus, "resiliparse-datatrove", datatrove),
        "trafilatura + datasketch": in_sequence([*parts, run(corpus, "trafilatura-datasketch", after_trafilatura)]),
        "whole page + datasketch": run(
            corpus, "whole-datasketch", [*PEER, "whole", "pages", "--matcher", "datasketch"]
        ),
    }


def fast_pipelines(corpus: Path, rounds: int) -> dict[str, Run]:
    commands = {OURS: [*DEDUP, "1"]}
    for name in FASTEST_PEERS:
        reader, matcher = name.lower().split(" + ")
        commands[name] = [*PEER, reader, "pages", "--matcher", matcher]
    return best_of(corpus, rounds, commands | {FLOOR: [*PEER, "lexbor", "pages"]})


def two_workers(corpus: Path, rounds: int) -> tuple[Cost, Cost]:
    """The cost with one worker and with two. Both may use two cores, so the first has one to spare."""
    runs = best_of(corpus, rounds, {"one worker": [*DEDUP, "1"], "two workers": [*DEDUP, "2"]}, cores=2)
    return runs["one worker"].cost, runs["two workers"].cost


def extractions(corpus: Path) -> dict[str, list[Run]]:
    """Each peer extractor's texts."""
    readers = {"whole page": "whole", "resiliparse": "resiliparse", "turbohtml": "turbohtml"}
    quick = {name: [run(corpus, reader, [*PEER, reader, "pages"])] for name, reader in readers.items()}
    return quick | {"trafilatura": trafilatura_parts(corpus)}
