"""The packages stand in one order, and keep to their own business."""

import ast
import re
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent / "lshdedup"
# Each may import only those before it.
ORDER = """
    errors batching progress machine settings pages storage scratch results sql arrays spans vectors
    tokens sources html regions markdown sketches matching outputs
    index changes ledger web distributed
    api __init__ cli __main__
""".split()  # noqa: SIM905
INDEX_ORDER = ["__init__", "store", "search", "ingest", "clusters", "migration"]
# These run SQL on a run's own tables, in a database that holds no index.
SQL_ELSEWHERE = {"sql.py", "matching/ranking.py", "sources/archives/revisits.py"}
CYTHON_IMPORT = re.compile(r"^ *(from [\w.]+ )?c?import (\([^)]*\)|.+)", re.MULTILINE)


def parse(source, suffix):
    """Of Cython, only the imports are parsed, with each cimport as an import."""
    if suffix in (".pyx", ".pxd"):
        source = "\n".join(f"{origin}import {names}" for origin, names in CYTHON_IMPORT.findall(source))
    return ast.parse(source)


def module_of(path):
    """Its dotted name below the package, as a tuple. A .pyx, its .pxd and its stub are one module."""
    return path.with_suffix("").parts


TREES = {
    path.relative_to(ROOT): parse(path.read_text("utf-8"), path.suffix)
    for path in ROOT.rglob("*")
    if path.suffix in (".py", ".pyi", ".pyx", ".pxd")
}
MODULES = set(map(module_of, TREES))


def imported_names(tree):
    """Each dotted name that is imported from the package, also inside functions."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{ast.unparse(node)} is relative"
            origin = node.module.split(".") if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                package, *names = *origin, *alias.name.split(".")
                if package == "lshdedup":
                    yield tuple(names)


def defining_module(name):
    choices = [name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__")]
    return next(module for module in choices if module in MODULES)


@cache
def imports():
    """Each as the importing module, the imported module and the imported name."""
    return [
        (module_of(path), defining_module(name), name) for path, tree in TREES.items() for name in imported_names(tree)
    ]


def nodes(kind, part):
    return [
        (path, node)
        for path, tree in TREES.items()
        if module_of(path)[0] == part
        for node in ast.walk(tree)
        if isinstance(node, kind)
    ]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@cache
def assigned(part):
    stored = {node.attr for _, node in nodes(ast.Attribute, part) if isinstance(node.ctx, ast.Store)}
    return stored | {node.name for _, node in nodes(ast.FunctionDef, part)}


def test_cimports_count_as_imports():
    source = """
from libc.stdint cimport int32_t
from lshdedup.spans cimport (
    Bytes,  # checked
    byte_at,
)
cimport lshdedup.vectors as vectors

cdef int fail() except -1:
    from lshdedup.errors import PageError
"""
    found = [defining_module(name) for name in imported_names(parse(source, ".pyx"))]
    assert found == [("spans",), ("spans",), ("vectors",), ("errors",)]


def test_every_part_has_its_place():
    assert {module[0] for module in MODULES} == set(ORDER)
    assert {module[1] for module in MODULES if module[0] == "index"} == set(INDEX_ORDER)


def test_imports_run_one_way():
    assert [(user, used) for user, used, _ in imports() if ORDER.index(used[0]) > ORDER.index(user[0])] == []


def test_imports_run_one_way_within_the_index():
    within = [(user, used) for user, used, _ in imports() if user[0] == used[0] == "index"]
    assert [(user, used) for user, used in within if INDEX_ORDER.index(used[1]) > INDEX_ORDER.index(user[1])] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = defaultdict(set)
    for user, used, _ in imports():
        if user != used:
            graph[".".join(user)].add(".".join(used))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


@pytest.mark.parametrize("part", ORDER)
def test_no_part_reads_the_private_names_of_another(part):
    foreign = {name for other in ORDER for name in assigned(other) if is_private(name)} - assigned(part)
    foreign -= {"_fields", "_make", "_asdict", "_replace"}  # of any named tuple
    read = [(path, node.attr) for path, node in nodes(ast.Attribute, part) if getattr(node.value, "id", "") != "self"]
    assert [(path, name) for path, name in read if name in foreign] == []
    assert [
        (user, name) for user, used, name in imports() if user[0] == part != used[0] and any(map(is_private, name))
    ] == []


def test_sql_stays_with_the_index_and_its_uses():
    calls = (
        path
        for part in set(ORDER) - {"index", "changes"}
        for path, node in nodes(ast.Attribute, part)
        if node.attr in ("execute", "sql")
    )
    assert set(map(str, calls)) == SQL_ELSEWHERE
