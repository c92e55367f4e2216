"""Compiles the .pyx files of this folder when they are first needed, since they are no part of the package."""

import importlib
import tempfile
from functools import cache
from pathlib import Path
from types import ModuleType

import pyximport

HEADERS = Path(__file__).parents[1] / "lshdedup"


@cache
def compiled(name: str) -> ModuleType:
    with tempfile.TemporaryDirectory() as folder:
        importers = pyximport.install(build_dir=folder, setup_args={"include_dirs": [str(HEADERS)]}, language_level=3)
        try:
            return importlib.import_module(f"training.{name}")
        finally:
            pyximport.uninstall(*importers)  # or the package's own extensions would be compiled again
