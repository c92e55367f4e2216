"""The guide for crawlers, with the real Scrapy and datatrove."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from lshdedup import Index, Page
from tests.changes.site import NEW_FRAME, html
from tests.index.pages import dump, text
from tests.serving import serving

GUIDE = (Path(__file__).parents[2] / "docs" / "crawlers.md").read_text("utf-8")
EXAMPLE, SPIDER, PIPELINE = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)


def test_the_example(index, capsys):
    exec(EXAMPLE, {})
    assert f"```text\n{capsys.readouterr().out}```" in GUIDE


def test_scrapy(index):
    Path("spider.py").write_text(SPIDER)
    paths = "/old", "/story", "/reprint", "/data"
    site = {"/": html(0, extra="".join(f'<a href="{path}">More</a>' for path in paths)), "/old": html(1)}
    site |= {"/story": html(2), "/reprint": html(2, **NEW_FRAME), "/data": (200, {"Content-Type": "image/png"})}
    with Index("crawl").writer() as writer:
        writer.offer(Page("from an earlier crawl", html=html(1)))
    with serving(site) as address:
        command = f"scrapy runspider spider.py -a url={address}/ -O fresh.jsonl -L ERROR"
        command += " -s TELNETCONSOLE_ENABLED=0 -s COOKIES_ENABLED=0 -s HTTPPROXY_ENABLED=0"
        run = subprocess.run([sys.executable, "-m", *command.split()], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    fresh = sorted(
        json.loads(line)["url"].removeprefix(address) for line in Path("fresh.jsonl").read_text().splitlines()
    )
    assert fresh in (["/", "/reprint"], ["/", "/story"])
    assert Index("crawl").info().pages == 5


def test_datatrove(index):
    def run():
        exec(PIPELINE, {"__name__": "__main__"})
        rows = b"".join(gzip.decompress(file.read_bytes()) for file in sorted(Path("clean").iterdir())).splitlines()
        shutil.rmtree("clean")
        return [json.loads(row)["id"] for row in rows]

    os.mkdir("raw")
    dump("raw/1.jsonl", [Page("a", text=text(1)), Page("b", text=text(1, 1)), Page("c", text=text(2))])
    dump("raw/2.jsonl", [Page("d", text=text(2, 1)), Page("e", text=text(3))])
    assert run() == run() == ["a", "c", "e"]
