"""Measured runs whose output and cost stay in the work folder, so that a long benchmark can be resumed."""

import argparse
import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.measure import Cost, measure, work_folder
from lshdedup.sketches.workers import ENVIRONMENT

PEER = (sys.executable, "-m", "benchmarks.peers")
# Peers get the allocator settings that lshdedup gives its own workers, no idle threads, and no network.
PEER_ENVIRONMENT = ENVIRONMENT | {"RAYON_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "TQDM_DISABLE": "1"}


@dataclass(frozen=True)
class Run:
    output: Path
    cost: Cost


def run(corpus: Path, name: str, command: Sequence[str | Path], cores: int = 1) -> Run:
    """Run a command in the corpus's folder, unless a run of this name is already kept."""
    folder = work_folder("runs", corpus.name)
    output, record = folder / f"{name}.jsonl", folder / f"{name}.cost"
    if not record.exists():
        env = PEER_ENVIRONMENT if any(str(part).startswith(PEER[-1]) for part in command) else None
        cost = measure(command, cwd=corpus, stdout=output, env=env, cores=cores)
        record.write_text(json.dumps(asdict(cost)))
        print(f"{corpus.name}, {name}: {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s in all", file=sys.stderr)
    return Run(output, Cost(**json.loads(record.read_text())))


def best_of(corpus: Path, rounds: int, commands: Mapping[str, Sequence[str | Path]], cores: int = 1) -> dict[str, Run]:
    """Run the commands in turn, several times, and take each one's quickest run: noise only ever adds time."""
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for number in range(1, rounds + 1):
        for name, command in commands.items():
            runs[name].append(run(corpus, re.sub(r"\W+", "-", f"{name} {number}"), command, cores))
    return {
        name: min(each, key=lambda one: one.cost.cpu if cores == 1 else one.cost.wall) for name, each in runs.items()
    }


def forget(corpus: Path) -> None:
    for record in work_folder("runs", corpus.name).glob("*.cost"):
        record.unlink()


def run_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each quick command (default: 3)")
    parser.add_argument("--resume", action="store_true", help="use the runs that are already in the work folder")
    return parser
