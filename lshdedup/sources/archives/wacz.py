"""WACZ: a ZIP file of WARC files, or of several WACZ files, as Browsertrix packs a whole crawl."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, cast

from lshdedup import storage
from lshdedup.errors import PageError
from lshdedup.sources.formats import format_of, suffix_of

FAILURES = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError)
LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the two fields that come before the data


def list_members(path: str) -> list[tuple[tuple[str, ...], int]]:
    """The names that lead to each WARC file in a package, and its size. Raises PageError if there is none to read."""
    try:
        with storage.open_read(path) as file:
            members = sorted(_members(file, nested=False))
    except (*FAILURES, OSError) as error:
        cause = storage.explain(error) if isinstance(error, OSError) else error
        raise PageError(f"it cannot be read as a whole WACZ file ({cause})") from error
    paths = {"/".join(names) for names, _ in members}
    parts = {part for path in paths for part in path.split("/")}
    if len(paths) < len(members) or not parts.isdisjoint(("", ".", "..")):
        raise PageError("the WACZ file has names that repeat, or that lead out of it")
    if not members:
        raise PageError("the WACZ file holds no WARC file")
    return members


@contextmanager
def open_member(path: str, names: tuple[str, ...]) -> Iterator[BinaryIO]:
    """Raises OSError for any fault, as other files do."""
    with ExitStack() as stack:
        file = stack.enter_context(storage.open_read(path))
        try:
            for name in names:
                file = _open(file, zipfile.ZipFile(file), name)
        except (*FAILURES, KeyError) as error:
            raise OSError(f"{path} is damaged ({error})") from error
        try:
            yield file
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:  # a compressed member shows these as it is read
            raise OSError(f"{path} is damaged ({error})") from error


def check_member(file: BinaryIO) -> None:
    """Once a member has been read through. Raises OSError if it is damaged, as zipfile does for a compressed one."""
    if isinstance(stretch := getattr(file, "raw", None), _Stretch) and stretch.checksum != stretch.expected:
        raise OSError("it does not match its checksum in the WACZ file, so any of its records may be damaged")


def _members(file: BinaryIO, nested: bool) -> Iterator[tuple[tuple[str, ...], int]]:
    package = zipfile.ZipFile(file)
    for info in package.infolist():
        name = info.filename
        if format_of(name) != "archive":
            continue
        if suffix_of(name)[0] != "wacz":
            yield (name,), info.file_size
        elif nested:
            raise ValueError("WACZ files lie more than one deep in it")
        else:
            yield from (((name, *inner), size) for inner, size in _members(_open(file, package, name), nested=True))


def _open(file: BinaryIO, package: zipfile.ZipFile, name: str) -> BinaryIO:
    """WARC files are stored as they are. zipfile would lose good records with a bad one, and seek by reading."""
    info = package.getinfo(name)
    member = package.open(info)  # checks the member's own header
    if info.compress_type != zipfile.ZIP_STORED:
        return cast(BinaryIO, member)
    file.seek(info.header_offset)
    lengths = LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))
    return cast(BinaryIO, io.BufferedReader(_Stretch(file, file.tell() + sum(lengths), info.file_size, info.CRC)))


class _Stretch(io.RawIOBase):
    """Part of a file, as a file of its own."""

    def __init__(self, file: BinaryIO, start: int, size: int, checksum: int) -> None:
        self._file, self._start, self._size, self._place = file, start, size, 0
        self.expected, self.checksum = checksum, 0  # of what has been read, which holds if that was all, in order

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = max(0, offset + (0, self._place, self._size)[whence])
        return self._place

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._place)
        data = self._file.read(max(0, min(len(buffer), self._size - self._place)))
        buffer[: len(data)] = data
        self._place += len(data)
        self.checksum = zlib.crc32(data, self.checksum)
        return len(data)
