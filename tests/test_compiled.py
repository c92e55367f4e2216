"""A cached kernel is used for just as long as the source that it depends on stays the same."""

import ast
import os
import subprocess
import sys
from pathlib import Path

from lshdedup import compiled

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
            f"{first}\nfrom tiny.caller import total\nprint(total(), 'cached' if total.stats.cache_hits else 'new')"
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
    assert run() == "12 new"
    kept = sorted(file.name.partition("-")[0] + file.suffix for file in cache.rglob("*.nb?"))
    assert kept == ["callee.step.nbc", "callee.step.nbi", "caller.total.nbc", "caller.total.nbi"]

    write(constants="STEP = 3\n")
    assert run() == "13 new"


def test_every_import_that_python_sees_is_found():
    for path in ROOT.glob("lshdedup/**/*.py"):
        expected = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                expected |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                expected |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        assert {name for name in expected if name.startswith("lshdedup")} <= set(compiled._read_module(module)[1]), path
