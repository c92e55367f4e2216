"""Where each source goes in the output. Only the names of files decide this, never an id or a URL."""

import posixpath

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.matching.job import Job
from lshdedup.outputs.staging import DECISIONS, MARK, is_decisions
from lshdedup.settings import format_size
from lshdedup.sources import Inputs, Source
from lshdedup.sources.formats import IN_MEMORY
from lshdedup.sources.source import STDIN


def check_apart(out: str, job: Job, inputs: Inputs) -> None:
    """The output is replaced as a whole, and is a copy of inputs that must not change meanwhile."""

    def holds(folder: str, path: str) -> bool:
        return storage.contains(storage.resolve(folder), storage.resolve(path))

    paths = [path for path in inputs.paths if path != STDIN]
    for path in paths:
        if holds(path, out) or holds(out, path):
            raise LshdedupError(f"The output {out} overlaps the input {path}; give --out a folder outside it.")
    for source in inputs.sources:
        if source.link and holds(out, source.file):
            raise LshdedupError(f"The input {source.path} is a link into {out}; give --out another folder.")
    for option in ("decisions", "index", "against", "scratch"):
        copied = paths if option in ("decisions", "index") and not job.main_text else []
        for what, folder in [("output", out), *(("input", path) for path in copied)]:
            if (place := getattr(job, option)) is not None and holds(folder, storage.normalise(place)):
                kind = "file" if option == "decisions" else "folder"
                raise LshdedupError(f"{place} lies in the {what} {folder}; give --{option} a {kind} outside it.")


def check_sizes(out: str, sources: list[Source]) -> None:
    """Refuse now what would fail only at the end of its upload. A pipe's size is known once it has been read."""
    for source in sources if storage.is_remote(out) else ():
        spooled = source.spool and storage.describe(source.spool)
        if (spooled.size if spooled else source.size or 0) > storage.LARGEST_OBJECT:
            raise LshdedupError(
                f"{source.path or 'The table'} is over {format_size(storage.LARGEST_OBJECT)}, the most that lshdedup "
                "can write to a bucket as one file; split it, or give --out a local folder."
            )


def lay_out(sources: list[Source]) -> list[tuple[Source, str]]:
    """Each source that can be copied, with its path below the deepest folder that holds all the inputs."""
    files = [source for source in sources if source.size is not None and source.format not in ("special", "unreadable")]
    roots = {root: _unrooted(root) for root in map(_root, files)}
    common = posixpath.commonpath(list(roots.values())) if roots else ""
    above = {root: posixpath.relpath(path, common) for root, path in roots.items()}
    placed = [(source, storage.join(above[_root(source)], source.below)) for source in files]
    placed += [(source, _stream_name(source)) for source in sources if source.size is None]
    placed = [pair for pair in placed if not _marks_result(*pair)]
    taken = {DECISIONS}
    for source, name in placed:
        if name in taken or name.startswith(f"{DECISIONS}/"):
            raise LshdedupError(f"{source.path or 'The pages'} and another file would both be {name}; rename one.")
        if not {"", ".", ".."}.isdisjoint(name.split("/")):  # an object's key may be anything
            raise LshdedupError(f"{source.path} has no safe place in the output; rename it.")
        taken.add(name)
    return placed


def _marks_result(source: Source, name: str) -> bool:
    return name.partition("/")[0] == MARK or (name == DECISIONS and is_decisions(source.path))


def _root(source: Source) -> str:
    return source.folder or posixpath.dirname(source.path) or "."


def _unrooted(folder: str) -> str:
    return "/" + storage.absolute(folder).removeprefix(storage.S3).lstrip("/")


def _stream_name(source: Source) -> str:
    if source.format in IN_MEMORY:
        return "pages.jsonl" if source.format == "pages" else "pages.parquet"
    name = "stdin" if source.path == STDIN else source.below
    return name if "." in name else f"{name}.jsonl"
