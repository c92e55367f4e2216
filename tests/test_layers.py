"""The packages stand in one order, and keep to their own business."""

import ast
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent / "lshdedup"
# Each may import only those before it.
ORDER = """
    errors progress machine settings pages scratch results storage sql compiled
    tokens sources html regions markdown sketches matching outputs
    index changes ledger web distributed
    api __init__ cli __main__
""".split()  # noqa: SIM905
# These run SQL on a run's own tables, in a database that holds no index.
SQL_ELSEWHERE = {"sql.py", "matching/ranking.py", "clusters/added.py", "sources/archives/revisits.py"}
TREES = {path.relative_to(ROOT): ast.parse(path.read_text("utf-8")) for path in ROOT.rglob("*.py")}


def part_of(path):
    return path.parts[0].removesuffix(".py")


def nodes(kind, part):
    return [
        (path, node)
        for path, tree in TREES.items()
        if part_of(path) == part
        for node in ast.walk(tree)
        if isinstance(node, kind)
    ]


def imports(part):
    """Each dotted name that a part imports from the package, also inside functions, as a list."""
    for path, node in nodes(ast.Import | ast.ImportFrom, part):
        assert not getattr(node, "level", 0), f"{path} has a relative import"
        for alias in node.names:
            names = (
                f"{node.module}.{alias.name}".split(".") if isinstance(node, ast.ImportFrom) else alias.name.split(".")
            )
            if names[0] == "lshdedup":
                yield path, names[1:] if names[1:] and names[1] in ORDER else ["__init__", *names[1:]]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@cache
def assigned(part):
    stored = {node.attr for _, node in nodes(ast.Attribute, part) if isinstance(node.ctx, ast.Store)}
    return stored | {node.name for _, node in nodes(ast.FunctionDef, part)}


def test_every_part_has_its_place():
    assert {part_of(path) for path in TREES} == set(ORDER)


@pytest.mark.parametrize("part", [part for part in ORDER if part != "__init__"])
def test_imports_run_one_way(part):
    assert [(path, names) for path, names in imports(part) if ORDER.index(names[0]) > ORDER.index(part)] == []


@pytest.mark.parametrize("part", ORDER)
def test_no_part_reads_the_private_names_of_another(part):
    foreign = {name for other in ORDER for name in assigned(other) if is_private(name)} - assigned(part)
    foreign -= {"_fields", "_make", "_asdict", "_replace"}  # of any named tuple
    foreign -= {"_lock"} if part == "compiled" else set()  # llvmlite's
    read = [(path, node.attr) for path, node in nodes(ast.Attribute, part) if getattr(node.value, "id", "") != "self"]
    assert [(path, name) for path, name in read if name in foreign] == []
    assert [(path, names) for path, names in imports(part) if names[0] != part and is_private(names[-1])] == []


def test_sql_on_the_index_lives_with_the_store():
    calls = (
        path
        for part in ORDER
        if part != "store"
        for path, node in nodes(ast.Attribute, part)
        if node.attr in ("execute", "sql")
    )
    assert set(map(str, calls)) == SQL_ELSEWHERE
