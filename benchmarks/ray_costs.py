"""`dedup --ray` against local workers, the cost of each stage, and a projection. It needs root, for namespaces."""

import json
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import corpora, ray_rig, synthetic
from benchmarks.measure import megabytes, print_table, work_folder
from benchmarks.runs import run_parser
from lshdedup.distributed.tasks import MEMORY_FOR_A_PAGE
from lshdedup.settings import DEFAULT_MEMORY, format_size, parse_size

WORKERS = 2
TEXTS = (1_000_000, 4_000_000)
PROJECTED = {"100 million pages": (10**8, 64), "3 billion pages": (3 * 10**9, 1024)}  # pages and cores


def probe(name: str, inputs: Path | list[Path], ray: bool = True, out: bool = True) -> dict:
    """Run once, unless a run of this name is already kept."""
    record = work_folder("runs", "ray") / f"{name}.json"
    if not record.exists():
        with ray_rig.Machine() as machine:
            (machine.folder / "scratch").mkdir()
            options = {"inputs": inputs, "workers": WORKERS, "scratch": "scratch", "out": "out" if out else None}
            options |= {"ray": "local"} if ray else {}
            (machine.folder / "job").write_text(json.dumps(options, default=str))
            record.write_text(machine.run(sys.executable, "-m", "benchmarks.ray_probe", "job").stdout)
    return json.loads(record.read_text())


def compare(pages: Path, rounds: int) -> None:
    runs = [[probe(f"{ray}-{number}", pages, ray, out=False) for ray in (False, True)] for number in range(rounds)]
    local, spread = (min(each, key=lambda run: run["wall"]) for each in zip(*runs, strict=True))
    if local["digest"] != spread["digest"]:
        sys.exit("The rows differ.")
    print_table(
        ["", "Local workers", "Ray", "Ratio"],
        [
            [name, f"{local[key]:.1f} s", f"{spread[key]:.1f} s", f"{spread[key] / local[key]:.2f}"]
            for name, key in (("Wall time", "wall"), ("CPU", "cpu"))
        ]
        + [["Starting Ray, not counted above", "", f"{spread['start_up']:.1f} s", ""]],
    )


def share_of(pages: Path, one_in: int) -> list[Path]:
    """Chosen by the file's name, so that a page's versions stay together."""
    return sorted(path for path in pages.rglob("*") if path.is_file() and zlib.crc32(path.name.encode()) % one_in == 0)


def probe_texts(count: int) -> dict:
    with TemporaryDirectory(dir=work_folder()) as folder:
        for start in range(0, count, 50_000):
            synthetic.write_texts(Path(folder, f"{start:09}.jsonl"), 50_000, start=start)
        return probe(f"texts-{count}", Path(folder))


def print_stages(runs: dict[str, dict]) -> None:
    def cell(figures: dict) -> str:
        return f"{figures['cpu']:.1f} / {figures['read'] / 1e6:,.1f} / {figures['written'] / 1e6:,.1f}"

    names = next(iter(runs.values()))["stages"]
    rows = [
        [name, *(cell(run["stages"][name]) if name in run["stages"] else "" for run in runs.values())] for name in names
    ]
    rows.append(["Size of the pages", *(megabytes(run["bytes"]) for run in runs.values())])
    rows.append(["Dropped", *(f"{run['dropped'] / run['pages']:.0%}" for run in runs.values())])
    rows.append(["Driver's CPU", *(f"{run['driver']['cpu']:.1f} s" for run in runs.values())])
    rows.append(["Driver's memory", *(megabytes(run["driver"]["memory"]) for run in runs.values())])
    rows.append(["Largest task's memory", *(megabytes(run["task_memory"]) for run in runs.values())])
    print_table(["Stage", *runs], rows)


def print_projection(pages: dict, fewer: dict, more: dict) -> None:
    """Bytes and reading go by the real pages. The rest goes by what a further text costs, free of fixed costs."""

    def further(measure) -> float:
        return (measure(more) - measure(fewer)) / (more["pages"] - fewer["pages"])

    def total(key: str) -> float:
        return sum(each[key] for each in pages["stages"].values()) / pages["pages"]

    def hours(seconds: float) -> str:
        return f"{seconds / 3600:,.1f} h" if seconds >= 3600 else f"{seconds / 60:.1f} min"

    driver = {key: further(lambda run, key=key: run["driver"][key]) for key in ("cpu", "memory", "rows")}
    lone = further(lambda run: run["stages"]["assign_components"]["cpu"])
    rows = pages["driver"]["rows"] / pages["pages"] + 8
    columns = {
        "One page": {
            "Input": format_size(pages["bytes"] / pages["pages"]),
            "CPU of all tasks": f"{total('cpu') * 1e6:,.0f} µs",
            "Scratch written": format_size(total("written")),
            "Scratch read": format_size(total("read")),
            "Driver's CPU": f"{driver['cpu'] * 1e6:.1f} µs",
            "Driver's memory": format_size(driver["memory"]),
            "Driver's disk": format_size(rows),
            "CPU of the components task": f"{lone * 1e6:.2f} µs",
        }
    }
    for name, (count, cores) in PROJECTED.items():
        ranges = max(cores, count // (parse_size(DEFAULT_MEMORY) // MEMORY_FOR_A_PAGE))
        columns[name] = {
            "Input": format_size(count * pages["bytes"] / pages["pages"]),
            "CPU of all tasks": hours(count * total("cpu")),
            "Scratch written": format_size(count * total("written")),
            "Scratch read": format_size(count * total("read")),
            "Driver's CPU": hours(count * driver["cpu"]),
            "Driver's memory": format_size(count * driver["memory"]),
            "Driver's disk": format_size(count * rows),
            "CPU of the components task": hours(count * lone),
            "Cores": f"{cores:,}",
            "Wall time from CPU alone": hours(count * (total("cpu") / cores + driver["cpu"] + lone)),
            "Ranges": f"{ranges:,}",
            "Sections in one exchange": f"{ranges**2:,}",
        }
    names = max(columns.values(), key=len)
    print_table(["", *columns], [[name, *(column.get(name, "") for column in columns.values())] for name in names])


def main(rounds: int, resume: bool) -> None:
    if reason := ray_rig.missing():
        sys.exit(reason)
    for record in () if resume else work_folder("runs", "ray").glob("*.json"):
        record.unlink()
    pages = corpora.debian() / "pages"
    probe("warm", ray_rig.ROOT / "data" / "sample")
    compare(pages, rounds)
    sizes = [probe(f"one-in-{n}", share_of(pages, n) if n > 1 else pages) for n in (4, 2, 1)]
    texts = [probe_texts(count) for count in TEXTS]
    print_stages(
        {f"{run['pages']:,} {kind}": run for kind, runs in (("pages", sizes), ("texts", texts)) for run in runs}
    )
    print_projection(sizes[-1], *texts)


if __name__ == "__main__":
    main(**vars(run_parser(__doc__).parse_args()))
