"""The command that compiles every kernel, and what other commands do while they wait for one."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import typer

from lshdedup.cli.bars import compiling_bar
from lshdedup.cli.output import say
from lshdedup.errors import LshdedupError
from lshdedup.machine import default_workers
from lshdedup.progress import compiling

# What each command will need after its first kernel for HTML, as kinds of work in api/rehearsal.py. A worker comes to
# the scanner next in any case, so that stands last, for a core that has nothing else to do.
NEEDED_LATER = {
    "dedup": ["model", "texts", "templates", "scanner"],
    "add": ["model", "index", "scanner"],
    "similar": ["model", "index", "scanner"],
    "compile": ["model", "texts", "templates", "index", "offers", "passages", "ray", "scanner"],
}
MOST_HELPERS = 4
BOOT = """import gc, sys
gc.disable()
sys.path[:] = sys.argv[3:]
from lshdedup.api.rehearsal import rehearse
rehearse(sys.argv[1].split(), sys.argv[2])"""

commands = typer.Typer()


@commands.command(name="compile")
def compile_kernels() -> None:
    """Compile every kernel now, so that no later command waits for it."""
    from lshdedup.api.rehearsal import KINDS, rehearse
    from lshdedup.compiled.cache import used_folders
    from lshdedup.scratch import Scratch

    started = time.perf_counter()
    with Scratch() as scratch:
        rehearse(KINDS, scratch.path)
    if None in used_folders:
        raise LshdedupError("No folder could take the kernels; set NUMBA_CACHE_DIR to a writable one with 20 MB free.")
    say(f"The kernels are ready after {time.perf_counter() - started:.0f} s, in:")
    for folder in sorted(map(str, used_folders)):
        say(f"  {folder}")


@contextmanager
def watching_compiler(command: str) -> Iterator[None]:
    """Show each kernel that is compiled. While a worker compiles the first for HTML, other cores compile the rest."""
    later, lock = NEEDED_LATER.get(command, ["model", "scanner"]).copy(), threading.Lock()

    @contextmanager
    def use_idle_core(kernel: str) -> Iterator[None]:
        with lock, suppress(OSError, LshdedupError):  # this only saves time
            if later and kernel.startswith("lshdedup.regions."):
                helpers = min(default_workers() - 1, len(later), MOST_HELPERS)
                for helper in range(helpers):
                    stack.enter_context(_rehearsing(later[helper::helpers]))
                later.clear()
        yield

    watchers = [use_idle_core] if os.environ.get("LSHDEDUP_QUIET") else [use_idle_core, compiling_bar]
    with ExitStack() as stack:
        for watcher in watchers:
            compiling.watchers.append(watcher)
            stack.callback(compiling.watchers.remove, watcher)
        yield


@contextmanager
def _rehearsing(kinds: list[str]) -> Iterator[None]:
    """Rehearse in another process while the block lasts. What that leaves undone is compiled when it is needed."""
    from lshdedup.scratch import Scratch

    with Scratch() as scratch:
        command = [sys.executable, "-c", BOOT, " ".join(kinds), str(scratch.path), *map(str, sys.path)]
        unheard = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=unheard, stdout=unheard, stderr=unheard, process_group=0) as process:
            try:
                yield
            finally:
                process.kill()
