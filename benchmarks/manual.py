"""Put measured figures into docs/benchmarks.md, between the two comments that name their section."""

import sys

from benchmarks.measure import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"


def publish(section: str, *paragraphs: str) -> None:
    body = "\n\n".join(paragraphs)
    print(body, end="\n\n", flush=True)
    start, end = f"<!-- {section} -->", f"<!-- /{section} -->"
    before, _, rest = PAGE.read_text("utf-8").partition(start)
    if end not in rest:
        sys.exit(f"{PAGE} has no place for these figures; add {start} and {end}.")
    PAGE.write_text(f"{before}{start}\n{body}\n{end}{rest.partition(end)[2]}", "utf-8")
