"""Numbered texts that share no words, and ways to look into an index."""

import json
import time
from pathlib import Path

import duckdb

from lshdedup import Page
from tests.texts import W


def text(number, start=0):
    """Moving `start` by 1 leaves it 0.98 alike."""
    return W(f"t{number}x", start, start + 100)


def texts(numbers):
    return [Page(f"p{number}", text=text(number)) for number in numbers]


def dump(path, pages):
    Path(path).write_text("".join(json.dumps({"id": page.id, "text": page.text}) + "\n" for page in pages))
    return path


def like(index, words, **options):
    return [match.id for match in index.similar(Page("query", text=words), **options)]


def finds_itself(index, numbers):
    return [(match.query, match.id) for match in index.similar(texts(numbers))] == [(f"p{n}", f"p{n}") for n in numbers]


def sql(query, folder="index"):
    with duckdb.connect(f"{folder}/index.duckdb", read_only=query.lstrip().startswith("SELECT")) as db:
        return db.execute(query).fetchall()


def files(folder):
    return {str(file): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def wait_until(condition):
    """The deadline only keeps a broken test from hanging; benchmarks/offers.py measures the delay."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
