import sys

import pytest

from benchmarks.measure import measure


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read /proc")
def test_a_child_that_nobody_waits_for_is_counted():
    orphan = "import os, time\nif not os.fork():\n    while time.process_time() < 0.3: pass"
    assert measure([sys.executable, "-S", "-c", orphan]).cpu >= 0.3
