"""How time grows on the inputs that make LSH buckets huge: copies, lookalikes, and the pages of one large site."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import orjson

from benchmarks import synthetic
from benchmarks.measure import LSHDEDUP, megabytes, print_table, work_folder
from benchmarks.runs import best_of, forget, run_parser
from benchmarks.score import read_rows

WORDS, SHARED = 200, 150
PAGE = (
    "<title>{name}</title><header><a href=/>The site</a></header><nav><a href=/a>First</a></nav>"
    "<main><h1>{name}</h1>{content}<p>{notice}</p></main><footer>Page served at {number}</footer>"
)


def copies(path: Path, count: int) -> set[str]:
    """Write the texts, and return the ids that should be dropped."""
    text, names = synthetic.text_of(0, words=WORDS), [synthetic.text_id(number) for number in range(count)]
    path.write_bytes(b"\n".join(orjson.dumps({"id": name, "text": text}) for name in names))
    return set(names[1:])


def lookalikes(path: Path, count: int) -> set[str]:
    synthetic.write_texts(path, count, words=WORDS, shared=SHARED)
    numbers = np.arange(count)
    return {synthetic.text_id(number) for number in numbers[synthetic.originals(numbers) != numbers]}


def posts(path: Path, count: int) -> set[str]:
    """Each has 30 words of its own above the site's notice."""
    return _write_site(path, count, "<p>{text}</p>")


def pictures(path: Path, count: int) -> set[str]:
    """Each has only a name and a picture of its own, so all have nearly the same text."""
    return _write_site(path, count, "<img src=/{original}.png>")


def _write_site(path: Path, count: int, content: str) -> set[str]:
    """Every tenth page is a recrawl of an earlier one."""
    notice, twins = synthetic.text_of(0, words=SHARED, seed=1), set()
    with open(path, "wb") as file:
        for first in range(0, count, synthetic.BATCH):
            numbers = np.arange(first, min(first + synthetic.BATCH, count))
            originals = synthetic.originals(numbers)
            texts = synthetic.spell(originals, synthetic.WORDS, 0, 0)
            for number, original, letters in zip(numbers.tolist(), originals.tolist(), texts, strict=True):
                text, name = letters.tobytes().decode(), synthetic.text_id(number)
                own = content.format(text=text, original=original)
                html = PAGE.format(name=text[-17:], content=own, notice=notice, number=number)
                file.write(orjson.dumps({"id": name, "html": html}) + b"\n")
                twins |= {name} if number != original else set()
    return twins


def growth(write: Callable[[Path, int], set[str]], most: int, rounds: int) -> list[list[str]]:
    folder, rows = work_folder("crowds"), []
    path = folder / "texts.jsonl"
    before, cpu_before = 0, 0.0
    for count in (most // 16, most // 4, most):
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
    rows = growth(copies, 200_000, rounds) + growth(lookalikes, 100_000, rounds)
    rows += growth(posts, 1_000_000, 1) + growth(pictures, 1_000_000, 1)
    print_table(["Input", "CPU", "Each further page", "Memory", "Twins dropped", "Others dropped"], rows)


if __name__ == "__main__":
    main(**vars(run_parser(__doc__).parse_args()))
