"""Where each source goes in the output. Only the names of files decide this, never an id or a URL."""

import posixpath

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.outputs.staging import DECISIONS, MARK, is_decisions
from lshdedup.settings import format_size
from lshdedup.sources import Source
from lshdedup.sources.formats import IN_MEMORY
from lshdedup.sources.source import STDIN


def check_apart(out: str, destination: str, paths: list[str], sources: list[Source]) -> None:
    """Refuse an output that would replace any input, or that the next run would read as input."""
    for path in paths:
        real = storage.resolve(path)
        if path != STDIN and (storage.contains(real, destination) or storage.contains(destination, real)):
            raise LshdedupError(f"The output {out} overlaps the input {path}; give --out a folder outside it.")
    if storage.describe(destination):
        for source in sources:
            if source.link and storage.contains(destination, storage.resolve(source.file)):
                raise LshdedupError(f"The input {source.path} is a link into {out}; give --out another folder.")


def check_decisions_apart(decisions: str, out: str, copied: list[str]) -> None:
    """The output is replaced as a whole, and is to hold only data, also when the same command runs again."""
    real = storage.resolve(storage.normalise(decisions))
    for what, path in [("output", out), *(("input", path) for path in copied if path != STDIN)]:
        if storage.contains(storage.resolve(path), real):
            raise LshdedupError(f"{decisions} lies in the {what} {path}; give --decisions a file outside it.")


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
    placed = [
        (each, name) for each, name in placed if name != MARK and not (name == DECISIONS and is_decisions(each.path))
    ]
    taken = {DECISIONS}
    for source, name in placed:
        if name in taken or name.startswith(f"{DECISIONS}/"):
            raise LshdedupError(f"{source.path or 'The pages'} and another file would both be {name}; rename one.")
        if not {"", ".", ".."}.isdisjoint(name.split("/")):  # an object's key may be anything
            raise LshdedupError(f"{source.path} has no safe place in the output; rename it.")
        taken.add(name)
    return placed


def _root(source: Source) -> str:
    return source.folder or posixpath.dirname(source.path) or "."


def _unrooted(folder: str) -> str:
    return "/" + storage.absolute(folder).removeprefix(storage.S3).lstrip("/")


def _stream_name(source: Source) -> str:
    if source.format in IN_MEMORY:
        return "pages.jsonl" if source.format == "pages" else "pages.parquet"
    name = "stdin" if source.path == STDIN else source.below
    return name if "." in name else f"{name}.jsonl"
