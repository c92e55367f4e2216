"""The guide's script, with the real wget, against a site on this machine."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.serving import serving

GUIDE = (Path(__file__).parents[2] / "docs" / "watching.md").read_text("utf-8")
SCRIPT, SHOWN = (re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1] for language in ("sh", "text"))
FARES = "A day ticket for all the trams and buses in town costs {} euros, and children ride free."


def page(title, text):
    return f"<title>{title}</title><main><p>{text}</p></main><footer>Copyright Town Transit</footer>"


def words(mail):
    return re.sub(r"\d+-\d+-\d+ [\d:]+", "", mail).split()


@pytest.mark.skipif(not shutil.which("wget") and os.environ.get("CI") != "true", reason="wget is not installed")
def test_the_daily_mail(tmp_path):
    def command(name, line):
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)

    def day(mail="cat"):
        """What was mailed."""
        command("mail", mail)
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
        run = subprocess.run(["sh", tmp_path / "watch.sh"], env=environment, capture_output=True, text=True)
        assert run.stderr == ""
        return run.stdout.replace(address, "https://transit.example")

    (tmp_path / "watch.sh").write_text(SCRIPT)
    command("lshdedup", f'exec "{sys.executable}" -m lshdedup "$@"')
    first = {
        "/fares.html": page("Fares", FARES.format(7)),
        "/lines.html": page("Lines", "Line one runs from the harbour to the university every ten minutes."),
        "/map.html": page("Map", "The map of the network can be had at every ticket office in town."),
        "/delays.html": page("Delays", "All trams run on time today, and no works are planned for this week."),
    }
    with serving(site := dict(first)) as address:
        (tmp_path / "urls.txt").write_text("".join(f"{address}{path}\n" for path in site))
        assert day(mail="exit 1") == ""

        site["/fares.html"] = page("Fares", FARES.format(8))
        site["/lines.html"] = first["/lines.html"].replace("Lines", "Lines and stops")
        site["/delays.html"], site["/map.html"] = (503, {}), (301, {"Location": "/lines.html"})
        mailed = day().splitlines()
        assert [line.split()[2] for line in mailed[:8:2]] == ["new"] * 4  # which the failed mail had held
        assert words("\n".join(mailed[8:])) == words(SHOWN)

        site["/delays.html"] = first["/delays.html"]
        assert day(mail="echo sent") == ""
