"""The server under 16 clients on loopback, at rest and during `add`, and the size of a report, for a million pages."""

import argparse
import html
import json
import random
import re
import shutil
import subprocess
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.measure import LSHDEDUP, measure, megabytes, print_table, work_folder
from benchmarks.synthetic import originals, text_id, text_of, write_texts

CLIENTS = 16
REST_SECONDS = 15
REPEATS = 20
LOADS = {  # the shares of each kind of request
    "Searching": {"similar, text": 1, "similar, id": 1},
    "Browsing": {"similar, text": 6, "similar, id": 4, "similar, HTML": 3, "compare": 3, "page": 2, "clusters": 2},
}


class Client:
    """Each request is about one of the texts, and says whether the answer was the right one."""

    def __init__(self, url: str) -> None:
        self._connection = HTTPConnection(urlsplit(url).netloc, timeout=300)

    def close(self) -> None:
        self._connection.close()

    def ask(self, kind: str, number: int) -> bool:
        twin = number // 10 * 10 + 9
        original = text_id(originals(np.array(twin)).item())
        try:
            match kind:
                case "similar, text":
                    return text_id(number) in self._similar(text=text_of(number))
                case "similar, HTML":
                    return text_id(number) in self._similar(html=f"<main><p>{text_of(number)}</p></main>")
                case "similar, id":
                    return original in self._similar(id=text_id(twin))
                case "compare":
                    return self._call(f"compare?a={original}&b={text_id(twin)}")["similarity"] == 25 / 27
                case "page":
                    return self._call(f"page?id={text_id(number)}")["texts"]["main"].strip() == text_of(number)
                case "changes":
                    return self._call("changes")["more"]
                case _:
                    return len(self._call(f"clusters?offset={number // 20}&limit=20")["clusters"]) == 20
        except (OSError, HTTPException, KeyError, ValueError):  # an error's answer has none of these keys
            self.close()
            return False

    def _similar(self, **query: str) -> list[str]:
        return [match["id"] for match in self._call("similar", json.dumps(query).encode())["matches"]]

    def _call(self, path: str, body: bytes | None = None) -> dict:
        self._connection.request("POST" if body else "GET", f"/api/{path}", body, {"Content-Type": "application/json"})
        return json.load(self._connection.getresponse())


@contextmanager
def serving(index: Path) -> Iterator[tuple[str, psutil.Process]]:
    with subprocess.Popen([*LSHDEDUP, "serve", index, "--port", "0", "--json"], stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"], psutil.Process(server.pid)
        finally:
            server.terminate()


def under_load(url: str, shares: dict[str, int], count: int, during: Callable[[], object]) -> list[tuple[str, ...]]:
    """Every client sends its next request as soon as it has an answer, for as long as `during` runs."""
    done = threading.Event()

    def requests(seed: int) -> list[tuple[str, float, bool]]:
        lots, made = random.Random(seed), []
        with closing(Client(url)) as client:
            while not done.is_set():
                [kind], started = lots.choices(list(shares), list(shares.values())), time.perf_counter()
                right = client.ask(kind, lots.randrange(count))
                made.append((kind, time.perf_counter() - started, right))
        return made

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = threads.map(requests, range(CLIENTS))
        try:
            during()
        finally:
            done.set()
    seconds, waits, errors = time.perf_counter() - started, defaultdict(list), Counter()
    for kind, wait, right in (request for client in clients for request in client):
        waits[kind].append(wait)
        errors[kind] += not right
    return [
        (
            kind,
            f"{len(waits[kind]) / seconds:,.0f}",
            *(f"{wait * 1e3:,.0f} ms" for wait in np.percentile(waits[kind], (50, 99, 100))),
            f"{errors[kind]:,} of {len(waits[kind]):,}",
        )
        for kind in shares
    ]


def load(name: str, original: Path, count: int, more: Path, added: int) -> None:
    index, shares = original.with_name("written"), LOADS[name]
    shutil.rmtree(index, ignore_errors=True)
    shutil.copytree(original, index)
    costs = []
    with serving(index) as (url, _):
        with closing(Client(url)) as client:
            for kind in shares:  # starts a parser, and clusters the index
                client.ask(kind, 0)
        phases = {
            "at rest": lambda: time.sleep(REST_SECONDS),
            "during `add`": lambda: costs.append(measure([*LSHDEDUP, "add", index, more, "--keep-text"])),
        }
        rows = [
            (f"{kind}, {phase}", *figures)
            for phase, during in phases.items()
            for kind, *figures in under_load(url, shares, count, during)
        ]
        with closing(Client(url)) as client:
            seen = client.ask("similar, text", count + added - 1)
    print_table((name, "A second", "Median", "99%", "Longest", "Errors"), sorted(rows))
    print(f"Adding {added:,} pages took {costs[0].wall:.0f} s; the last was {'' if seen else 'NOT '}found.\n")
    shutil.rmtree(index)


def alone(index: Path, count: int) -> None:
    rows = []
    with serving(index) as (url, server), closing(Client(url)) as client:
        for kind in (*LOADS["Browsing"], "changes"):
            waits, used = [], []
            for number in random.Random(0).sample(range(count), 1 + REPEATS):
                started = time.perf_counter()
                if not client.ask(kind, number):
                    raise SystemExit(f"The answer to `{kind}` was wrong.")
                waits.append(time.perf_counter() - started)
                used.append(sum(server.cpu_times()[:2]))
            seconds = waits[0], np.median(waits[1:]), (used[-1] - used[0]) / REPEATS
            rows.append((kind, *(f"{each * 1e3:,.1f} ms" for each in seconds)))
    print_table(("One client", "First request", "Median after", "Server's CPU time"), rows)


def reports(texts: Path, index: Path, count: int) -> None:
    out, rows = index.with_name("report.html"), []
    for name, command in {
        "`dedup`": ("dedup", texts),
        "`dedup --report`": ("dedup", texts, "--report", out),
        "`report`": ("report", index, "--out", out),
    }.items():
        cost = measure([*LSHDEDUP, *command])
        size = f"{out.stat().st_size / 1e6:.2f} MB" if out in command else ""
        rows.append((name, f"{cost.cpu:.0f} s", megabytes(cost.anonymous), size))
    print_table((f"{count:,} pages", "CPU time", "Memory", "Report"), rows)
    for line in re.findall("<li>(.*?)</li>", "".join(re.findall('<ul id="left-out">.*', out.read_text()))):
        print(f"Left out: {html.unescape(line)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10**6)
    parser.add_argument("--only", choices=["Alone", *LOADS, "Reports"])
    parser.add_argument("--resume", action="store_true", help="use the index of an earlier run")
    options = parser.parse_args()
    count, folder = options.pages, work_folder("serve", str(options.pages))
    texts, index = write_texts(folder / "texts.jsonl", count), folder / "index"
    if not (options.resume and index.exists()):
        shutil.rmtree(index, ignore_errors=True)
        measure([*LSHDEDUP, "add", index, texts, "--keep-text"])
    more = write_texts(folder / "more.jsonl", count // 4, start=count)
    if options.only in (None, "Alone"):
        alone(index, count)
    for name in LOADS:
        if options.only in (None, name):
            load(name, index, count, more, count // 4)
    if options.only in (None, "Reports"):
        reports(texts, index, count)


if __name__ == "__main__":
    main()
