"""Run one peer's pipeline and print rows like those of `lshdedup dedup --json`, or the texts if no matcher is named."""

import argparse
import os
import sys

import orjson

from benchmarks.peers.matchers import MATCHERS
from benchmarks.peers.readers import READERS, list_pages

parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
parser.add_argument("reader", choices=READERS)
parser.add_argument("inputs", nargs="+", help="folders of pages, or files")
parser.add_argument("--matcher", choices=MATCHERS)
parser.add_argument("--part", nargs=2, type=int, default=(0, 1), metavar=("K", "N"), help="every Nth file from the Kth")
options = parser.parse_args()

paths = [path for name in options.inputs for path in (list_pages(name) if os.path.isdir(name) else [name])]
texts = READERS[options.reader](paths[options.part[0] :: options.part[1]])
if options.matcher:
    rows = (
        {"id": name, "status": "duplicate" if canonical else "kept", "canonical": canonical}
        for name, canonical in MATCHERS[options.matcher](texts)
    )
else:
    rows = ({"id": name, "text": text} for name, text in texts)
sys.stdout.buffer.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
