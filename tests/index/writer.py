"""`python writer.py STEP CALL ROOM ARGUMENT...` runs the command line, committing every 32 pages.

It reports each commit, dies by SIGKILL on entering STEP for the CALL-th time, and can write no file past ROOM bytes.
"""

import os
import pkgutil
import resource
import signal
import sys
from itertools import count

from lshdedup.cli import main
from lshdedup.index.ingest import writer

step, call, room = sys.argv[1:4]
del sys.argv[1:4]
writer.FIRST_SECONDS = 0


def commit(self, commit=writer.Writer._commit):
    rows = commit(self)
    print(len(rows), flush=True)
    return rows


writer.Writer._commit = commit
if step:
    owner, _, name = step.rpartition(".")
    original, calls = pkgutil.resolve_name(step), count(1)

    def fatal(*arguments, **named):
        if next(calls) == int(call):
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*arguments, **named)

    setattr(pkgutil.resolve_name(owner), name, fatal)
if room:
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
main()
