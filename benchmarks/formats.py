"""The debian corpus as a folder and as dumps: speed against the folder, and memory against the size of the dump."""

import io
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
from w3lib.encoding import html_to_unicode
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks import corpora
from benchmarks.measure import LSHDEDUP, megabytes, print_table, work_folder
from benchmarks.peers.readers import list_pages
from benchmarks.runs import best_of, forget, run_parser

Pages = Iterator[tuple[str, bytes]]
PARQUET_ROWS = 1000
QUARTER = 4


def write_warc(path: Path, pages: Pages) -> None:
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for url, content in pages:
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(content), http_headers=headers))


def rows(pages: Pages) -> Iterator[dict[str, str]]:
    return ({"url": url, "html": html_to_unicode(None, content)[1]} for url, content in pages)


def write_jsonl(path: Path, pages: Pages) -> None:
    with pa.output_stream(path, compression="zstd") as file:
        for row in rows(pages):
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def write_parquet(path: Path, pages: Pages) -> None:
    remaining = rows(pages)
    with pq.ParquetWriter(path, pa.schema({"url": pa.string(), "html": pa.string()})) as writer:
        while batch := list(islice(remaining, PARQUET_ROWS)):
            writer.write_table(pa.Table.from_pylist(batch))


WRITERS: dict[str, Callable[[Path, Pages], None]] = {
    "warc.gz": write_warc,
    "jsonl.zst": write_jsonl,
    "parquet": write_parquet,
}


def dump(suffix: str, every: int) -> Path:
    path, corpus = work_folder("formats") / f"every-{every}.{suffix}", corpora.debian()
    if not path.exists():
        files = map(Path, list_pages(str(corpus / "pages"))[::every])
        pages = ((f"https://example.org/{file.relative_to(corpus)}", file.read_bytes()) for file in files)
        WRITERS[suffix](path.with_suffix(".part"), pages)
        path.with_suffix(".part").rename(path)
    return path


def main(rounds: int, resume: bool) -> None:
    folder = work_folder("formats")
    if not resume:
        forget(folder)
    inputs = {"folder": corpora.debian() / "pages"}
    for suffix in WRITERS:
        inputs |= {suffix: dump(suffix, 1), f"{suffix} quarter": dump(suffix, QUARTER)}
    commands = {name: [*LSHDEDUP, "dedup", path, "--json", "--workers", "2"] for name, path in inputs.items()}
    costs = {name: run.cost for name, run in best_of(folder, rounds, commands, cores=2).items()}
    lines = []
    for name in ("folder", *WRITERS):
        cost, quarter = costs[name], costs.get(f"{name} quarter")
        speed = f"{costs['folder'].wall / cost.wall:.2f}×"
        memory = megabytes(cost.anonymous), megabytes(quarter.anonymous) if quarter else ""
        lines.append([name, f"{cost.wall:.1f} s", speed, f"{cost.cpu:.1f} s", *memory])
    print_table(["Input", "Wall time", "Speed", "CPU", "Memory", "Memory, a quarter of the pages"], lines)


if __name__ == "__main__":
    main(**vars(run_parser(__doc__).parse_args()))
