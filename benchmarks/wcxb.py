"""Read the development split of WCXB, the Web Content Extraction Benchmark by Murrough Foley (CC-BY-4.0)."""

import gzip
import json
import lzma
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Labelled:
    id: str
    url: str
    type: str
    html: str
    main: str


def read_labelled(path: Path) -> list[Labelled]:
    """The pages of a checkout, or of a .jsonl.xz whose rows have the fields of `Labelled`."""
    if path.is_file():
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            return [Labelled(**json.loads(line)) for line in lines]
    labels = sorted(path.glob("dev/ground-truth/*.json"))
    if not labels:
        sys.exit(
            f"{path} has no dev/ground-truth/; give a checkout of Murrough-Foley/web-content-extraction-benchmark."
        )
    return [page for file in labels if (page := read_page(file)).main]


def read_page(labels: Path) -> Labelled:
    row = json.loads(labels.read_bytes())
    kind = (row.get("_internal") or {}).get("page_type") or "article"
    html = gzip.decompress((labels.parent.parent / "html" / f"{labels.stem}.html.gz").read_bytes())
    return Labelled(
        id=labels.stem,
        url=row.get("url") or "",
        type=kind.get("primary", "article") if isinstance(kind, dict) else kind,
        html=html.decode(errors="replace"),
        main=(row.get("ground_truth") or {}).get("main_content") or "",
    )
