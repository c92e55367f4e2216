"""Print the CPU time of a module's second run in one process, when all that it imports is loaded.

    python -m benchmarks.warm SAMPLE INPUT MODULE ARGUMENT...

The module runs on SAMPLE and then on INPUT. It must do its work in this process.
"""

import os
import runpy
import sys
import time
from contextlib import redirect_stdout


def seconds(module: str, arguments: list[str]) -> float:
    sys.argv = [module, *arguments]
    start = time.process_time()
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as end:
            if end.code:
                raise
    return time.process_time() - start


if __name__ == "__main__":
    sample, whole, module, *arguments = sys.argv[1:]
    seconds(module, [*arguments, sample])
    print(seconds(module, [*arguments, whole]))
