"""Writing one source again, without some of its records."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

import orjson

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.errors import LshdedupError
from lshdedup.outputs.parquet import Selection, rewrite_arrow, rewrite_parquet, write_frames
from lshdedup.pages import Page
from lshdedup.regions import body
from lshdedup.sources import ReadOptions, Source, arrays, delimited, jsonl
from lshdedup.sources.archives.frames import read_frames
from lshdedup.sources.compression import Stream, compressor
from lshdedup.sources.formats import IN_MEMORY, suffix_of
from lshdedup.sources.lines import Lines
from lshdedup.sources.memory import plain, spooled_pages
from lshdedup.sources.reading import DUMPS
from lshdedup.sources.saved_datasets import read_state, write_state
from lshdedup.sources.source import valid_text

STEP = 2**20


@dataclass(frozen=True, slots=True)
class Rewrite:
    source: Source
    dropped: bytes  # 1 at the number of each record that goes; it may end with the last of them
    destination: str


def rewrite(task: Rewrite, options: ReadOptions, check: Callable[[], None] = lambda: None) -> None:
    """Safe to run again after a failure. `check` is called often, and may raise to stop the work."""
    source = task.source
    check()
    if source.size is not None:
        now = storage.describe(source.file)
        if now is None or now.modified != source.modified or (now.size != source.size and not source.member):
            raise LshdedupError(f"{source.path} changed during the run; run again once nothing is writing to it.")
    kept = Selection(task.dropped, check)
    if source.format in IN_MEMORY:
        with storage.publish(task.destination) as out:
            (_write_pages if source.format == "pages" else write_frames)(source, kept, out)
    elif source.format == "other" and (state := read_state(source)):
        write_state(state, task.destination)
    elif source.size is not None and 1 not in task.dropped:
        _copy(source, task.destination, check)
    elif source.format in DUMPS:
        with source.open() as file, storage.publish(task.destination) as out:
            if source.format in ("parquet", "arrow"):
                (rewrite_parquet if source.format == "parquet" else rewrite_arrow)(file, kept, out)
            else:
                _rewrite_stream(source, Stream(file), kept, out, options)
        if not kept.complete:  # what cannot be unpacked cannot be written again, and must not be lost
            _copy(source, f"{task.destination}.damaged", check)


def _rewrite_stream(source: Source, stream: Stream, kept: Selection, out: BinaryIO, options: ReadOptions) -> None:
    """It gets the input's compression. In an archive each record does by itself, so that replay tools can seek."""
    codec = stream.codec if source.size is not None or suffix_of(source.path)[1] else None
    member: Any = codec and compressor(codec)
    current = 0

    def write(number: int, data: bytes) -> None:
        nonlocal member, current
        if number in kept:
            if codec and current not in (0, number):
                out.write(member.flush())
                member = compressor(codec)
            current = number
            out.write(member.compress(data) if codec else data)

    if source.format == "archive":
        deque(read_frames(stream, options.limits, write), maxlen=0)
    else:
        lines = Lines(stream, source.format, options.limits)
        is_csv = source.format == "csv"
        pieces = delimited.split(lines, delimited.find_header(lines, options)) if is_csv else jsonl.split(lines)
        texts: Iterable[Any] = (text for number, text, _ in pieces if number in kept)
        texts = arrays.without_first_comma(texts) if not is_csv and arrays.START.match(lines.head) else texts
        for some in batched(chain([lines.mark], map(lines.encode, texts)), len, STEP):
            write(0, b"".join(some))
    out.write(member.flush() if codec else b"")
    kept.complete = not stream.lossy


def _write_pages(source: Source, kept: Selection, out: BinaryIO) -> None:
    from w3lib.encoding import html_to_unicode

    def spell(value: Any) -> Any:
        """What JSON has no type for. Bytes in a row are most likely its page."""
        if isinstance(value, bytes):
            return html_to_unicode(None, value)[1]
        return valid_text(str(value)) if plain(value) is value else plain(value)

    for number, page in enumerate(spooled_pages(source), 1):
        if number not in kept:
            continue
        if isinstance(page, Page):
            html = html_to_unicode(None, page.html, url=page.url)[1] if isinstance(page.html, bytes) else page.html
            text = body.decode_text(page.text, None) if isinstance(page.text, bytes) else page.text
            cells = {"id": page.id, "url": page.url, "at": page.at, "html": html, "text": text}
            page = {name: valid_text(str(value)) for name, value in cells.items() if value is not None}
        try:
            out.write(orjson.dumps(page, spell, orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS))
        except TypeError:  # a lone surrogate, or an integer of over 64 bits
            out.write(f"{json.dumps(page, default=spell, skipkeys=True)}\n".encode())


def _copy(source: Source, destination: str, check: Callable[[], None]) -> None:
    try:
        opened = source.open()
    except PermissionError:  # the run has named it as unreadable
        return
    with opened as file, storage.open_write(destination) as out:
        while data := file.read(STEP):
            check()
            out.write(data)
    if source.modified and not storage.is_remote(destination):
        with suppress(OSError):  # not every file system allows it
            os.utime(storage.native(destination), ns=(source.modified, source.modified))
