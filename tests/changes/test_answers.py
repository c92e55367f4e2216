"""Pages that are not there: outages, redirects, and crawls that were cut off."""

import gzip
import hashlib
from itertools import count, permutations

import duckdb
import pytest

from lshdedup import LshdedupError, dedup
from tests.changes.site import day, html, pages, url
from tests.sources.dumps import chunked, response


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
        (url(0), "moved", "https://gazette.example/new.html"),
        (url(1), "unreachable", url(1)),
        (url(2), "unreachable", None),
    ]
    index.add(crawl(day(3), moves))
    assert listed(index, day(2)) == [(2, url(0), "moved"), (2, url(1), "unreachable"), (2, url(2), "unreachable")]
    assert f"{url(0)} -> https://gazette.example/new.html" in cli("changes", index.path).out
    assert index.similar(pages([0], None)) == []

    index.add([crawl(day(4), {0: "/newer.html"}), crawl(day(5), {0: 200})])
    assert [version.change for version in index.history(url(0))] == ["new", "moved", "moved", "new"]


def test_any_answer_of_a_known_page_is_listed_once_and_of_others_never(index, crawl, tmp_path):
    index.add(crawl(day(1), dict.fromkeys(range(5), 200)))
    for at in (2, 3):
        answers = [
            lambda page, at=at: response(url(page), b"", f"Location: /login?day={at}", date=day(at), status=302),
            lambda page, at=at: response(url(page), b" \n", date=day(at)),
            lambda page, at=at: response(url(page), b"%PDF", date=day(at), content_type="application/pdf"),
            lambda page, at=at: response(url(page), b"", date=day(at), status=451),
            lambda page, at=at: response(url(page), b"", date=day(at), status=304),
        ]
        (tmp_path / "odd.warc").write_bytes(b"".join(answers[page % 5](page) for page in range(10)))
        assert index.add(tmp_path / "odd.warc", complete=True).counts == {"unreachable": 4}
    assert index.add(crawl(day(4), dict.fromkeys(range(5), 200))).counts == {"unchanged": 5}
    assert [(row.id, row.status, row.location) for row in index.changes(since=day(2))] == [
        (url(0), 302, "https://gazette.example/login?day=2"),
        (url(1), 200, None),
        (url(2), 200, None),
        (url(3), 451, None),
    ]


WHOLE = html(0).encode()
LENGTH, CHUNKED = f"Content-Length: {len(WHOLE)}", "Transfer-Encoding: chunked"
BODIES = {
    "its start": ("unreachable", WHOLE[:900], LENGTH),
    "its end": ("unreachable", WHOLE[900:], LENGTH),
    "no last chunk": ("unreachable", chunked(WHOLE[:900]).removesuffix(b"0\r\n\r\n"), CHUNKED),
    "half a chunk": ("unreachable", chunked(WHOLE)[:900], CHUNKED),
    "half its gzip": ("unreachable", gzip.compress(WHOLE)[:400], "Content-Encoding: gzip", "Content-Length: 800"),
    "miscounted": ("unchanged", WHOLE, f"Content-Length: {len(WHOLE) + 2}"),
    "joined by the crawler": ("unchanged", WHOLE, CHUNKED),
    "unpacked by the crawler": ("content", b"<p>Closed", "Content-Encoding: gzip", "Content-Length: 29"),
    "all its chunks": ("content", chunked(b"<p>Closed"), CHUNKED),
}


def test_a_body_that_was_cut_off_leaves_the_last_version_standing(index, tmp_path):
    urls = [url(page) for page in range(len(BODIES))]
    (tmp_path / "1.warc").write_bytes(b"".join(response(each, WHOLE, date=day(1)) for each in urls))
    records = (response(each, *sent[1:], date=day(2)) for each, sent in zip(urls, BODIES.values(), strict=True))
    (tmp_path / "2.warc").write_bytes(b"".join(records) + response(urls[0], WHOLE[900:], date=day(2), status=206))
    index.add(tmp_path / "1.warc")
    changes = {row.id: row.change for row in index.add(tmp_path / "2.warc")}
    assert [changes[each] for each in urls] == [change for change, *_ in BODIES.values()]


def test_a_detour_for_a_cookie_is_no_change(index, tmp_path):
    for at in (1, 2):
        (tmp_path / "detour.warc").write_bytes(answer(0, "/consent", day(at)) + answer(0, 200, day(at)))
        index.add(tmp_path / "detour.warc", every_url=True)
    assert listed(index, None) == [(1, url(0), "new")]


def test_files_are_watched_but_never_searched(index, crawl, tmp_path):
    index.add(crawl(day(1), {0: 200, 1: 200}))
    files = [response(url(page), b"%PDF", date=day(2), content_type="application/pdf") for page in (1, 2, 3)]
    (tmp_path / "files.warc").write_bytes(b"".join(files) + answer(4, 503, day(2)))
    added = index.add(tmp_path / "files.warc", every_url=True)
    assert [row.change for row in added] == ["content", "new", "new", "unreachable"]
    assert [row.id for row in index.clusters()] == [url(0)]
    assert index.similar(pages([1], None)) == []
    assert (index.info().pages, index.info().gone, index.info().waiting, index.migrate().pages) == (1, 0, 0, 0)
    assert [version.change for version in index.history(url(1))] == ["content", "new"]
    with duckdb.connect(index.path / "index.duckdb", read_only=True) as db:
        assert db.sql("SELECT id FROM pages").fetchall() == [(url(0),)]
        stored = db.execute("SELECT sha256 FROM versions WHERE id = ?", [url(2)]).fetchall()
        assert stored == [(hashlib.sha256(b"%PDF").hexdigest(),)]

    assert index.add(tmp_path / "files.warc").counts == {}
    assert index.remove(url(4))[0].removed
    assert index.add(crawl(day(3), {0: 200}), complete=True, every_url=True).counts == {"unchanged": 1, "gone": 3}


@pytest.mark.parametrize("keep", ["best", "first", "newest"])
def test_a_cut_capture_never_beats_a_whole_one(tmp_path, keep):
    whole = html().encode()
    cut = response("https://a.example/", whole[: whole.index(b"<footer")], f"Content-Length: {len(whole)}", date=day(2))
    (tmp_path / "crawl.warc").write_bytes(cut + response(url(0), whole, f"Content-Length: {len(whole)}", date=day(1)))
    assert [row.canonical for row in dedup(tmp_path / "crawl.warc", keep=keep) if row.status == "duplicate"] == [url(0)]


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
