import pytest

from lshdedup import Index, Limits, Page
from tests.changes.site import NEW_FRAME, PARTS, day, page, pages, prose, url

ALL = range(20)
# What the second day finds on a site of 20 pages, and the verdict.
VISITS = {
    "unchanged": ([(ALL, {})], "quiet"),
    "token": ([(ALL, {"token": "b2"})], "quiet"),
    "year": ([(ALL, {"footer": PARTS["footer"].replace("2025", "2026")})], "template"),
    "footer": ([(ALL, {"footer": NEW_FRAME["footer"]})], "template"),
    "top": ([(ALL, NEW_FRAME | {"footer": PARTS["footer"]})], "template"),
    "same-nav": ([(ALL, NEW_FRAME | {"header": "Gazette", "nav": PARTS["nav"]})], "template"),
    "four-pages": ([(range(4), NEW_FRAME)], "template"),
    "half": ([(range(5), NEW_FRAME), (range(5, 10), {})], "template"),
    "edit": ([(range(1), {"body": prose(99)}), (range(1, 20), {})], "content"),
    "title": ([(range(1), {"title": "Other"})], "content"),
    "new-page": ([(range(21), {})], "content"),
    "three-of-five": ([(range(3), NEW_FRAME), (range(3, 5), {"token": "b2"})], "redesign"),
    "whole": ([(ALL, NEW_FRAME)], "redesign"),
}


@pytest.fixture
def index(tmp_path):
    index = Index(tmp_path / "index")
    index.add(pages(ALL, day(1)))
    return index


def verdict(index, since=None):
    (row,) = index.sites(since)
    return row.verdict, row.recrawl


def urls(numbers):
    return [url(number) for number in numbers]


def test_each_site_gets_its_verdict(tmp_path):
    index = Index(tmp_path / "index")
    index.add(page(number, day(1), site) for site in VISITS for number in ALL)
    index.add(
        page(number, day(3), site, **parts)
        for site, (visits, _) in VISITS.items()
        for numbers, parts in visits
        for number in numbers
    )
    rows = {row.site: row for row in index.sites()}
    assert {site: row.verdict for site, row in rows.items()} == {site: case[1] for site, case in VISITS.items()}
    assert {site: row.recrawl for site, row in rows.items() if row.recrawl} == {
        "three-of-five": [url(number, "three-of-five") for number in range(5, 20)]
    }
    assert (rows["edit"].new, rows["edit"].content, rows["edit"].unchanged) == (0, 1, 19)


def test_the_window_ends_at_the_sites_latest_observation(index):
    index.add([page(0, day(3, 1), body=prose(99)), page(1, day(4, 1)), page(0, day(28), "other.example")])
    own = index.sites()[0]
    assert (own.verdict, own.new, own.content, own.unchanged) == ("content", 0, 1, 1)
    index.add([page(1, day(4, 2))])
    assert index.sites()[0].verdict == "quiet"
    assert (index.sites(day(1))[0].new, index.sites(day(2))[0].verdict) == (20, "content")
    assert (index.sites(day(9))[0].unchanged, index.sites(day(9))[0].verdict) == (0, "quiet")


def test_a_redesign_stands_until_the_site_is_recrawled(index, cli, tmp_path):
    for number in range(5):
        assert verdict(index)[0] != "redesign"
        index.add([page(number, day(3, number), **NEW_FRAME)])
    assert verdict(index) == ("redesign", urls(range(5, 20)))
    assert "Recrawl 15 pages of gazette.example" in cli("changes", tmp_path / "index", "--sites").out

    index.add(pages(range(5, 12), day(9), **NEW_FRAME))
    index.add(pages([0], day(12), **NEW_FRAME))
    assert verdict(index) == verdict(index, since=day(11)) == ("redesign", urls(range(12, 20)))
    index.add(pages(range(12, 20), day(15), **NEW_FRAME))
    assert verdict(index) == ("template", [])

    index.add(pages(range(14, 20), day(20), header="Third", nav="", footer="A third footer"))
    assert verdict(index) == ("redesign", urls(range(14)))


def test_a_slow_crawl_needs_since_or_five_in_a_day(index):
    index.add(page(number, day(3 + 2 * number), **NEW_FRAME) for number in range(5))
    assert verdict(index) == ("template", [])
    assert verdict(index, since=day(2)) == ("redesign", urls(range(5, 20)))
    index.add(pages(range(5, 10), day(20), **NEW_FRAME))
    assert verdict(index) == ("redesign", urls(range(10, 20)))


def test_one_new_section_does_not_turn_into_a_redesign_later(index):
    for today in (3, 5):
        index.add([*pages(range(5), day(today), **NEW_FRAME), *pages(range(5, 15), day(today))])
        assert verdict(index)[0] != "redesign"


@pytest.mark.parametrize("token", [PARTS["token"], "b2"])
def test_new_selectors_are_no_redesign(index, tmp_path, token):
    (tmp_path / "rules.toml").write_text('ignore = ["header", "nav", "footer"]')
    index.add(pages(range(6), day(3), token=token), config=tmp_path / "rules.toml")
    assert verdict(index) == ("template" if token == "b2" else "quiet", [])


def test_an_unreadable_visit_is_counted(index, cli, tmp_path):
    index.add([Page(url(0), html="<p>too long", url=url(0), at=day(3))], limits=Limits(page_bytes=4))
    (row,) = cli("changes", tmp_path / "index", "--sites", "--json").rows
    assert {"verdict": "quiet", "error": 1, "new": 0, "recrawl": [], "latest": day(3)}.items() <= row.items()
