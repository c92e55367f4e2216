"""How time grows on the inputs that make LSH buckets huge: copies of one text, and texts that are much alike."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import orjson

from benchmarks import synthetic
from benchmarks.manual import publish
from benchmarks.measure import LSHDEDUP, megabytes, table, work_folder
from benchmarks.runs import best_of, compile_kernels, forget, run_parser
from benchmarks.score import read_rows

WORDS, SHARED = 200, 150


def copies(path: Path, count: int) -> set[str]:
    """Write the texts, and return the ids that should be dropped."""
    text, names = synthetic.text_of(0, words=WORDS), [synthetic.text_id(number) for number in range(count)]
    path.write_bytes(b"\n".join(orjson.dumps({"id": name, "text": text}) for name in names))
    return set(names[1:])


def lookalikes(path: Path, count: int) -> set[str]:
    synthetic.write_texts(path, count, words=WORDS, shared=SHARED)
    numbers = np.arange(count)
    return {synthetic.text_id(number) for number in numbers[synthetic.originals(numbers) != numbers]}


def growth(write: Callable[[Path, int], set[str]], most: int, rounds: int) -> list[list[str]]:
    folder, rows = work_folder("crowds"), []
    path = folder / "texts.jsonl"
    before, cpu_before = 0, 0.0
    for count in (most // 8, most // 4, most // 2, most):
        twins, name = write(path, count), f"{count:,} {write.__name__}"
        result = best_of(folder, rounds, {name: [*LSHDEDUP, "dedup", path, "--json", "--workers", "1"]})[name]
        dropped = {row["id"] for row in read_rows(result.output) if row["status"] == "duplicate"}
        cpu, memory = result.cost.cpu, megabytes(result.cost.anonymous)
        further = f"{(cpu - cpu_before) / (count - before) * 1e6:.0f} µs" if before else ""
        found = f"{len(dropped & twins):,} of {len(twins):,}"
        rows.append([name, f"{cpu:.1f} s", further, memory, found, f"{len(dropped - twins):,}"])
        before, cpu_before = count, cpu
    path.unlink()
    return rows


def main(rounds: int, resume: bool) -> None:
    if not resume:
        forget(work_folder("crowds"))
    compile_kernels()
    rows = growth(copies, 200_000, rounds) + growth(lookalikes, 100_000, rounds)
    publish("crowds", table(["Input", "CPU", "Each further text", "Memory", "Twins dropped", "Others dropped"], rows))


if __name__ == "__main__":
    main(**vars(run_parser(__doc__).parse_args()))
