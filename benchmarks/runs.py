"""Measured runs whose output and cost stay in the work folder, so that a long benchmark can be resumed."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.measure import Cost, measure, work_folder

PEER = (sys.executable, "-m", "benchmarks.peers")
# Idle threads of these libraries spin, which would be charged to a tool that never asked for them.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
OFFLINE = {"HF_HUB_OFFLINE": "1", "TQDM_DISABLE": "1"}


@dataclass(frozen=True)
class Run:
    output: Path
    cost: Cost


def run(corpus: Path, name: str, command: Sequence[str | Path], cores: int = 1) -> Run:
    """Run a command in the corpus's folder, unless a run of this name is already kept."""
    folder = work_folder("runs", corpus.name)
    output, record = folder / f"{name}.jsonl", folder / f"{name}.cost"
    if not record.exists():
        cost = measure(command, cwd=corpus, stdout=output, env=ONE_THREAD | OFFLINE, cores=cores)
        record.write_text(json.dumps(asdict(cost)))
        print(f"{corpus.name}, {name}: {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s in all", file=sys.stderr)
    return Run(output, Cost(**json.loads(record.read_text())))
