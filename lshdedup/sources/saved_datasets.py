"""The folders that `save_to_disk` of Hugging Face datasets writes. Their state.json names the files of rows."""

import posixpath
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson

from lshdedup import storage
from lshdedup.sources.source import Source

STATE = "state.json"
INFO = "dataset_info.json"
STATE_BYTES = 16 * 2**20
FILE_NAMES = "_data_files"


def read_state(source: Source) -> dict[str, Any] | None:
    """None for any other file."""
    if posixpath.basename(source.path) == STATE and source.folder is not None and source.format != "special":
        with suppress(OSError, ValueError, TypeError, KeyError), source.open() as file:
            state: dict[str, Any] = orjson.loads(file.read(STATE_BYTES))
            if all(isinstance(entry["filename"], str) for entry in state[FILE_NAMES]):
                return state
    return None


def without_caches(sources: list[Source]) -> list[Source]:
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


def write_state(state: dict[str, Any], destination: str) -> None:
    """Without its fingerprint, under which datasets would find results that it cached for the input's rows."""
    with storage.publish(destination) as out:
        out.write(orjson.dumps(state | {"_fingerprint": None}, option=orjson.OPT_INDENT_2))
