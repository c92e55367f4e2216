"""Compiles loops.pyx when training first needs it, since it is no part of the installed package."""

import importlib
import tempfile
from functools import cache
from types import ModuleType

import pyximport


@cache
def loops() -> ModuleType:
    with tempfile.TemporaryDirectory() as folder:
        importers = pyximport.install(build_dir=folder, language_level=3)
        try:
            return importlib.import_module("training.loops")
        finally:
            pyximport.uninstall(*importers)  # or the package's own extensions would be compiled again
