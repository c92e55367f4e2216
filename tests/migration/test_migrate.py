import hashlib
import json
import signal
import subprocess
import sys
from dataclasses import replace

import duckdb
import pytest

from lshdedup import Index, Limits, LshdedupError, Page, fingerprint
from lshdedup.index.migration import Collision
from lshdedup.settings import Settings
from tests.changes.site import day, html, page, prose
from tests.texts import W

CLOCK = '<p>This page about the town was last built at <span class="clock">{}</span> on our own server.</p>'
KILLED = """
import os, signal, sys
from lshdedup import Index
from lshdedup.index import migration

migration.page_collisions = lambda *_: os.kill(os.getpid(), signal.SIGKILL)  # after the last write
Index(sys.argv[1]).migrate(sys.argv[2], workers=1)
"""


def stamped(number, time="09:00"):
    return html(number, extra=CLOCK.format(time))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Three pages, of which `a` and `twin` differ only in their clocks, and rules that ignore the clock."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site").mkdir()
    for name, content in {"a": stamped(0), "twin": stamped(0, "10:00"), "b": stamped(1)}.items():
        (tmp_path / f"site/{name}.html").write_text(content)
    (tmp_path / "rules.toml").write_text('[sites.site]\nignore = ".clock"')
    return tmp_path / "site"


def contents():
    with duckdb.connect("index/index.duckdb", read_only=True) as db:
        tables = db.execute("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
        return {name: db.execute(f"SELECT t::VARCHAR FROM {name} t ORDER BY ALL").fetchall() for (name,) in tables}


def fingerprints(index, ids):
    return {id: stored.fingerprint for id, stored in index.pages(ids).items()}


@pytest.fixture
def made_with():
    """Run some writes as a version of lshdedup with other settings would."""

    def run(write, **changes):
        from lshdedup.index.ingest import writer
        from lshdedup.index.store import database, meta, regions
        from lshdedup.ledger import bodies
        from lshdedup.matching.comparing import grounds

        old, plan = Settings(**changes), writer.Plan.for_index
        with pytest.MonkeyPatch.context() as patch:
            for module in (database, meta, regions, bodies, grounds):
                patch.setattr(module, "Settings", lambda: old)
            patch.setattr(writer.Plan, "for_index", lambda *args: replace(plan(*args), settings=old))
            write(Index("index"))
        return Index("index")

    return run


def test_new_rules_give_what_a_fresh_reading_gives(site, tmp_path, monkeypatch):
    index = Index("index")
    (tmp_path / "dump.jsonl").write_text(json.dumps({"name": "row", "url": "https://site/row", "page": stamped(2)}))
    index.add("site", at=day(1), keep_text=True)
    index.add("dump.jsonl", at=day(1), html_field="page", id_field="name")
    index.add([page(5, day(1)), Page("note", text=W("n", 0, 30), at=day(1))])
    expected = {row.id: row.fingerprint for row in fingerprint("site", config="rules.toml")}
    assert fingerprints(index, expected) != expected

    before = contents()
    trial = index.migrate("rules.toml", dry_run=True)
    assert contents() == before
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(site)
        done = index.migrate(tmp_path / "rules.toml")
    assert done == replace(trial, dry_run=False)
    assert (done.pages, done.waiting) == (4, [])
    assert {row.id: row.regions for row in done.changed} == {id: ["main"] for id in [*expected, "row"]}
    assert done.collisions == [Collision("pages", ["site/a.html", "site/twin.html"])]

    assert fingerprints(index, expected) == expected
    assert [(row.id, row.similarity) for row in index.similar(id="site/a.html")] == [("site/twin.html", 1)]
    assert {row.source for row in index.clusters()} == {"", "dump.jsonl", *expected}
    rebased, new = index.history("site/a.html")
    assert (rebased.change, rebased.last_seen, len(rebased.diffs)) == ("rebased", new.last_seen, 1)
    assert index.pages("row")["row"].regions["main"].text is None
    again = index.migrate()
    assert (again.pages, again.changed, again.collisions, index.info().waiting) == (0, [], [], 0)

    (site / "a.html").write_text(stamped(0, "23:59"))
    assert [row.change for row in index.add("site", at=day(2))] == ["cosmetic", "unchanged", "unchanged"]


def test_pages_without_their_source_are_named_and_stay(site, cli):
    index = Index("index")
    index.add(["site", Page("held", html=stamped(3), url="https://site/held")])
    (site / "b.html").unlink()
    (site / "twin.html").write_text(stamped(4))
    assert len(index.migrate("rules.toml", dry_run=True, limits=Limits(page_bytes=9)).waiting) == 4

    run = cli("migrate", "index", "--config", "rules.toml", "--json")
    assert run.status == 1
    assert run.rows[0]["pages"] == 1
    assert {row["id"]: row["reason"] for row in run.rows[0]["waiting"]} == {
        "held": "it was not read from a file",
        "site/b.html": f"it is no longer in {site}/b.html",
        "site/twin.html": f"{site}/twin.html has changed since it was read",
    }
    assert run.err.count("waits for its next visit") == index.info().waiting == 3
    assert [row.id for row in index.similar([Page("query", html=stamped(1))])] == ["site/b.html"]
    assert index.add([Page("held", html=stamped(3), url="https://site/held")])[0].change == "rebased"


def test_a_killed_migration_changes_nothing(site, cli):
    Index("index").add("site")
    before = contents()
    assert subprocess.run([sys.executable, "-c", KILLED, "index", "rules.toml"]).returncode == -signal.SIGKILL
    assert contents() == before
    assert cli("migrate", "index", "--config", "rules.toml").out.startswith("Recomputed 3 pages: 3 split differently")


def test_writes_during_a_migration_stand(site):
    index = Index("index")
    index.add("site")

    def interfere(stage, done, total):
        if stage == "Writing":
            index.remove("site/a.html")
            index.add([Page("site/b.html", html=stamped(7))])

    assert index.migrate("rules.toml", progress=interfere).pages == 1
    assert index.pages("site/a.html") == {}
    assert [version.change for version in index.history("site/b.html")] == ["content", "new"]


def test_a_new_shingle_size(site, made_with):
    kept, lost = Page("kept", html=html(8)), Page("lost", text=prose(9))

    def write(index):
        index.add(["site", lost])
        index.add([kept], keep_text=True)
        index.ledger.claim(Page("post", text=W("p", 0, 12)), owner="blog")
        assert fingerprints(index, ["kept"]) != {"kept": fingerprint([kept])[0].fingerprint}

    index = made_with(write, shingle_size=2, seed=7)
    with pytest.raises(LshdedupError, match="shingle size 2"):
        index.changes()
    done = index.migrate()
    assert done.settings == {"shingle_size": [2, 5], "seed": [7, 1]}
    assert (done.pages, done.entries, done.changed, [row.id for row in done.waiting]) == (4, 1, [], ["lost"])
    expected = {row.id: row.fingerprint for row in fingerprint(["site", kept])}
    assert fingerprints(index, expected) == expected
    assert [row.id for row in index.similar([kept, lost])] == ["kept"]
    assert index.ledger.claim(Page("other", text=W("p", 0, 13)), owner="blog").similar[0].id == "post"

    assert (index.info().pages, index.info().waiting, index.history("lost")[0].fingerprint) == (5, 1, None)
    assert index.add([lost])[0].change == "rebased"
    assert [row.id for row in index.similar([lost])] == ["lost"]


def test_a_new_normalisation_rehashes_the_ledger_and_keeps_what_collides(site, made_with, monkeypatch):
    from lshdedup.ledger import bodies
    from lshdedup.regions.body import Body

    def write(index):
        with monkeypatch.context() as patch:
            patch.setattr(bodies, "read_body", lambda text: Body(text, {}))  # bodies count byte for byte
            for id, text in {"dos": "one\r\n", "unix": "one\n", "bare": "two", "mac": "two\r", "alone": "3"}.items():
                assert index.ledger.claim(Page(id, text=text), owner="blog")
        index.add(["site", site / "note.md"])

    (site / "note.md").write_text("A note")
    index = made_with(write, normalization=0)
    before = contents()
    trial = index.migrate(dry_run=True)
    assert contents() == before
    assert trial.collisions == [Collision("ledger", ["unix", "dos"]), Collision("ledger", ["bare", "mac"])]
    assert index.migrate() == replace(trial, dry_run=False)
    assert (trial.pages, trial.entries, index.info().waiting) == (1, 5, 0)
    bodies_now = {
        "dos": ("one\r\n", 0),
        "unix": ("one\n", 1),
        "bare": ("two\n", 1),
        "mac": ("two\r", 0),
        "alone": ("3\n", 1),
    }
    assert {entry.id: (entry.body_sha256, entry.normalization) for entry in index.ledger.list()} == {
        id: (hashlib.sha256(body.encode()).hexdigest(), version) for id, (body, version) in bodies_now.items()
    }
    assert index.ledger.claim(Page("late", text="3\r\n"), owner="blog").id == "alone"


def test_there_must_be_an_index(site, cli):
    run = cli("migrate", "index")
    assert (run.status, (site.parent / "index").exists()) == (2, False)
