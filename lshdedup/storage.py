"""Opening, listing and writing files, on local disks and under s3:// URLs. No other URL is ever fetched.

Paths here are valid Unicode, so that they can be stored and printed: `normalise` spells a byte of a file name that
is not UTF-8 as `\\xe9`, and `native` turns it back.
"""

import io
import os
import posixpath
import re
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
READ_STEP, COPY_STEP = 2**16, 64 * 2**20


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
    return name if folder == "." else f"{folder.removesuffix('/')}/{name}"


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


def walk(folder: str, deep: bool = True) -> list[Entry]:
    """What is in a folder, in no order. If `deep`, its folders are entered instead of listed, unless they are links."""
    try:
        if is_remote(folder):
            from pyarrow.fs import FileSelector

            system, key = filesystem(folder)
            found = system.get_file_info(FileSelector(key, allow_not_found=True, recursive=deep))
            return [_remote_entry(info) for info in found if info.is_file or not deep]
        return list(_walk_local(folder, deep))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise LshdedupError(f"Cannot list {folder}: {explain(error)}.") from error


def open_read(path: str, buffered: bool = True) -> BinaryIO:
    if not is_remote(path):
        return open(native(path), "rb") if buffered else io.FileIO(native(path))
    system, key = filesystem(path)
    return cast(BinaryIO, io.BufferedReader(system.open_input_file(key), REMOTE_BUFFER))


def read_up_to(file: BinaryIO, most: int) -> bytes:
    """Asking for `most` bytes at once would allocate them."""
    pieces = []
    while most and (piece := file.read(min(most, READ_STEP))):
        pieces.append(piece)
        most -= len(piece)
    return b"".join(pieces)


@contextmanager
def open_write(path: str) -> Iterator[BinaryIO]:
    """Write a file, and the folders above it. A failure leaves no part of it. Use `publish` where others may look."""
    if is_remote(path):
        system, key = filesystem(path)
        file = system.open_output_stream(key, compression=None)
    else:
        if not os.path.isdir(folder := os.path.dirname(native(path)) or "."):
            os.makedirs(folder, exist_ok=True)
        file = open(native(path), "wb")  # noqa: SIM115
    try:
        with file:
            yield file
    except BaseException:
        discard(path)  # pyarrow cannot abandon an upload, so closing has made an object of the part
        raise


@contextmanager
def publish(path: str) -> Iterator[BinaryIO]:
    """Write a file that appears whole, in place of any other, or not at all."""
    is_new_object = is_remote(path) and not describe(path)  # which appears only once it is closed
    draft = path if is_new_object else partial_in(posixpath.dirname(path))
    with open_write(draft) as file:
        yield file
        if not is_new_object:
            file.close()
            move(draft, path)


def partial_in(folder: str) -> str:
    """A new, hidden name."""
    return posixpath.join(folder, f".lshdedup-{os.urandom(6).hex()}.partial")


def sync_folder(folder: os.PathLike[str]) -> None:
    """Make the names in a local folder durable."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def move(path: str, destination: str) -> None:
    """A file or a whole folder. In a bucket, that is a copy of each object."""
    if not is_remote(path):
        os.replace(native(path), native(destination))
        return
    system, key = filesystem(path)
    for name in [path] if system.get_file_info(key).is_file else [entry.path for entry in walk(path)]:
        target = destination + name.removeprefix(path)
        try:
            system.copy_file(name.removeprefix(S3), target.removeprefix(S3))
        except OSError:  # Amazon copies no more than 5 GiB in one request, and pyarrow knows no other way to ask
            with open_read(name) as file, open_write(target) as copy:
                while copy.write(file.read(COPY_STEP)):
                    copy.flush()  # or parts would pile up in memory, where reading is the faster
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


def discard(path: str) -> None:
    """As `remove`, for what does no harm if it stays."""
    with suppress(OSError, LshdedupError):
        remove(path)


def _escape(name: str) -> str:
    if name.isascii() and "\\" not in name:
        return name
    return TO_ESCAPE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", name)


def _is_anonymous() -> bool:
    return os.environ.get("AWS_NO_SIGN_REQUEST", "").lower() in ("1", "true", "yes", "on")


@cache
def _s3(bucket: str, endpoint: str | None, region: str | None, anonymous: bool, identity: str | None) -> Any:
    """A connection. `identity` is only there so that new credentials get a new one."""
    from pyarrow import fs

    region = region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket))
    return fs.S3FileSystem(endpoint_override=endpoint, region=region, anonymous=anonymous)


def _walk_local(folder: str, deep: bool) -> Iterator[Entry]:
    def children(parent: str) -> list[tuple[str, os.DirEntry[str]]]:
        return [(join(parent, _escape(child.name)), child) for child in os.scandir(native(parent))]

    waiting = children(folder)
    while waiting:
        path, child = waiting.pop()
        try:
            if deep and child.is_dir(follow_symlinks=False):
                waiting += children(path)
            else:
                yield _local_entry(path, child.stat(), child.is_symlink())
        except OSError as error:
            yield Entry(path, "unreadable", link=child.is_symlink(), error=explain(error))


def _local_entry(path: str, status: os.stat_result, link: bool) -> Entry:
    if stat.S_ISREG(status.st_mode):
        return Entry(path, "file", status.st_size, status.st_mtime_ns, link)
    return Entry(path, "folder" if stat.S_ISDIR(status.st_mode) else "stream", link=link)


def _remote_entry(info: Any) -> Entry:
    return Entry(S3 + info.path, "file" if info.is_file else "folder", info.size or 0, info.mtime_ns or 0)
