"""Pages that are not there: outages, redirects, and crawls that were cut off."""

from itertools import count, permutations

import pytest

from lshdedup import Index, LshdedupError
from tests.changes.site import day, html, pages, url
from tests.sources.dumps import response


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path / "index")


@pytest.fixture
def crawl(tmp_path):
    """Writes an archive from each page's answer: a status, or the page that it has moved to."""
    names = count()

    def write(at, answers):
        path = tmp_path / f"{next(names)}.warc"
        path.write_bytes(b"".join(answer(page, status, at) for page, status in answers.items()))
        return path

    return write


def answer(page, status, at):
    if isinstance(status, str):
        return response(url(page), b"", f"Location: {status}", date=at, status=301)
    return response(url(page), html(page).encode() if status == 200 else b"<h1>Sorry</h1>", date=at, status=status)


def listed(index, since):
    return [(row.at.day, row.id, row.change) for row in index.changes(since=since)]


def test_an_outage_is_listed_once_and_recovery_is_no_alarm(index, crawl, cli):
    index.add(crawl(day(1), dict.fromkeys(range(4), 200)))
    run = cli("add", index.path, crawl(day(2), {0: 503, 1: 401, 2: 403, 3: 429, 4: 500}), "--complete", "--json")
    assert (run.status, run.err) == (0, "")
    assert [(row["id"], row["change"]) for row in run.rows] == [(url(page), "unreachable") for page in range(4)]
    assert [row.status for row in index.changes(since=day(2))] == [503, 401, 403, 429]
    assert [(site.verdict, site.unreachable) for site in index.sites()] == [("down", 4)]
    assert index.info().pages == 4

    index.add(crawl(day(3), {0: 502, 1: 200, 2: 200, 3: 200}))
    assert index.sites()[0].verdict == "quiet"
    assert index.add(crawl(day(4), {0: 200, 1: 503})).counts == {"unchanged": 1, "unreachable": 1}
    assert listed(index, day(3)) == [(4, url(1), "unreachable")]
    assert [version.change for version in index.history(url(0))] == ["new"]
    index.remove(url(1))
    assert listed(index, day(3)) == []


def test_failures_in_any_order_make_one_outage(index, tmp_path):
    statuses = {2: 503, 3: 503, 4: 200}
    orders = list(permutations(statuses))
    for step in range(4):
        days = [(1, *order)[step] for order in orders]
        archive = tmp_path / f"step-{step}.warc"
        archive.write_bytes(b"".join(answer(page, statuses.get(at, 200), day(at)) for page, at in enumerate(days)))
        index.add(archive)
    assert listed(index, day(2)) == [(2, url(page), "unreachable") for page in range(len(orders))]
    assert index.sites()[0].verdict == "quiet"


def test_a_page_that_moves_is_listed_once_and_leaves_the_searches(index, crawl, cli):
    index.add(crawl(day(1), {0: 200, 1: 200, 2: 200}))
    moves = {0: "/new.html", 1: url(1), 2: 302, 3: "/elsewhere"}
    added = index.add(crawl(day(2), moves), complete=True)
    assert [(row.id, row.change, row.location) for row in added] == [
        (url(0), "moved", "https://gazette.example/new.html")
    ]
    index.add(crawl(day(3), moves))
    assert listed(index, day(2)) == [(2, url(0), "moved")]
    assert f"{url(0)} -> https://gazette.example/new.html" in cli("changes", index.path).out
    assert index.similar(pages([0], None)) == []

    index.add([crawl(day(4), {0: "/newer.html"}), crawl(day(5), {0: 200})])
    assert [version.change for version in index.history(url(0))] == ["new", "moved", "moved", "new"]


def test_a_crawl_that_met_only_failures_marks_nothing_gone(index, crawl):
    index.add(crawl(day(1), dict.fromkeys(range(3), 200)))
    assert index.add(crawl(day(2), {9: 404, 0: 503}), complete=True).counts == {"unreachable": 1}
    assert index.add(crawl(day(3), {0: 503, 1: 200}), complete=True).counts["gone"] == 1


def test_a_crawl_that_was_cut_off_is_refused_site_by_site(index, crawl, cli):
    index.add([*pages(range(10), day(1)), *pages(range(5), day(1), site="other.example")])
    rest = pages(range(4), day(2), site="other.example")
    added = index.add([*pages(range(3), day(2)), *rest], complete=True, max_gone=0.2)
    assert [row.id for row in added if row.change == "gone"] == [url(4, "other.example")]

    cut_off = crawl(day(3), dict.fromkeys(range(3), 200))
    run = cli("add", index.path, cut_off, "--complete", "--max-gone", "0.5")
    assert run.status == 1
    assert "gazette.example: 7 of 10 pages" in run.err and "none was marked gone" in run.err
    assert index.info().pages == 14
    run = cli("add", index.path, cut_off, "--complete")
    assert run.status == 0
    assert "7 of 10 pages" in run.err and "--max-gone" in run.err
    assert index.info().pages == 7


@pytest.mark.parametrize(("complete", "share"), [(False, 0.5), (True, 50), (True, float("nan"))])
def test_a_senseless_limit_is_refused(index, complete, share):
    with pytest.raises(LshdedupError, match="max-gone"):
        index.add([], complete=complete, max_gone=share)
