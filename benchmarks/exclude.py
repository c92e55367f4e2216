"""What `dedup --exclude` adds to a run on the debian corpus, beside datatrove's n-gram decontamination."""

import random
import re
from pathlib import Path

import orjson

from benchmarks import corpora, text
from benchmarks.measure import LSHDEDUP, megabytes, print_table, work_folder
from benchmarks.peers.readers import jsonl
from benchmarks.pipelines import datatrove_python
from benchmarks.runs import best_of, forget, run_parser

QUESTIONS, QUOTES = 100_000, 20
PIECES, PIECE_WORDS = 7, 6
WORD = re.compile("[A-Za-z0-9]+")


def write_questions(texts: Path, path: Path) -> Path:
    """Each is joined from short pieces of the corpus, so that near misses abound. A few are whole quotes."""
    pick = random.Random(0)
    sample = (WORD.findall(each) for _, each in jsonl([str(texts)]) if pick.random() < 0.1)
    sources = [words for words in sample if len(words) >= 100]

    def piece(length: int) -> str:
        words = pick.choice(sources)
        start = pick.randrange(len(words) - length)
        return " ".join(words[start : start + length])

    questions = [piece(PIECES * PIECE_WORDS) for _ in range(QUOTES)]
    questions += [" ".join(piece(PIECE_WORDS) for _ in range(PIECES)) for _ in range(QUESTIONS - QUOTES)]
    path.write_bytes(b"\n".join(orjson.dumps({"id": f"q{row}", "text": each}) for row, each in enumerate(questions)))
    return path


def main(rounds: int, resume: bool) -> None:
    folder, texts = work_folder("exclude"), text.build() / "texts.jsonl"
    if not resume:
        forget(folder)
    questions = write_questions(corpora.debian() / "truth.jsonl", folder / "questions.jsonl")
    commands: dict[str, list[str | Path]] = {}
    for name, source in {"text": texts, "HTML": corpora.debian() / "pages"}.items():
        commands[f"{name}: `dedup`"] = [*LSHDEDUP, "dedup", source, "--json", "--workers", "1"]
        commands[f"{name}: `dedup --exclude`"] = [*commands[f"{name}: `dedup`"], "--exclude", questions]
    commands["text: datatrove"] = [datatrove_python(), "-m", "benchmarks.peers.decontaminate", texts, questions]
    runs = best_of(folder, rounds, commands)
    rows = []
    for name, run in sorted(runs.items()):
        lines = run.output.read_bytes().splitlines()
        excluded = (
            len(lines) if "datatrove" in name else sum(orjson.loads(row)["status"] == "excluded" for row in lines)
        )
        plain = runs[f"{name.partition(':')[0]}: `dedup`"].cost.cpu
        cpu, memory = run.cost.cpu, megabytes(run.cost.anonymous)
        rows.append((name, f"{cpu:.1f} s", f"{cpu / plain:.2f}×", memory, f"{excluded:,}"))
    print_table((f"{QUESTIONS:,} questions", "CPU", "Against `dedup`", "Memory", "Pages excluded"), rows)


if __name__ == "__main__":
    main(**vars(run_parser(__doc__).parse_args()))
