"""Each change once, with what changed."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

from lshdedup import Page
from tests.changes.site import day, page, pages, url

PRICE = "<p>The ticket for the evening train now costs {} pounds, the council said in its report.</p>"


def notes(index, at, **texts):
    index.add(Page(id, text=text, at=at) for id, text in texts.items())


def unlisted(index, name="mail", **options):
    return [(row.id, row.change) for row in index.changes(cursor=name, **options)]


def test_a_cursor_goes_by_arrival_and_loses_nothing(index):
    notes(index, day(5), b="one", a="two", c="three")
    assert unlisted(index, limit=0) == []
    assert unlisted(index, limit=2) == [("b", "new"), ("a", "new")]
    notes(index, day(1), late="four")
    assert unlisted(index) == [("c", "new"), ("late", "new")]
    assert unlisted(index) == []
    notes(index, day(6), a="five", b="one\r\n")
    assert unlisted(index) == [("a", "content")]
    assert unlisted(index, all=True) == [("b", "cosmetic")]
    assert len(unlisted(index, "other")) == 5


def test_a_version_that_a_late_capture_makes_an_edit_is_listed(index):
    notes(index, day(1), a="one")
    notes(index, day(3), a="one\r\n")
    unlisted(index)
    notes(index, day(2), a="two")
    assert [(row.at.day, row.change) for row in index.changes(cursor="mail")] == [(2, "content"), (3, "content")]


def test_the_mail_has_both_values_and_a_quiet_day_has_nothing(index, cli):
    def mail(*more):
        return cli("changes", index.path, "--cursor", "mail", "--diff", "--exit-code", *more)

    index.add(pages(range(2), day(1), extra=PRICE.format(5)), keep_text=True)
    assert [row["diff"] for row in mail("--json").rows] == ["", ""]
    noindex = '<meta name="robots" content="noindex">'
    edits = page(0, day(2), extra=PRICE.format(6)), page(1, day(2), extra=PRICE.format(5), title="Fares", head=noindex)
    index.add(edits, keep_text=True)
    run = mail()
    assert run.status == 4
    assert run.out.startswith(f"2026-03-02 00:00:00  content  {url(0)}\n  main: ")
    assert "train now costs [-5-]{+6+} pounds, the" in " ".join(run.out.split())
    assert run.out.endswith(f"metadata  {url(1)}\n  title: [-Notes-]{{+Fares+}}\n  robots: {{+noindex+}}\n")
    assert vars(mail()) == {"status": 0, "out": "", "err": ""}


def test_output_that_cannot_be_written_leaves_the_cursor(index):
    notes(index, day(1), a="one")
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "lshdedup", "changes", index.path, "--cursor", "mail", "--exit-code"]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode not in (0, 4)
    assert "No space left" in run.stderr
    assert unlisted(index) == [("a", "new")]


def test_since_counts_back_from_now(index):
    ages = {"minutes": timedelta(minutes=80), "hours": timedelta(hours=23), "days": timedelta(days=6)}
    index.add(Page(id, text=id, at=datetime.now(UTC) - age) for id, age in ages.items())
    assert [len(index.changes(since)) for since in ("1h", "90m", "24h", "7d", "99999999999d")] == [0, 1, 2, 3, 3]
