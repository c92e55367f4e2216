"""The formats of inputs, and how a file tells its format."""

from typing import Literal

# "other" is a page only if it begins as HTML does, "special" is no regular file, and "pages" are the run's Pages
# and dicts, as "frames" are its data frames.
Format = Literal[
    "html", "text", "other", "jsonl", "csv", "parquet", "arrow", "archive", "special", "unreadable", "pages", "frames"
]

PAGE_SUFFIXES: dict[str, Format] = dict.fromkeys(("html", "htm", "xhtml"), "html")
PAGE_SUFFIXES |= dict.fromkeys(("md", "markdown", "txt"), "text")
DUMP_SUFFIXES: dict[str, Format] = dict.fromkeys(("jsonl", "jsonlines", "jl", "ndjson", "json"), "jsonl")
DUMP_SUFFIXES |= {"csv": "csv", "tsv": "csv", "warc": "archive", "wet": "archive", "arc": "archive"}
DUMP_SUFFIXES |= {"parquet": "parquet", "pq": "parquet"}  # df.parquet.gzip tells how the columns inside are compressed
SUFFIXES = PAGE_SUFFIXES | DUMP_SUFFIXES
SUFFIXES |= {"arrow": "arrow", "arrows": "arrow", "feather": "arrow", "wacz": "archive"}
PACKED_SUFFIXES = ("gz", "gzip", "zst", "zstd", "bz2", "xz")
TABLES = ("jsonl", "csv", "parquet", "arrow")
DUMPS = (*TABLES, "archive")
IN_MEMORY = ("pages", "frames")
IN_TEXT = b"\t\n\v\f\r\x1b" + bytes(range(32, 256))


def suffix_of(path: str) -> tuple[str, bool]:
    """The suffix that tells a file's format, and whether that of a compressor follows it."""
    stem, dot, last = path.rpartition("/")[2].lower().rpartition(".")
    last = last.partition("?")[0]  # wget keeps a URL's query, as in train.parquet?download=true
    packed = last in PACKED_SUFFIXES and "." in stem
    return stem.rpartition(".")[2] if packed else dot and last, packed


def format_of(path: str) -> Format:
    if "._" in path and path.rpartition("/")[2].startswith("._"):  # macOS keeps a file's attributes under such a name
        return "other"
    suffix, packed = suffix_of(path)
    return (DUMP_SUFFIXES if packed else SUFFIXES).get(suffix) or "other"


def looks_binary(content: bytes) -> bool:
    return bool(content[:1024].translate(None, IN_TEXT)) and not content.startswith((b"\xff\xfe", b"\xfe\xff"))
