"""From pages to what `add` and `changes` say of them."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

from lshdedup import Index, LshdedupError, Page, fingerprint
from tests.changes.site import PARTS, day, html, page, pages, prose, url

PRICE = "<p>The ticket for the evening train now costs {} pounds, the council said in its report.</p>"
LONG = prose(0, 2000)
CASES = {
    "token": (html(), html(token="b2"), "cosmetic", []),
    "script": (html(), html(script="var build = 2;"), "cosmetic", []),
    "asset": (html(), html(asset="/site.2.css"), "cosmetic", []),
    "indentation": (html(), html().replace("\n", "\r\n\t  "), "cosmetic", []),
    "year": (html(), html(footer=PARTS["footer"].replace("2025", "2026")), "template", ["footer"]),
    "advert": (html(), html(advert='<a href="/ad">Cheap flights</a>'), "template", ["aside"]),
    "noindex": (html(), html(head='<meta name="robots" content="noindex">'), "metadata", []),
    "description": (html(), html(head='<meta name="description" content="New">'), "metadata", []),
    "canonical": (html(), html(head='<link rel="canonical" href="/other">'), "metadata", []),
    "title and frame": (html(), html(title="Other", advert=""), "metadata", ["aside"]),
    "digit": (html(extra=PRICE.format("19.99")), html(extra=PRICE.format("19.98")), "content", ["main"]),
    "sign": (html(extra=PRICE.format("5")), html(extra=PRICE.format("-5")), "content", ["main"]),
    "case": (html(extra=PRICE.format("ten")), html(extra=PRICE.format("Ten")), "content", ["main"]),
    "one word in 2,000": (html(body=LONG), html(body=LONG.replace("river", "stream", 1)), "content", ["main"]),
}


@pytest.fixture(scope="module")
def visited(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("cases") / "index")
    index.add(Page(name, html=case[0], at=day(1)) for name, case in CASES.items())
    added = index.add(Page(name, html=case[1], at=day(2)) for name, case in CASES.items())
    return index, {row.id: row for row in added}


@pytest.mark.parametrize("name", CASES)
def test_each_edit_gets_its_name(visited, name):
    index, added = visited
    (listed,) = [row for row in index.changes(since=day(2), all=True) if row.id == name]
    assert (added[name].change, added[name].regions) == (listed.change, listed.regions) == CASES[name][2:]
    assert 0.8 < listed.similarity == added[name].similarity <= 1


def test_only_what_matters_is_listed_most_recent_first(visited):
    index, _ = visited
    notable = sorted(name for name, case in CASES.items() if case[2] in ("content", "metadata"))
    assert [row.id for row in index.changes()] == notable + sorted(CASES)
    assert index.changes(limit=2) == index.changes()[:2]
    assert index.changes(limit=10**30) == index.changes()
    assert index.changes(since="2026-03-02T00:00:01Z") == []
    assert {row.at for row in index.changes(since="2026-03-02T01:00+01:00")} == {datetime(2026, 3, 2, tzinfo=UTC)}


def test_captures_in_any_order_give_one_history(index):
    edits = [{}, {"advert": "Flights"}, {"advert": "Flights", "extra": PRICE.format(1)}, {}]
    orders = list(permutations(range(4)))
    for step in range(4):
        index.add(Page(str(order), html=html(**edits[order[step]]), at=day(order[step] + 1)) for order in orders)
    found = index.changes(all=True)
    for order in orders:
        assert [(row.at.day, row.change, row.regions) for row in found if row.id == str(order)] == [
            (4, "content", ["main", "aside"]),
            (3, "content", ["main"]),
            (2, "template", ["aside"]),
            (1, "new", []),
        ], order


def test_an_ignored_clock_is_silent_and_new_rules_rebase(index, tmp_path):
    def clock(number, at, time, **parts):
        extra = f'<p>This page about the town was last built at <span class="clock">{time}</span> on our server.</p>'
        return page(number, at, extra=extra, **parts)

    config = tmp_path / "rules.toml"
    config.write_text('ignore = ".clock"')
    index.add(clock(number, day(1), "09:00") for number in range(3))
    assert index.add([clock(0, day(2), "10:00")])[0].change == "content"

    added = index.add([clock(0, day(3), "10:00"), clock(1, day(3), "11:00")], config=config)
    assert [row.change for row in added] == ["rebased", "content"]
    assert index.info().waiting == 1
    added = index.add([clock(0, day(4), "12:00"), clock(1, day(4), "12:00", body=prose(9)), clock(2, day(4), "09:00")])
    assert [row.change for row in added] == ["cosmetic", "content", "rebased"]
    assert index.info().waiting == 0
    assert [row.id for row in index.changes(since=day(4))] == [url(1)]


def test_a_page_goes_and_comes_back(index, tmp_path):
    index.add([*pages(range(3), day(1)), page(0, day(1), site="other.example")])
    missing = f"HTTP/1.1 404 Not Found\r\nContent-Type: text/html\r\n\r\n{html(7)}"
    (tmp_path / "crawl.warc").write_text(
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url(0)}\r\nWARC-Date: {day(2)}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(missing)}\r\n\r\n{missing}\r\n\r\n"
    )
    index.add(tmp_path / "crawl.warc")
    index.add([page(1, None)], at=day(3), complete=True)
    assert [(row.id, row.change) for row in index.changes(since=day(2))] == [(url(2), "gone"), (url(0), "gone")]
    assert [row.id for row in index.similar([page(0, None)])] == [url(0, "other.example")]

    index.add([page(0, day(4))])
    history = index.history(url(0))
    assert [version.change for version in history] == ["new", "gone", "new"]
    assert history[0].fingerprint == history[2].fingerprint == fingerprint([page(0, None)])[0].fingerprint
    assert history[1].fingerprint is None


def test_a_history_shows_where_and_what(index, cli, tmp_path):
    year = {"footer": PARTS["footer"].replace("2025", "2026")}
    index.add([page(0, day(1), extra=PRICE.format(5)), page(0, day(2), extra=PRICE.format(6))], keep_text=True)
    index.add([page(0, day(3), extra=PRICE.format(6), title="Fares\x1b[2J", **year)])
    third, second, first = index.history(url(0))
    assert third.fingerprint[:35] == second.fingerprint[:35] != first.fingerprint[:35]
    assert third.diffs == first.diffs == []
    (diff,) = second.diffs
    edits = [(piece.kind, piece.text.strip()) for piece in diff.pieces if piece.kind in ("removed", "added")]
    assert (diff.region, edits) == ("main", [("removed", "5"), ("added", "6")])
    assert index.history(url(0), since=day(2)) == [third, second]

    shown = cli("changes", tmp_path / "index", "--id", url(0)).out
    assert "[-5" in shown and "{+6" in shown and "[-Notes-]{+Fares\\x1b[2J+}" in shown
    heading, newest, carets, older, *_ = shown.splitlines()
    marked = [place for place, mark in enumerate(carets) if mark == "^"]
    assert marked == [place for place in range(heading.index("header"), len(newest)) if newest[place] != older[place]]
    assert marked[0] >= heading.index("footer")
    assert cli("changes", tmp_path / "index", "--id", url(0), "--json").rows[1]["diffs"][0]["region"] == "main"
    with pytest.raises(LshdedupError, match="no page 'other'"):
        index.history("other")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--since", "soon"], "not a time"),
        (["--limit", "-1"], "limit"),
        (["--sites", "--id", "a"], "one of"),
        ([], "no index"),
    ],
)
def test_bad_requests_are_explained(cli, tmp_path, options, message):
    run = cli("changes", tmp_path / "index", *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert not (tmp_path / "index").exists()
