"""From the paths that a user typed to the files of a run, each of them once."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Any

import orjson

from lshdedup import storage
from lshdedup.errors import LshdedupError, PageError
from lshdedup.sources.archives.wacz import list_members
from lshdedup.sources.formats import format_of, suffix_of
from lshdedup.sources.source import SNIFF, STDIN, Source, begins_as_html, is_unknown
from lshdedup.storage import Entry

PASTED_WORDS = 10  # an input of so many words is more likely a text than a path
STATE = "state.json"
INFO = "dataset_info.json"
STATE_BYTES = 16 * 2**20
FILE_NAMES = "_data_files"


def list_sources(paths: Sequence[str | Source]) -> list[Source]:
    """The sources of each path in turn, sorted by name.

    A file that two names lead to would be dropped as a copy of itself, and deleting that copy could delete the
    page. So only its first name counts, and a real name goes before a link.
    """
    found = [pair for path in paths for pair in (_list(path) if isinstance(path, str) else [(path, "")])]
    names: dict[str, Source] = {}
    for source, real in sorted(found, key=lambda pair: pair[0].link):
        names.setdefault(real, source)
    return [each for source, real in found if names[real] is source for each in _unpacked(source)]


def find_source(path: str) -> list[Source]:
    """The source that had this path in an earlier run, if it is still there."""
    file = path
    while not (entry := storage.describe(file)):
        if ".wacz" not in (file := file.rpartition("/")[0]).lower():
            return []
    return [source for source in _unpacked(_source_of(entry)) if source.path == path] if entry.kind == "file" else []


def _source_of(entry: Entry, folder: str | None = None) -> Source:
    format = format_of(entry.path)
    if entry.kind == "stream" and folder is None:  # as from `<(xzcat dump)`
        return Source(entry.path, None, format if format in ("csv", "archive") else "jsonl")
    if entry.kind == "unreadable":
        format = "special" if entry.link and format == "other" else "unreadable"  # a dead link, and not to a page
    elif entry.kind != "file":
        format = "special"
    source = Source(entry.path, entry.size, format, entry.modified, folder, None, entry.error, entry.link)
    if format not in ("html", "other", "special", "unreadable") and "?" in entry.path.rpartition("/")[2]:
        # In a mirror's view.php?file=notes.txt, the suffix belongs to the query and says little.
        with suppress(OSError), source.open() as file:  # reading it for its pages reports the failure
            if begins_as_html(file.read(SNIFF)):
                return replace(source, format="html")
    return source


def _list(path: str) -> list[tuple[Source, str]]:
    """Each source, with its resolved path."""
    if path == STDIN:
        return [(Source(STDIN, None, "jsonl"), STDIN)]
    if len(path.split()) >= PASTED_WORDS and not storage.is_remote(path) and not os.path.lexists(storage.native(path)):
        raise LshdedupError(
            f'"{" ".join(path.split()[:PASTED_WORDS])}…" does not exist; check the path. '
            "If it is a text, save it to a file, or in Python give Page(id, text=...)."
        )
    entry = storage.describe(path)
    if entry is None:
        raise LshdedupError(f"{path} does not exist; check the path.")
    if entry.kind != "folder":
        return [(_source_of(entry), storage.resolve(path))]
    sources = _without_caches([_source_of(child, path) for child in sorted(storage.walk(path), key=itemgetter(0))])
    real, start = storage.join(storage.resolve(path), ""), len(storage.join(path, ""))
    # Only links to pages are followed. One to any other file does no harm, and `--out` should keep it.
    links = (each for each in sources if each.link and each.format not in ("special", "unreadable"))
    targets = {each.path: storage.resolve(each.path) for each in links if not is_unknown(each)}
    return [(each, targets.get(each.path) or real + each.path[start:]) for each in sources]


def _unpacked(source: Source) -> list[Source]:
    """A WACZ file gives a source for each WARC file in it, named as if the package were a folder."""
    if source.format != "archive" or suffix_of(source.path)[0] != "wacz":
        return [source]
    if source.size is None:
        raise LshdedupError(f"A WACZ file cannot be read from the pipe {source.path}; save it first.")
    try:
        members = list_members(source.path)
    except PageError as error:
        return [replace(source, error=str(error))]
    return [replace(source, path="/".join((source.path, *names)), size=size, member=names) for names, size in members]


def read_state(source: Source) -> dict[str, Any] | None:
    """The state.json by which `save_to_disk` of Hugging Face datasets names its files of rows, or else None."""
    if posixpath.basename(source.path) == STATE and source.folder is not None and source.format != "special":
        with suppress(OSError, ValueError, TypeError, KeyError), source.open() as file:
            state: dict[str, Any] = orjson.loads(file.read(STATE_BYTES))
            if all(isinstance(entry["filename"], str) for entry in state[FILE_NAMES]):
                return state
    return None


def _without_caches(sources: list[Source]) -> list[Source]:
    """Of a dataset's Arrow files, only those that it names. `map` and `filter` leave copies of its rows beside them."""
    named = {}  # by each dataset's folder
    for source in sources:
        if source.path.endswith(STATE) and (state := read_state(source)):
            folder = posixpath.dirname(source.path)
            named[folder] = {posixpath.join(folder, entry["filename"]) for entry in state[FILE_NAMES]}
    if not named:
        return sources
    listed = []
    for source in sources:
        folder, name = posixpath.split(source.path)
        if folder in named and name in (STATE, INFO):
            listed.append(replace(source, format="other"))
        elif folder not in named or source.format != "arrow" or source.path in named[folder]:
            listed.append(source)
    absent = sorted(set().union(*named.values()) - {source.path for source in sources})
    cause = f"{STATE} names it, and it is missing"
    return listed + [Source(path, 0, "unreadable", folder=sources[0].folder, error=cause) for path in absent]
