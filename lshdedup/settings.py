"""What sketches depend on, the limits on one page, and the checks on users' options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from lshdedup.errors import LshdedupError
from lshdedup.machine import default_workers

REGIONS = ("header", "nav", "main", "aside", "footer")
MAIN = REGIONS.index("main")
KEEP_RULES = ("best", "first", "oldest", "newest", "longest")
DEFAULT_THRESHOLD, LOWEST_THRESHOLD = 0.8, 0.3
TRIED_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)  # by `evaluate`
DEFAULT_SHINGLE, LONGEST_SHINGLE = 5, 13  # words
DEFAULT_MEMORY = "2GB"
SIGNATURE_LENGTH = 128
EXCLUDED_WORDS = 13  # the run of words by which `--exclude` drops a page
PASSAGE_WORDS = 20  # the shortest run of words that an index can find

TARGETS = (*REGIONS, "ignore", "watch")  # the keys of a config file that take CSS selectors
KEYS = (*TARGETS, "ignore_text")
Selectors = tuple[tuple[str, ...], ...]  # for each of KEYS
NO_SELECTORS: Selectors = ((),) * len(KEYS)


@dataclass(frozen=True)
class Settings:
    """Everything that a signature depends on. Sketches made under different settings are never compared."""

    shingle_size: int = DEFAULT_SHINGLE
    tokeniser: int = 1
    hash: int = 1
    scheme: str = "affine32"
    seed: int = 1
    signature_length: int = SIGNATURE_LENGTH
    normalization: int = 1  # of a text's body; see regions/body.py


@dataclass(frozen=True)
class Limits:
    """The most that one page may cost. A page past any of them becomes an `error` row."""

    page_bytes: int = 32 * 2**20  # after decompression
    page_seconds: float = 5.0  # of processor time
    page_memory: int = 700 * 2**20

    def __post_init__(self) -> None:
        if not (self.page_bytes > 0 and self.page_seconds > 0 and self.page_memory > 0):
            raise LshdedupError("The limits on a page's size, time and memory must be above zero.")


def parse_size(size: int | str) -> int:
    """Bytes in a size such as `2GB` or `512M`. Units are powers of 1024."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?", str(size).strip().lower())
    if not found:
        raise LshdedupError(f"{size!r} is not a size; write it like 512MB or 2GB.")
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " "))


def format_size(size: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if size < 1024:
            return f"{size:,.0f} {unit}" if unit == "bytes" or size >= 10 else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:,.1f} TB"


def check_memory(memory: int | str | None) -> int:
    size = parse_size(DEFAULT_MEMORY if memory is None else memory)
    if size < 256 * 2**20:
        raise LshdedupError(f"A memory of {format_size(size)} is too little; give at least 256MB.")
    return size


def check_workers(workers: int | None) -> int:
    if workers is None:
        return default_workers()
    if workers < 1:
        raise LshdedupError(f"The number of workers must be 1 or more, not {workers}.")
    return workers


def check_threshold(threshold: float) -> float:
    if not LOWEST_THRESHOLD <= threshold <= 1:
        raise LshdedupError(f"The threshold must be from {LOWEST_THRESHOLD} to 1, not {threshold:g}.")
    return float(threshold)


def check_shingle(shingle: int) -> int:
    if shingle not in range(1, LONGEST_SHINGLE + 1):
        raise LshdedupError(f"A shingle must have from 1 to {LONGEST_SHINGLE} words, not {shingle}.")
    return int(shingle)


def check_region(region: str) -> int:
    """The region's position in REGIONS."""
    if region not in REGIONS:
        raise LshdedupError(f"{region!r} is not a region; choose one of {', '.join(REGIONS)}.")
    return REGIONS.index(region)


@dataclass(frozen=True)
class Clustering:
    """The options by which pages are clustered."""

    threshold: float
    keep: str
    prefer: tuple[str, ...]
    workers: int
    memory: int
    words_only: bool

    @classmethod
    def checked(
        cls,
        threshold: float,
        keep: str,
        prefer: str | Sequence[str] | None,
        workers: int | None,
        memory: int | str | None,
        words_only: bool = False,
    ) -> Self:
        if keep not in KEEP_RULES:
            raise LshdedupError(f"{keep!r} is not a keep rule; choose one of {', '.join(KEEP_RULES)}.")
        globs = (prefer,) if isinstance(prefer, str) else tuple(prefer or ())
        resources = check_workers(workers), check_memory(memory)
        return cls(check_threshold(threshold), keep, globs, *resources, words_only)
