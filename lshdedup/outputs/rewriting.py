"""Writing one source again, without some of its records."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

import orjson

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.outputs.parquet import Selection, rewrite_arrow, rewrite_parquet, write_frames
from lshdedup.pages import Page
from lshdedup.regions import body
from lshdedup.sources import ReadOptions, Source, arrays, delimited, jsonl
from lshdedup.sources.archives.frames import read_frames
from lshdedup.sources.compression import Codec, Stream, compressor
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
    dropped: Sequence[int]  # record numbers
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
    elif source.size is not None and not len(task.dropped):
        _copy(source, task.destination, check)
    elif source.format in DUMPS:
        with source.open() as file, storage.publish(task.destination) as out:
            if source.format in ("parquet", "arrow"):
                (rewrite_parquet if source.format == "parquet" else rewrite_arrow)(file, kept, out)
            else:
                _rewrite_stream(source, Stream(file), kept, out, options)
        if not kept.complete:  # what cannot be unpacked cannot be written again, and must not be lost
            _copy(source, f"{task.destination}.damaged", check)


class _Packer:
    """Writes through the compressor that the input had, if any."""

    def __init__(self, out: BinaryIO, codec: Codec | None, check: Callable[[], None]) -> None:
        self._out, self._codec, self._check = out, codec, check
        self._member: Any = None
        self._waiting = bytearray()

    def write(self, data: bytes) -> None:
        self._waiting += data
        if len(self._waiting) >= STEP:
            self._pack()

    def end_member(self) -> None:
        self._pack()
        if self._member:
            self._out.write(self._member.flush())
        self._member = None

    def _pack(self) -> None:
        self._check()
        if self._codec and not self._member:
            self._member = compressor(self._codec)
        self._out.write(self._member.compress(self._waiting) if self._member else self._waiting)
        self._waiting = bytearray()


def _rewrite_stream(source: Source, stream: Stream, kept: Selection, out: BinaryIO, options: ReadOptions) -> None:
    packer = _Packer(out, stream.codec if source.size is not None or suffix_of(source.path)[1] else None, kept.check)
    if source.format == "archive":
        _rewrite_archive(stream, kept, packer, options)
    else:
        lines = Lines(stream, source.format, options.limits)
        if source.format == "jsonl" and jsonl.is_array(lines):
            texts = arrays.with_only(lines, kept)
        else:
            pieces = delimited.split(lines, options) if source.format == "csv" else jsonl.split(lines)
            texts = (lines.encode(text) for number, text, _, _ in pieces if number in kept)
        for text in chain([lines.mark], texts):
            packer.write(text)
    packer.end_member()
    kept.complete = not stream.lossy


def _rewrite_archive(stream: Stream, kept: Selection, packer: _Packer, options: ReadOptions) -> None:
    """Each record is compressed by itself, which replay tools need in order to seek."""
    current = 0

    def echo(number: int, data: bytes) -> None:
        nonlocal current
        if number in kept:
            if current and number != current:
                packer.end_member()
            current = number
            packer.write(data)

    for _ in read_frames(stream, options.limits, echo):
        pass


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
