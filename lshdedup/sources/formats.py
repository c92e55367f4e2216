"""The formats of inputs, and how a file's name tells its format."""

from typing import Literal

# "other" is a page only if it begins as HTML does, "special" is no regular file, and "pages" are the run's Pages
# and dicts, as "frames" are its data frames.
Format = Literal[
    "html", "text", "other", "jsonl", "csv", "parquet", "arrow", "archive", "special", "unreadable", "pages", "frames"
]

PAGE_SUFFIXES: dict[str, Format] = {"html": "html", "htm": "html", "xhtml": "html"}
PAGE_SUFFIXES |= {"md": "text", "markdown": "text", "txt": "text"}
DUMP_SUFFIXES: dict[str, Format] = dict.fromkeys(("jsonl", "jsonlines", "jl", "ndjson", "json"), "jsonl")
DUMP_SUFFIXES |= {"csv": "csv", "tsv": "csv", "warc": "archive", "wet": "archive", "arc": "archive"}
PACKED_SUFFIXES = ("gz", "gzip", "zst", "zstd", "bz2", "xz")
TABLES = ("jsonl", "csv", "parquet", "arrow")
IN_MEMORY = ("pages", "frames")


def suffix_of(path: str) -> tuple[str, bool]:
    """The suffix that tells a file's format, and whether that of a compressor follows it."""
    parts = path.rpartition("/")[2].lower().split(".")[1:]
    if parts:
        parts[-1] = parts[-1].partition("?")[0]  # wget keeps a URL's query, as in train.parquet?download=true
    packed = len(parts) > 1 and parts[-1] in PACKED_SUFFIXES
    return parts[-1 - packed] if parts else "", packed


def format_of(path: str) -> Format:
    if path.rpartition("/")[2].startswith("._"):  # macOS keeps a file's attributes under its name with this prefix
        return "other"
    suffix, packed = suffix_of(path)
    if suffix in DUMP_SUFFIXES:
        return DUMP_SUFFIXES[suffix]
    if suffix in ("parquet", "pq"):  # a name such as df.parquet.gzip tells how the columns inside are compressed
        return "parquet"
    if suffix in ("arrow", "arrows", "feather") and not packed:
        return "arrow"
    if suffix == "wacz" and not packed:
        return "archive"
    return "other" if packed else PAGE_SUFFIXES.get(suffix, "other")
