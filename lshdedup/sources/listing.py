"""From the paths that a user typed to the files of a run, each of them once."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from lshdedup import storage
from lshdedup.errors import LshdedupError, PageError
from lshdedup.sources.archives.wacz import list_members
from lshdedup.sources.files import SNIFF, begins_as_html, read_file
from lshdedup.sources.formats import format_of, suffix_of
from lshdedup.sources.saved_datasets import without_caches
from lshdedup.sources.source import STDIN, ReadOptions, Source
from lshdedup.storage import Entry

PASTED_WORDS = 10  # an input of so many words is more likely a text than a path


def list_sources(paths: list[str]) -> list[list[Source]]:
    """The sources of each path, sorted by name.

    A file that two names lead to would be dropped as a copy of itself, and deleting that copy could delete the
    page. So only its first name counts, and a real name goes before a link.
    """
    found = [_list(path) for path in paths]
    names: dict[str, Source] = {}
    for source, real in sorted(chain.from_iterable(found), key=lambda pair: pair[0].link):
        names.setdefault(real, source)
    kept = [
        [source for source, real in listed if names[real] is source or _is_linked_asset(source)] for listed in found
    ]
    seen: set[str] = set()
    for listed in kept if len(kept) > 1 else ():  # overlapping folders list a linked asset twice
        listed[:] = [source for source in listed if not source.link or storage.absolute(source.path) not in seen]
        seen.update(storage.absolute(source.path) for source in listed if source.link)
    return [[each for source in listed for each in _unpacked(source)] for listed in kept]


def find_source(path: str) -> Source | None:
    """The source that had this path in an earlier run, if it is still there."""
    file = path
    while not (entry := storage.describe(file)):
        if ".wacz" not in (file := file.rpartition("/")[0]).lower():
            return None
    sources = _unpacked(source_of(entry)) if entry.kind == "file" else []
    return next((source for source in sources if source.path == path), None)


def source_of(entry: Entry, folder: str | None = None) -> Source:
    format = format_of(entry.path)
    if entry.kind == "stream" and folder is None:  # as from `<(xzcat dump)`
        return Source(entry.path, None, format if format in ("csv", "archive") else "jsonl")
    if entry.kind == "unreadable":
        format = "special" if entry.link and format == "other" else "unreadable"  # a dead link, and not to a page
    elif entry.kind != "file":
        format = "special"
    source = Source(entry.path, entry.size, format, entry.modified, folder, error=entry.error, link=entry.link)
    if "?" in entry.path.rpartition("/")[2] and format not in ("html", "other", "special", "unreadable"):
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
    real = storage.resolve(path)
    if entry.kind != "folder":
        return [(source_of(entry), real)]
    children = sorted(storage.walk(path))
    if children and children[0].path == path:
        raise LshdedupError(f"Cannot list {path}: {children[0].error}; check its permissions.")
    return [
        (source, storage.resolve(source.path) if _is_linked_file(source) else storage.join(real, source.below))
        for source in without_caches([source_of(child, path) for child in children])
    ]


def _is_linked_file(source: Source) -> bool:
    return source.link and source.format not in ("special", "unreadable")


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


def _is_linked_asset(source: Source) -> bool:
    """A link to a file that holds no page does no harm, and `--out` should keep it."""
    return source.link and source.format == "other" and read_file(source, ReadOptions()).kind == "skipped"
