"""A later job removes the scratch folders of killed ones, and nothing else."""

import os
import subprocess
import sys

import pytest

from lshdedup import LshdedupError
from lshdedup.scratch import CLAIM, Scratch

JOB = """import sys
from lshdedup.scratch import Scratch
scratch = Scratch(sys.argv[1])
(scratch.path / "spill").mkdir()
(scratch.path / "spill" / "rows").write_text("rows")
print(scratch.path, flush=True)
sys.stdin.read()"""


def test_a_folder_is_swept_once_its_job_is_dead(tmp_path):
    with subprocess.Popen([sys.executable, "-c", JOB, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        folder = tmp_path / job.stdout.readline().decode().strip()
        with Scratch(tmp_path) as own, Scratch(tmp_path):
            assert (folder / "spill" / "rows").exists() and own.path.exists()
        job.kill()
    with Scratch(tmp_path) as later:
        assert list(tmp_path.iterdir()) == [later.path]
    assert not list(tmp_path.iterdir())


def test_what_may_be_in_use_or_is_not_ours_stays(tmp_path):
    claims = {
        "lshdedup-notes": None,
        "lshdedup-starting": "",
        "lshdedup-far": "another-node",
        "kept": os.uname().nodename,
    }
    for name, claim in claims.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
        if claim is not None:
            (tmp_path / name / CLAIM).write_text(claim)
    (tmp_path / "lshdedup-link").symlink_to("kept")
    before = set(tmp_path.rglob("*"))
    with Scratch(tmp_path):
        pass
    assert set(tmp_path.rglob("*")) == before


def test_a_path_that_is_not_utf8_is_refused(tmp_path):
    with pytest.raises(LshdedupError, match="not UTF-8"):
        Scratch(tmp_path / os.fsdecode(b"caf\xe9"))
