"""A small corpus whose similarities are known, and the ways to read a report and run a server."""

import base64
import gzip
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from html import escape

from tests.texts import W

ARTICLE = W("a", 0, 204)
MAINS = {
    "https://news.example/story": ARTICLE,
    "https://news.example/story?print=1": ARTICLE,
    "https://mirror.example/copy-of-the-story": ARTICLE.replace("a100", "edited"),  # 0.951
    "https://blog.example/post": W("b", 0, 204),
    "https://blog.example/post-shortened": W("b", 0, 184),  # 0.9
    "https://blog.example/guide": W("g", 0, 204),
    "https://blog.example/guide-abridged": W("g", 0, 134),  # 0.65
    "https://blog.example/" + "long" * 40: W("u", 0, 204),
}
STORY, PRINT, COPY, POST, SHORTENED, GUIDE, ABRIDGED, LONER = MAINS
SELECTORS = 'header = "header"\nmain = "main"\nfooter = "footer"\n'


def page(main, title="A page", footer="Printed in 2025"):
    parts = {"header": "The Daily Example", "main": main, "footer": footer}
    body = "".join(f"<{tag}><p>{escape(text)}</p></{tag}>" for tag, text in parts.items())
    return f"<!doctype html><title>{escape(title)}</title>{body}"


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def data_of(report):
    parts = json.loads(re.search('id="data">(.*?)</script>', report.read_text())[1])["parts"]
    data = {name: json.loads(gzip.decompress(base64.b64decode(packed))) for name, packed in parts.items()}
    return data | data["summary"] | {"left_out": re.findall(r"<li>([\d,]+ of .*?)</li>", report.read_text())}


def marked(pair, kind):
    return [word for piece in pair["diff"] if piece["kind"] == kind for word in piece["text"].split()]


@contextmanager
def serving(index, *options):
    command = [sys.executable, "-m", "lshdedup", "serve", index, "--port", "0", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()
