"""Put measured figures into docs/benchmarks.md, between the two comments that name their section."""

import re

from benchmarks.measure import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"


def publish(section: str, *paragraphs: str) -> None:
    body = "\n\n".join(paragraphs)
    print(body, end="\n\n", flush=True)
    start, end = f"<!-- {section} -->", f"<!-- /{section} -->"
    page = re.sub(f"{start}.*{end}", lambda _: f"{start}\n{body}\n{end}", PAGE.read_text("utf-8"), flags=re.DOTALL)
    PAGE.write_text(page, "utf-8")
