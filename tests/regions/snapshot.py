"""The regions of some hundred pages, as each MODEL_VERSION splits them. Renew: `python -m tests.regions.snapshot`."""

import hashlib
import json
import sys
from pathlib import Path

from lshdedup.regions.rules import MODEL_VERSION
from tests.regions.pages import split
from tests.regions.varied import varied_page

SNAPSHOT = Path(__file__).with_name("snapshot.json")
PAGES = 600


def digest(html):
    found = split(html)
    return hashlib.sha256(b"\xff".join([*found.texts, b"guess" if found.guess else b""])).hexdigest()[:10]


def current():
    return {"model_version": MODEL_VERSION, "regions": [digest(varied_page(seed)) for seed in range(PAGES)]}


def moved(recorded, found):
    """The seeds of the recorded pages that are now split differently, or are missing."""
    return [seed for seed, old in enumerate(recorded["regions"]) if found["regions"][seed : seed + 1] != [old]]


def renew(path, found):
    recorded = json.loads(path.read_text())
    changed = len(moved(recorded, found))
    if changed and found["model_version"] <= recorded["model_version"]:
        sys.exit(
            f"{changed} pages are split differently than under version {recorded['model_version']}. "
            "Raise MODEL_VERSION in lshdedup/regions/rules.py, or undo the change."
        )
    path.write_text(json.dumps(found, indent=0) + "\n")
    print(f"Recorded {len(found['regions'])} pages under version {found['model_version']}; {changed} changed.")


if __name__ == "__main__":
    renew(SNAPSHOT, current())
