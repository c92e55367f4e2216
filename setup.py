"""Builds the compiled core: each .pyx file is one extension, and takes in the .pxd files that it cimports."""

import os
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

# Stored hashes and the model's verdicts must be the same on every machine. So integers wrap, and no multiplication is
# fused with an addition.
FLAGS = ["-O3", "-g0", "-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-Wno-unused-function"]
CHECKS = os.environ.get("LSHDEDUP_CFLAGS", "").split()  # the Makefile adds the sanitizers here
DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True, "auto_pickle": False}
# Cython's own support code, which each extension would otherwise hold a copy of.
SUPPORT = "lshdedup._cython_support"
GENERATED = "build/cython"
CORES = min(os.cpu_count() or 1, 8)

NO_COMPILER = """lshdedup has a compiled core, and the C compiler '{}' was not found.
Install one (Debian and Ubuntu: apt-get install gcc python3-dev; Fedora: dnf install gcc python3-devel),
or install a wheel that was built on a machine that has one."""


class Build(build_ext):
    def build_extensions(self) -> None:
        compiler = self.compiler.compiler_so[0]
        if shutil.which(compiler) is None:
            raise PlatformError(NO_COMPILER.format(compiler))
        self.parallel = CORES
        super().build_extensions()


def extension(name: str, source: str) -> Extension:
    """With Python's limited API, one wheel serves Python 3.11 and all later ones."""
    return Extension(
        name,
        [source],
        include_dirs=["lshdedup"],
        depends=[str(header) for header in Path("lshdedup").rglob("*.h")],
        extra_compile_args=FLAGS + CHECKS,
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    # The largest go first, so that no core is left to build one alone at the end.
    sources = sorted(Path("lshdedup").rglob("*.pyx"), key=lambda source: -source.stat().st_size)
    extensions = [extension(".".join(source.with_suffix("").parts), str(source)) for source in sources]
    setup(
        ext_modules=cythonize(
            [*extensions, extension(SUPPORT, f"{GENERATED}/lshdedup/_cython_support.c")],
            build_dir=GENERATED,
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=SUPPORT,
            nthreads=CORES,
            quiet=True,
        ),
        cmdclass={"build_ext": Build},
        options={"bdist_wheel": {"py_limited_api": "cp311"}},
    )
