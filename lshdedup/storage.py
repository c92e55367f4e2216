"""Opening, listing and writing files, on local disks and under s3:// URLs. No other URL is ever fetched.

Paths here are valid Unicode, so that they can be stored and printed: `normalise` spells a byte of a file name that
is not UTF-8 as `\\xe9`, and `native` turns it back.
"""

import io
import os
import posixpath
import re
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, BinaryIO, Literal, NamedTuple, cast

from lshdedup.errors import LshdedupError

S3 = "s3://"
URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
TO_ESCAPE = re.compile(r"[\udc80-\udcff]|\\(?=x(?:5c|[89a-f][0-9a-f]))")
ESCAPED = re.compile(r"\\x(5c|[89a-f][0-9a-f])")
REMOTE_BUFFER = 8 * 2**20  # each read of an object is a request
# pyarrow uploads parts of 10 MiB, and S3 takes 10,000 of them. The margin is for a file that grows as it is written.
LARGEST_OBJECT = 90 * 2**30
READ_STEP, COPY_STEP = 2**18, 64 * 2**20


class Entry(NamedTuple):
    path: str
    kind: Literal["file", "folder", "stream", "unreadable"]  # a stream is a pipe, a device or a socket
    size: int = 0
    modified: int = 0  # nanoseconds since 1970
    link: bool = False
    error: str | None = None


def is_remote(path: str) -> bool:
    return path.startswith(S3)


def normalise(path: str | os.PathLike[str]) -> str:
    """The form of a user's path that ids start with and that the functions here take."""
    path = os.fspath(path)
    if is_remote(path):
        return path.rstrip("/")
    if URL.match(path):
        raise LshdedupError(f"{path} is a URL, and lshdedup fetches none but s3://; download it and give the file.")
    if not path or "\0" in path:
        raise LshdedupError(f"{path!r} is not a path; name a file or folder.")
    short = os.path.normpath(path)
    if ".." in path and os.path.realpath(short) != os.path.realpath(path):  # `link/..` is not the folder of `link`
        short = os.path.realpath(path)
    return _escape(short)


def native(path: str) -> str:
    """The path as the operating system knows it."""
    if "\\x" not in path:
        return path
    return ESCAPED.sub(lambda found: "\\" if found[1] == "5c" else chr(0xDC00 + int(found[1], 16)), path)


def absolute(path: str) -> str:
    """A form of the path that opens from any working folder."""
    return path if is_remote(path) else _escape(os.path.abspath(native(path)))


def resolve(path: str) -> str:
    """The one name of a file, whatever links lead to it."""
    return path if is_remote(path) else _escape(os.path.realpath(native(path)))


def join(folder: str, name: str) -> str:
    return name if folder == "." else posixpath.join(folder, name)


def contains(folder: str, path: str) -> bool:
    """Whether a resolved path is the resolved folder, or lies in it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def explain(error: OSError) -> str:
    """The cause of a failure, to end a sentence with."""
    if "ACCESS_DENIED" not in str(error):
        return error.strerror.lower() if error.strerror else str(error).rstrip(".")
    if _is_anonymous():
        return "access is denied, and AWS_NO_SIGN_REQUEST keeps credentials from being used"
    return "access is denied (a public bucket is read without credentials, by AWS_NO_SIGN_REQUEST=YES)"


def filesystem(path: str) -> tuple[Any, str]:
    """The pyarrow file system that holds a path, and the path within it."""
    from pyarrow import fs

    if not is_remote(path):
        return fs.LocalFileSystem(), os.path.abspath(native(path))
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    key = path.removeprefix(S3)
    return _s3(key.partition("/")[0], endpoint, region, _is_anonymous(), os.environ.get("AWS_ACCESS_KEY_ID")), key


def describe(path: str) -> Entry | None:
    """What is at a path, following links, or None if there is nothing."""
    try:
        if not is_remote(path):
            return _local_entry(path, os.stat(native(path)), os.path.islink(native(path)))
        system, key = filesystem(path)
        info = system.get_file_info(key)
        return None if info.type.name == "NotFound" else _remote_entry(info)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise LshdedupError(f"Cannot reach {path}: {explain(error)}.") from error
    except ValueError as error:
        raise LshdedupError(f"{path} is not a valid path: {error}.") from error


def walk(folder: str) -> Iterator[Entry]:
    """All below a folder, in no order. Its folders are entered and not listed, except links, which are only listed."""
    if is_remote(folder):
        yield from (entry for entry in _list_remote(folder, recursive=True) if entry.kind == "file")
        return
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        try:
            for entry in children(current):
                if entry.kind == "folder" and not entry.link:
                    waiting.append(entry.path)
                else:
                    yield entry
        except OSError as error:
            yield Entry(current, "unreadable", error=explain(error))


def children(folder: str) -> Iterator[Entry]:
    if is_remote(folder):
        yield from _list_remote(folder, recursive=False)
        return
    prefix = join(folder, "")
    with os.scandir(native(folder)) as found:
        for child in found:
            path = prefix + _escape(child.name)
            try:
                yield _local_entry(path, child.stat(), child.is_symlink())
            except OSError as error:
                yield Entry(path, "unreadable", link=child.is_symlink(), error=explain(error))


def open_read(path: str) -> BinaryIO:
    if not is_remote(path):
        return open(native(path), "rb")
    system, key = filesystem(path)
    return cast(BinaryIO, io.BufferedReader(system.open_input_file(key), REMOTE_BUFFER))


def read_start(path: str, most: int, listed_size: int) -> bytes:
    """Up to `most` bytes of a file. A local one that still has the size it was listed with takes three system calls."""
    if not is_remote(path) and listed_size < most:
        handle = os.open(native(path), os.O_RDONLY)
        try:
            content = os.read(handle, listed_size + 1)
        finally:
            os.close(handle)
        if len(content) == listed_size:
            return content
    with open_read(path) as file:
        return read_up_to(file, most)


def read_up_to(file: BinaryIO, most: int) -> bytes:
    """Asking for `most` bytes at once would allocate them."""
    pieces = []
    while most and (piece := file.read(min(most, READ_STEP))):
        pieces.append(piece)
        most -= len(piece)
    return b"".join(pieces)


def open_write(path: str) -> BinaryIO:
    """Start a file, and the folders above it. Use `publish` where others may be looking."""
    if is_remote(path):
        system, key = filesystem(path)
        return cast(BinaryIO, system.open_output_stream(key, compression=None))
    try:
        return open(native(path), "wb")
    except FileNotFoundError:
        os.makedirs(os.path.dirname(native(path)), exist_ok=True)
        return open(native(path), "wb")


@contextmanager
def publish(path: str) -> Iterator[BinaryIO]:
    """Write a file that appears whole, in place of any other, or not at all."""
    draft = _partial_in(posixpath.dirname(path))
    if is_remote(path) and not describe(path):
        draft = path  # an object appears only once it is closed, and moving it would be a copy
    try:
        with open_write(draft) as file:
            yield file
        if draft != path:
            move(draft, path)
    except BaseException:
        with suppress(OSError, LshdedupError):
            remove(draft)
        raise


def sync_folder(folder: os.PathLike[str]) -> None:
    """Make the names in a local folder durable."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def try_writing(folder: str) -> None:
    """Raises OSError now, and not after hours of work. A bucket tells in no other way whether it may be written to."""
    open_write(trial := _partial_in(folder)).close()
    with suppress(OSError, LshdedupError):
        remove(trial)


def move(path: str, destination: str) -> None:
    if not is_remote(path):
        os.replace(native(path), native(destination))
        return
    system, key = filesystem(path)
    if system.get_file_info(key).is_file:
        try:
            system.copy_file(key, destination.removeprefix(S3))
        except OSError:  # Amazon copies no more than 5 GiB in one request, and pyarrow knows no other way to ask
            _upload_again(path, destination)
        system.delete_file(key)
        return
    for entry in walk(path):
        move(entry.path, destination + entry.path.removeprefix(path))
    remove(path)


def remove(path: str) -> None:
    """Delete a file or a whole folder, if it is there. A link is not followed."""
    if is_remote(path):
        if entry := describe(path):
            system, key = filesystem(path)
            (system.delete_dir if entry.kind == "folder" else system.delete_file)(key)
    elif os.path.isdir(local := native(path)) and not os.path.islink(local):
        shutil.rmtree(local)
    elif os.path.lexists(local):
        os.unlink(local)


def _upload_again(path: str, destination: str) -> None:
    with open_read(path) as file:
        copy = open_write(destination)
        try:
            with copy:
                while data := file.read(COPY_STEP):
                    copy.write(data)
                    copy.flush()  # or parts would pile up in memory, where reading is the faster
        except BaseException:
            with suppress(OSError, LshdedupError):
                remove(destination)  # pyarrow cannot abandon an upload, so closing has made an object of the part
            raise


def _escape(name: str) -> str:
    if name.isascii() and "\\" not in name:
        return name
    return TO_ESCAPE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", name)


def _partial_in(folder: str) -> str:
    return posixpath.join(folder, f".lshdedup-{secrets.token_hex(6)}.partial")


def _is_anonymous() -> bool:
    return os.environ.get("AWS_NO_SIGN_REQUEST", "").lower() in ("1", "true", "yes", "on")


@cache
def _s3(bucket: str, endpoint: str | None, region: str | None, anonymous: bool, identity: str | None) -> Any:
    """A connection. `identity` is only there so that new credentials get a new one."""
    from pyarrow import fs

    if endpoint:
        return fs.S3FileSystem(endpoint_override=endpoint, region=region or "us-east-1", anonymous=anonymous)
    return fs.S3FileSystem(region=region or fs.resolve_s3_region(bucket), anonymous=anonymous)


def _local_entry(path: str, status: os.stat_result, link: bool) -> Entry:
    if stat.S_ISREG(status.st_mode):
        return Entry(path, "file", status.st_size, status.st_mtime_ns, link)
    return Entry(path, "folder" if stat.S_ISDIR(status.st_mode) else "stream", link=link)


def _remote_entry(info: Any) -> Entry:
    if info.is_file:
        return Entry(S3 + info.path, "file", info.size, info.mtime_ns or 0)
    return Entry(S3 + info.path, "folder")


def _list_remote(folder: str, recursive: bool) -> list[Entry]:
    from pyarrow import fs

    system, key = filesystem(folder)
    try:
        found = system.get_file_info(fs.FileSelector(key, allow_not_found=True, recursive=recursive))
    except OSError as error:
        raise LshdedupError(f"Cannot list {folder}: {explain(error)}.") from error
    return [_remote_entry(info) for info in found]
