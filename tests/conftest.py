import io
import json
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Starting Chromium or Ray takes long, so their tests are left to `make test-slow`."""
    for item in items:
        if "chromium" in item.fixturenames or item.path.parent.name == "distributed":
            item.add_marker(pytest.mark.slow)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run the command line in this process, which spares each test the start-up."""
    from lshdedup import cli as command_line

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["lshdedup", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capfd.readouterr()
        return Run(command_line.run(), *capfd.readouterr())

    return run
