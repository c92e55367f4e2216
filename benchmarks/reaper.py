"""Run a command, adopt the processes that it leaves behind, and report what all of them cost. Linux only.

    reaper.py REPORT_FILE CORES COMMAND...

The kernel credits a child's processor time to its parent only when the parent waits for it, so `time` misses
workers that are left to exit by themselves. A subreaper inherits those and waits for them.
"""

import ctypes
import json
import os
import resource
import signal
import subprocess
import sys
import time

PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS = 30


def main(report: str, cores: str, *command: str) -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if int(cores):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-int(cores) :])
    start = time.perf_counter()
    status = subprocess.call(command)
    wall = time.perf_counter() - start
    signal.alarm(GRACE_SECONDS)  # ends this process without a report if a child never exits
    try:
        while True:
            os.wait()
    except ChildProcessError:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    with open(report, "w") as file:
        json.dump([status, wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024], file)


if __name__ == "__main__":
    main(*sys.argv[1:])
