"""The guides' commands run, and print what the guides show."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NAMES = "dedup", "inputs", "outputs", "regions", "python", "passages", "shards", "watching", "ledger", "report"
NAMES += ("thresholds",)
GUIDES = ["README.md", *(f"docs/{name}.md" for name in NAMES)]
TIMING = re.compile(r" in [\d.]+ s(: .*/s)?\.$", re.MULTILINE)


def shows(shown, printed):
    """A guide may leave the output out, or put … for a part of it. Times and speeds differ from run to run."""
    pattern = ".*".join(map(re.escape, TIMING.sub("", shown).split("…")))
    return not shown or re.fullmatch(pattern, TIMING.sub("", printed), re.DOTALL)


@pytest.mark.parametrize("guide", GUIDES)
def test_guide(guide, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    text = (ROOT / guide).read_text()
    sessions = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
    steps = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:[^$\n].*\n|\n)*?)(?=\$ |\Z)", sessions, re.MULTILINE)
    script = f'set -e; lshdedup() {{ "{sys.executable}" -m lshdedup "$@"; }}\n'
    script += "".join(command.replace("\n> ", "\n") + "printf '\\0'\n" for command, _ in steps)
    run = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    for (command, shown), printed in zip(steps, run.stdout.split("\0")[:-1], strict=True):
        assert shows(shown, printed), command + printed
    for code, shown in re.findall(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL):
        printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
        assert shows(shown, printed), code + printed
