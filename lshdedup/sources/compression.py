"""Compressed streams, read in bounded steps and past any damage."""

import bz2
import io
import lzma
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, BinaryIO, Literal, NamedTuple

from isal import igzip_lib, isal_zlib  # twice as fast as zlib, and one process unpacks for all the workers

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
IN_TEXT = b"\t\n\v\f\r\x1b" + bytes(range(32, 256))
JSON_ROW = re.compile(rb"[\xef\xbb\xbf\s]*+\{.*\}\r?\n")
STRAY_BYTES = "stray bytes follow the compressed data"


class Damage(NamedTuple):
    reason: str
    lossy: bool  # some bytes of the file could not be unpacked


class Stream(io.BufferedReader):
    """A file's content, unpacked if its first bytes say so. It seems to end at each damaged spot, until `resume`."""

    def __init__(self, file: BinaryIO) -> None:
        # The rows in a pipe may be far apart, so none of them waits for the next to fill a buffer.
        piped = isinstance(file, io.BufferedReader) and not file.seekable()
        start = file.read(MAGIC_BYTES if piped else READ)
        self.codec = codec_of(start)
        read = file.read1 if piped else file.read  # type: ignore[attr-defined]
        self._pieces = _Pieces(_unpack(file, start, self.codec) if self.codec else _pass(read, start))
        self.head = self._pieces.look_ahead(HEAD, piped)
        self.lossy = False
        self._first_damage: str | None = None
        super().__init__(self._pieces, STEP)

    def close(self) -> None:
        """The file is its opener's to close, and a text wrapper that is let go must not end the stream."""

    def resume(self) -> str | None:
        """After a short read: if damage was the cause, go past it and say what it was."""
        damage, self._pieces.damage = self._pieces.damage, None
        self.lossy |= bool(damage and damage.lossy)
        self._first_damage = self._first_damage or (damage and damage.reason)
        return damage.reason if damage else None

    def find_damage(self, to_the_end: bool = True) -> str | None:
        """The first damage so far or further on. What seemed to be the wrong content may have been its work."""
        size = 0
        while self.codec and not self._first_damage and (to_the_end or size < SEARCH) and self.read(STEP):
            size += STEP
        self.resume()
        return self._first_damage


def codec_of(start: bytes) -> Codec | None:
    if start[1:4] == ZSTD_SKIPPABLE and start[0] >> 4 == 5:
        return "zstd"
    return next((codec for codec, magic in MAGIC.items() if start.startswith(magic)), None)


def looks_binary(content: bytes) -> bool:
    return bool(content[:1024].translate(None, IN_TEXT)) and not content.startswith((b"\xff\xfe", b"\xfe\xff"))


def packed_with(content: bytes) -> str | None:
    """The compression of what should have been text, as when a server's answer was saved as it came."""
    if not looks_binary(content):
        return None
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


def decompressor(codec: Codec, dictionary: Any = None) -> tuple[Any, type[Exception]]:
    """An object like `bz2.BZ2Decompressor` that reads one member, and the exception that it raises."""
    if codec == "gzip":
        return igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP), igzip_lib.IsalError  # type: ignore[return-value]
    if codec == "zstd":
        return _zstd().ZstdDecompressor(dictionary), _zstd().ZstdError
    return (bz2.BZ2Decompressor(), OSError) if codec == "bzip2" else (lzma.LZMADecompressor(), lzma.LZMAError)


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes | Damage]) -> None:
        self._pieces = pieces
        self._ahead: deque[bytes | Damage] = deque()
        self.damage: Damage | None = None

    def readable(self) -> bool:
        return True

    def look_ahead(self, size: int, to_first_row: bool) -> bytes:
        head = bytearray()
        for piece in self._pieces:
            self._ahead.append(piece)
            if isinstance(piece, Damage):
                break
            head += piece
            if len(head) >= size or (to_first_row and JSON_ROW.match(head)):
                break
        return bytes(head[:size])

    def readinto(self, buffer: Any) -> int:
        if self.damage:
            return 0
        piece = self._ahead.popleft() if self._ahead else next(self._pieces, b"")
        if isinstance(piece, Damage):
            self.damage = piece
            return 0
        if len(piece) > len(buffer):
            self._ahead.appendleft(piece[len(buffer) :])
            piece = piece[: len(buffer)]
        buffer[: len(piece)] = piece
        return len(piece)


def _pass(read: Callable[[int], bytes], data: bytes) -> Iterator[bytes]:
    while data:
        yield data
        data = read(STEP)


def _unpack(file: BinaryIO, data: bytes, codec: Codec) -> Iterator[bytes | Damage]:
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
                yield Damage(STRAY_BYTES, lossy=True)
            healthy, data = False, _find(file, data, MAGIC[codec])
            continue
        member, failure = decompressor(codec, dictionary)
        try:
            while not member.eof:
                if member.needs_input and not data and not (data := file.read(READ)):
                    if healthy:
                        yield Damage(f"the {codec} data is cut off", lossy=False)
                    return
                if member.needs_input:
                    fed, data = data, b""
                    piece = member.decompress(fed, STEP)
                else:
                    piece = member.decompress(b"", STEP)
                if piece:
                    healthy = True
                    yield piece
            data = member.unused_data
        except failure as error:
            if healthy:
                yield Damage(f"the {codec} data is damaged ({error})", lossy=True)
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
