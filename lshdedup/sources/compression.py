"""Compressed streams, read in bounded steps and past any damage."""

import bz2
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, BinaryIO, Literal

from isal import igzip_lib, isal_zlib  # twice as fast as zlib, and one process unpacks for all the workers

from lshdedup.sources.formats import looks_binary

Codec = Literal["gzip", "zstd", "bzip2", "xz"]

MAGIC: dict[Codec, bytes] = {"gzip": b"\x1f\x8b\x08", "zstd": b"\x28\xb5\x2f\xfd", "bzip2": b"BZh", "xz": b"\xfd7zXZ\0"}
ZSTD_SKIPPABLE = b"\x2a\x4d\x18"  # after one byte from 0x50 to 0x5f
ZSTD_DICTIONARY = b"\x5d" + ZSTD_SKIPPABLE  # the frame in which a .warc.zst carries its dictionary
DICTIONARY_LIMIT = 8 * 2**20
MAGIC_BYTES = 8
READ = 2**16
STEP = 2**18
HEAD = 2**16
SEARCH = 2**25
JSON_ROW = re.compile(rb"[\xef\xbb\xbf\s]*+\{.*\}\r?\n")
STRAY_BYTES = "stray bytes follow the compressed data"
CUT_OFF = "data is cut off"


class Stream(io.BufferedReader):
    """A file's content, unpacked if its first bytes say so. It seems to end at each damaged spot, until `resume`."""

    def __init__(self, file: BinaryIO) -> None:
        # The rows in a pipe may be far apart, so none of them waits for the next to fill a buffer.
        piped = isinstance(file, io.BufferedReader) and not file.seekable()
        start = file.read(MAGIC_BYTES if piped else READ)
        self.codec = codec_of(start)
        plain = chain([start], iter(partial(getattr(file, "read1" if piped else "read"), STEP), b""))
        self._pieces = pieces = _Pieces(_unpack(file, start, self.codec) if self.codec else plain)
        while len(pieces.held) < HEAD and not (piped and JSON_ROW.match(pieces.held)) and pieces.fetch():
            pass
        self.head = pieces.held[:HEAD]
        self.lossy = False  # some bytes of the file could not be unpacked
        self._first_damage: str | None = None
        super().__init__(pieces, STEP)

    def close(self) -> None:
        """The file is its opener's to close, and a text wrapper that is let go must not end the stream."""

    def resume(self) -> str | None:
        """After a short read: if damage was the cause, go past it and say what it was."""
        damage, self._pieces.damage = self._pieces.damage, None
        self.lossy |= bool(damage and not damage.endswith(CUT_OFF))
        self._first_damage = self._first_damage or damage
        return damage

    def find_damage(self, to_the_end: bool = True) -> str | None:
        """The first damage so far or further on. What seemed to be the wrong content may have been its work."""
        size = 0
        while self.codec and not self._first_damage and (to_the_end or size < SEARCH) and self.read(STEP):
            size += STEP
        return self._first_damage or self.resume()


def codec_of(start: bytes) -> Codec | None:
    if start[1:4] == ZSTD_SKIPPABLE and start[0] >> 4 == 5:
        return "zstd"
    return next((codec for codec, magic in MAGIC.items() if start.startswith(magic)), None)


def packed_with(content: bytes) -> str | None:
    """The compression of what should have been text, as when a server's answer was saved as it came."""
    if codec := codec_of(content):
        return codec
    for coding, name in (("deflate", "deflate"), ("br", "brotli")):
        start, _ = unpack_bare(content[:HEAD], coding, 1024)
        if len(start) >= min(len(content), 1024) and not looks_binary(start):
            return name
    return None


def unpack_bare(data: bytes, coding: str, limit: int) -> tuple[bytes, bool]:
    """For HTTP's codings without a magic number: the content, to a little over `limit`, and whether it is sound."""
    content = b""
    if coding == "br":
        from fastwarc.stream_io import BrotliReader

        reader, pieces = BrotliReader(io.BytesIO(data)), bytearray()
        try:
            while len(pieces) <= limit and (piece := reader.read(1024)):  # a read that fails loses all it had
                pieces += piece
        except OSError:
            return bytes(pieces), False
        return bytes(pieces), True
    if coding == "deflate":
        for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it with and without zlib's header
            try:
                content = (inflater := zlib.decompressobj(window)).decompress(data, limit + 1)
            except zlib.error:
                continue
            return content, inflater.eof or len(content) > limit
    return content, False


def compressor(codec: Codec) -> Any:
    """An object with `compress` and `flush` that writes one member."""
    if codec == "gzip":
        return isal_zlib.compressobj(wbits=31)
    if codec == "zstd":
        zstd = _zstd()
        return zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})
    return bz2.BZ2Compressor() if codec == "bzip2" else lzma.LZMACompressor()


def _decompressor(codec: Codec, dictionary: Any = None) -> tuple[Any, type[Exception]]:
    """An object like `bz2.BZ2Decompressor` that reads one member, and the exception that it raises."""
    if codec == "gzip":
        return igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP), igzip_lib.IsalError  # type: ignore[return-value]
    if codec == "zstd":
        return _zstd().ZstdDecompressor(dictionary), _zstd().ZstdError
    return (bz2.BZ2Decompressor(), OSError) if codec == "bzip2" else (lzma.LZMADecompressor(), lzma.LZMAError)


class _Pieces(io.RawIOBase):
    """Bytes as a file. A str among them names damage, at which the file stops for as long as `damage` holds it."""

    def __init__(self, pieces: Iterator[bytes | str]) -> None:
        self._pieces, self.held = pieces, b""
        self.damage: str | None = None

    def readable(self) -> bool:
        return True

    def fetch(self) -> bool:
        if isinstance(piece := self.damage or next(self._pieces, b""), str):
            self.damage, piece = piece, b""
        self.held += piece
        return bool(piece)

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), len(self.held)) if self.held or self.fetch() else 0
        buffer[:size], self.held = self.held[:size], self.held[size:]
        return size


def _unpack(file: BinaryIO, data: bytes, codec: Codec) -> Iterator[bytes | str]:
    """Member after member. Past a bad one, look for the next: in an archive, each record is a member."""
    dictionary = None
    if data.startswith(ZSTD_DICTIONARY) and (size := int.from_bytes(data[4:8], "little")) <= DICTIONARY_LIMIT:
        data += file.read(max(0, 8 + size - len(data)))
        dictionary = _read_dictionary(data[8 : 8 + size])
    healthy = True
    while data or (data := file.read(READ)):
        if not (data := data.lstrip(b"\0\r\n")):  # padding, as from a tape or a script's last `echo`
            continue
        if len(data) < 8:
            data += file.read(READ)
        if codec_of(data) != codec and not MAGIC[codec].startswith(data):
            if healthy:
                yield STRAY_BYTES
            healthy, data = False, _find(file, data, MAGIC[codec])
            continue
        (member, failure), fed = _decompressor(codec, dictionary), data
        try:
            while not member.eof:
                if member.needs_input and not data and not (data := file.read(READ)):
                    if healthy:
                        yield f"the {codec} {CUT_OFF}"
                    return
                fed = data or fed
                piece, data = member.decompress(data, STEP), b""
                if piece:
                    healthy = True
                    yield piece
            data = member.unused_data
        except failure as error:
            if healthy:
                yield f"the {codec} data is damaged ({error})"
            healthy, data = False, _find(file, fed[1:], MAGIC[codec])


def _find(file: BinaryIO, data: bytes, magic: bytes) -> bytes:
    while (place := data.find(magic)) < 0:
        if not (more := file.read(READ)):
            return b""
        data = data[-len(magic) :] + more
    return data[place:]


def _read_dictionary(data: bytes) -> Any:
    zstd = _zstd()
    try:
        if data.startswith(MAGIC["zstd"]):
            data = zstd.ZstdDecompressor().decompress(data, DICTIONARY_LIMIT)
        return zstd.ZstdDict(data)
    except (zstd.ZstdError, ValueError):
        return None  # the frames that need it will say so


def _zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
