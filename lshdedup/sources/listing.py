"""From the paths that a user typed to the files of a run, each of them once."""

from dataclasses import replace

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.sources.files import read_file
from lshdedup.sources.source import STDIN, Format, ReadOptions, Source, format_of
from lshdedup.storage import Entry


def list_sources(paths: list[str]) -> list[list[Source]]:
    """The sources of each path, sorted by name.

    A file that two names lead to would be dropped as a copy of itself, and deleting that copy could delete the
    page. So only its first name counts, and a real name goes before a link.
    """
    found = [_list(path) for path in paths]
    names: dict[str, Source] = {}
    for links in (False, True):
        for listed in found:
            for source, real, link in listed:
                if link == links:
                    names.setdefault(real, source)
    return [
        [source for source, real, link in listed if names[real] is source or (link and _is_asset(source))]
        for listed in found
    ]


def source_of(entry: Entry, folder: str | None = None) -> Source:
    if entry.kind == "stream" and folder is None:  # as from `<(xzcat dump)`
        format = format_of(entry.path)
        return Source(entry.path, None, format if format in ("csv", "archive") else "jsonl")
    formats: dict[str, Format] = {"file": format_of(entry.path), "unreadable": "unreadable"}
    source = Source(
        entry.path, entry.size, formats.get(entry.kind, "special"), entry.modified, folder, None, entry.error
    )
    if entry.error and entry.link and format_of(entry.path) == "other":  # a dead link, and not to a page
        return replace(source, format="special")
    return source


def _list(path: str) -> list[tuple[Source, str, bool]]:
    """Each source, its resolved path, and whether it is a link."""
    if path == STDIN:
        return [(Source(STDIN, None, "jsonl"), STDIN, False)]
    entry = storage.describe(path)
    if entry is None:
        raise LshdedupError(f"{path} does not exist; check the path.")
    real = storage.resolve(path)
    if entry.kind != "folder":
        return [(source_of(entry), real, entry.link)]
    listed = []
    for child in sorted(storage.walk(path)):
        if child.path == path:
            raise LshdedupError(f"Cannot list {path}: {child.error}.")
        source = source_of(child, path)
        follow = child.link and child.kind == "file"
        listed.append((source, storage.resolve(child.path) if follow else f"{real}/{source.below}", follow))
    return listed


def _is_asset(source: Source) -> bool:
    """Whether it holds no page, so that a second name does no harm and `--out` should keep it."""
    return source.folder is not None and source.format == "other" and read_file(source, ReadOptions()).kind == "skipped"
