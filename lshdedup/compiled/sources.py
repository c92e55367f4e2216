"""Which source a kernel depends on. It holds copies of its callees and constants, so its own file is not enough."""

import hashlib
import os
import re
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

# An import statement: what follows `from`, if anything, and the names. Parsing the source would slow every start.
IMPORT = re.compile(r"\n *(?:from ([\w.]+) )?import (\((?:#.*|[^)])*|.*)")


@cache
def source_digest(module: str) -> str:
    """A hash of the module's source and of every module of its package that it imports, directly or not.

    Data files are not covered, so kernels take what is read from one, such as the model, as arguments.
    """
    digests: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read_module(name)
            waiting += imported
    return hashlib.sha256(b"".join(digests[name] for name in sorted(digests))).hexdigest()[:16]


@cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """The hash of a module's source, and what it imports from its own package. Both are empty if it is no module."""
    package, *below = name.split(".")
    path = os.path.join(os.path.dirname(sys.modules[package].__file__ or ""), *below)
    if is_package := os.path.isdir(path):
        path = os.path.join(path, "__init__")
    if not os.path.isfile(path + ".py"):
        return b"", []
    source = Path(path + ".py").read_bytes()
    imported = []
    for origin, names in IMPORT.findall("\n" + source.decode()):
        prefix = ""
        if origin:
            imported.append(resolve_name(origin, name if is_package else name.rpartition(".")[0]))
            prefix = imported[-1] + "."
        imported += [prefix + word for word in re.findall(r"\w[\w.]*", names)]  # any of them may be a module
    return hashlib.sha256(source).digest(), [each for each in imported if each.partition(".")[0] == package]
