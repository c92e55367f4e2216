"""A cached kernel is used for as long as its source stays the same, and no fault of the cache stops a run."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core import config

from lshdedup.compiled import cache, inlined, kernel, sources
from lshdedup.progress import compiling, working_clock

ROOT = Path(__file__).parent.parent
KERNEL = "from lshdedup.compiled import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
MODULES = {
    "__init__": "",
    "constants": "STEP = 1\n",
    "callee": KERNEL.format("from . import (  # (a comment)\n    constants as c,\n)", "step", "c.STEP"),
    "caller": KERNEL.format("from tiny.callee import step", "total", "10 + step()"),
    "retired": KERNEL.format("", "old", "0"),
    "unrelated": "NAME = 'a'\n",
}


def test_kernels_are_compiled_again_only_when_their_source_changes(tmp_path):
    package, cache = tmp_path / "tiny", tmp_path / "cache"
    package.mkdir()

    def write(**modules):
        for name, source in modules.items():
            (package / f"{name}.py").write_text(source)

    def run(first=""):
        script = (
            f"{first}\nfrom tiny.caller import total\nfrom lshdedup.progress import compiling\n"
            "print(total(), 'new' if compiling.seconds else 'cached')"
        )
        settings = {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, text=True).strip()

    write(**MODULES)
    assert run("from tiny.retired import old; old()") == "11 new"
    write(**MODULES | {"unrelated": "NAME = 'b'\n"})
    assert run() == "11 cached"

    write(constants="STEP = 2\n", callee="\n" + MODULES["callee"])
    (package / "retired.py").unlink()
    for file in cache.rglob("*.kernel"):
        os.utime(file, (0, 0))
    assert run() == "12 new"
    assert [file.name.partition("-")[0] for file in cache.rglob("*.*")] == ["tiny.caller"]


def test_every_import_that_python_sees_is_found():
    for path in ROOT.glob("lshdedup/**/*.py"):
        expected = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                expected |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                expected |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        assert {name for name in expected if name.startswith("lshdedup")} <= set(sources._read_module(module)[1]), path


def seven():
    return 7


def compiles(function=seven):
    """Whether a new process would have to compile it."""
    before = compiling.seconds
    assert kernel(function)() == 7
    return compiling.seconds > before


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """The cache that the user named, and the one among the temporary files."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "named"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return list(cache.folders())


@pytest.mark.parametrize("damage", [lambda saved: b"", lambda saved: saved[:-9], lambda saved: bytes(len(saved))])
def test_a_damaged_file_is_replaced(folders, damage):
    assert compiles()
    (file,) = folders[0].iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_folder_that_cannot_be_written_is_passed_over(folders):
    folders[0].parent.write_text("a file, so not even root can make a folder in it")
    assert [compiles(), compiles()] == [True, False]
    assert len(list(folders[1].iterdir())) == 1


def test_no_code_is_taken_from_where_others_may_write(folders):
    folders[0].parent.write_text("")
    assert compiles()
    folders[1].chmod(0o777)
    assert [compiles(), compiles()] == [True, True]


def test_the_clock_for_speeds_stands_still_for_the_compiler(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    started = working_clock()
    with compiling.kernel("one"):
        now[0] += 5
        with compiling.kernel("another, in a second worker"):
            now[0] += 5
    now[0] += 1
    assert working_clock() - started == pytest.approx(1)


@inlined
def either(first, second, wanted):
    if wanted < 0:
        raise ValueError("neither")
    if wanted:
        first = second
    return first


@kernel
def chosen(given, wanted):
    return either(given, np.ones(3), wanted), given


def test_arrays_outlive_the_kernels_that_they_pass_through_and_no_longer():
    given = np.arange(3.0)
    holders = sys.getrefcount(given)
    assert [each.tolist() for wanted in (0, 1) for each in chosen(given, wanted)] == [
        [0, 1, 2],
        [0, 1, 2],
        [1, 1, 1],
        [0, 1, 2],
    ]
    assert sys.getrefcount(given) == holders
    with pytest.raises(ValueError, match="neither"):
        chosen(given, -1)


def shuffle(cube, flags, near, far):
    cube[near, -1, far] = cube[0, far, near] + cube[-2][near, 1] + cube[np.uint8(2), np.int8(-3), 0]
    flags[far] = not flags[near]
    return cube[far, far, far]


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_kernel_finds_the_items_that_numpy_does(order):
    compiled = kernel(shuffle)
    cubes = [np.arange(60, dtype=np.int16).reshape(3, 4, 5).copy(order) for _ in range(2)]
    flags = np.zeros((2, 4), np.bool_)
    for near, far in [(0, 2), (-1, -3), (2, -1)]:
        assert compiled(cubes[0], flags[0], near, far) == shuffle(cubes[1], flags[1], near, far)
    assert (cubes[0].tolist(), flags[0].tolist()) == (cubes[1].tolist(), flags[1].tolist())


def called_from_python():
    """The module and name of each kernel that any code names, other than a kernel's own."""

    def is_kernel(node):
        return any(getattr(each, "id", "") in ("kernel", "inlined") for each in getattr(node, "decorator_list", ()))

    def names(node):
        if isinstance(node, ast.Name | ast.Attribute):
            yield ast.unparse(node)
        uncompiled = isinstance(node, ast.Attribute | ast.Call) and "py_func" in ast.unparse(node)
        if not is_kernel(node) and not uncompiled:
            for child in ast.iter_child_nodes(node):
                yield from names(child)

    kernels, named = set(), set()
    for path in ROOT.glob("lshdedup/**/*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        tree = ast.parse(path.read_bytes())
        kernels |= {f"{module}.{node.name}" for node in ast.walk(tree) if is_kernel(node)}
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        origins = {each.asname or each.name: f"{node.module}.{each.name}" for node in imports for each in node.names}
        for first, dot, rest in (name.partition(".") for name in names(tree)):
            assert not {first, rest} & {"jit", "njit", "vectorize"}, f"{path} must compile with @kernel"
            named.add(origins.get(first, f"{module}.{first}") + dot + rest)
    return {tuple(name.rsplit(".", 1)) for name in kernels & named}


@pytest.mark.slow
def test_compile_leaves_nothing_for_later_commands(tmp_path):
    kernels = tmp_path / "cache" / "lshdedup"
    kernels.mkdir(parents=True)
    # To spare a minute, start from the kernels at hand, and then delete those that `compile` did not touch.
    for file in next(cache.folders()).glob("lshdedup.*.kernel"):
        module, digest = file.name.split("-")[:2]
        if digest == sources.source_digest(module):
            os.utime(shutil.copy(file, kernels), (0, 0))
    settings = os.environ | {"NUMBA_CACHE_DIR": str(kernels.parent), "TMPDIR": str(tmp_path), "LSHDEDUP_QUIET": ""}
    subprocess.run([sys.executable, "-m", "lshdedup", "compile"], env=settings, check=True, capture_output=True)
    for file in kernels.iterdir():
        if not file.stat().st_mtime:
            file.unlink()
    built = {tuple(file.name.split("-")[0:3:2]) for file in kernels.glob("*.kernel")}
    assert called_from_python() - built == set(), "add the work that calls these to api/rehearsal.py"

    sample, index = ROOT / "data" / "sample", tmp_path / "index"
    page, other = sorted(sample.rglob("*.html"))[:2]
    commands = [
        ["dedup", sample, "--out", tmp_path / "out", "--report", tmp_path / "report.html", "--index", index],
        ["dedup", sample, "--estimate", "--against", index],
        ["add", index, sample, "--base-url", "https://example.org/", "--keep-text"],
        ["similar", index, page],
        ["similar", index, sample, "--threshold", "0.5"],
        ["clusters", index],
        ["changes", index],
        ["compare", page, other],
        ["fingerprint", sample, "--text"],
    ]
    script = f"""
import sys
from lshdedup.cli import main
for command in {[list(map(str, command)) for command in commands]}:
    sys.argv[1:] = command
    try:
        main()
    except SystemExit as stop:
        assert stop.code == 0, command
"""
    before = set(kernels.iterdir())
    later = subprocess.run([sys.executable, "-c", script], env=settings, capture_output=True, text=True)
    assert (later.returncode, later.stderr, set(kernels.iterdir()) - before) == (0, "", set())


def test_loading_a_kernel_imports_none_of_the_compiler(tmp_path):
    (tmp_path / "summing").mkdir()
    (tmp_path / "summing" / "__init__.py").write_text(KERNEL.format("import numpy as np", "total", "np.ones(2).sum()"))
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", "import sys, summing; print(summing.total(), 'numba.np.arraymath' in sys.modules)"]
    outputs = [subprocess.check_output(command, cwd=tmp_path, env=settings) for _ in ("compiled", "loaded")]
    assert outputs == [b"2.0 True\n", b"2.0 False\n"]


def test_a_kernel_returns_arrays_when_it_is_loaded_after_its_caller(tmp_path):
    (tmp_path / "pair").mkdir()
    source = KERNEL.format("import numpy as np", "made", "np.ones(2)") + KERNEL.format("", "caller", "len(made())")
    (tmp_path / "pair" / "__init__.py").write_text(source)
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", "import pair; print(pair.caller(), pair.made())"]
    for _ in ("compiled", "loaded"):
        assert subprocess.check_output(command, cwd=tmp_path, env=settings) == b"2 [1. 1.]\n"
