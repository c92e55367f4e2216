import pytest

from lshdedup import Page, dedup
from tests.texts import W

TEXT = W("w", 0, 100)


def page(name, canonical=None, extra="", robots="", **fields):
    link = f'<link rel="canonical" href="{canonical}">' if canonical else ""
    head = f'{link}<meta name="robots" content="{robots}">'
    return Page(name, html=f"<head>{head}</head><main><p>{TEXT} {extra}</p></main>", **fields)


@pytest.mark.parametrize(
    ("winner", "loser", "options", "reason"),
    [
        (page("it's/z"), page("a", extra="more"), {"prefer": "it's/*"}, "preferred"),
        (page("z"), page("a"), {"prefer": ["z", "a"]}, "preferred"),
        (
            page("zz", "https://s.example/z", url="https://s.example/z/"),
            page("a", "https://s.example/z", "more", url="https://s.example/print"),
            {},
            "its duplicate names another URL as canonical",
        ),
        (
            page("mirror/news/story/index.html", "https://s.example/news/story/"),
            page("mirror/p.html", "https://s.example/news/story/"),
            {},
            "its duplicate names another URL as canonical",
        ),
        (
            page("zz", "/z", url="http://s.example/z"),
            page("a", extra="and three more", url="https://scraper.example/z"),
            {},
            "it names itself as canonical",
        ),
        (page("zz"), page("a", extra="more", robots="NOINDEX, follow"), {}, "its duplicate is marked noindex"),
        (page("zz", robots="max-image-preview: none"), page("a", robots="none"), {}, "its duplicate is marked noindex"),
        (page("zz", url="https://s.example/z"), page("a", url="http://s.example/z"), {}, "https"),
        (page("zz", extra="more"), page("a"), {}, "longer main text"),
        (page("z"), page("aa"), {}, "shorter id"),
        (page("a"), page("b"), {}, "id sorts first"),
        (page("zz", at="2020-01-01"), page("a", at="2021-01-01"), {"keep": "oldest"}, "oldest"),
        (page("zz", at="2021-01-01"), page("a", at="2020-01-01"), {"keep": "newest"}, "newest"),
        (page("zz", at="2021-01-01"), page("a"), {"keep": "oldest"}, "oldest"),
        (page("zz", "https://s.example/x", "more"), page("a"), {"keep": "longest"}, "longer main text"),
    ],
)
def test_who_wins_and_why(winner, loser, options, reason):
    lost, won = dedup([loser, winner], **options)
    assert (won.status, won.reason) == ("canonical", reason)
    assert (lost.status, lost.canonical, lost.canonical_record, lost.verified) == ("duplicate", winner.id, 2, "exact")


def test_a_page_that_its_duplicate_names_beats_a_longer_copy():
    original = page("zz", url="http://s.example/z")
    copy = page("a", "https://scraper.example/z", "and three more", url="https://scraper.example/z")
    rows = dedup([copy, page("print", "http://s.example/z", url="https://s.example/print"), original])
    assert [row.kept_url for row in rows] == [original.url, original.url, None]
    assert rows[2].reason == "another page names it as canonical"


@pytest.mark.parametrize(
    "url",
    [
        "http://s.example/café/",
        "https://www.s.example/café",
        "https://s.example/caf%C3%A9/",
        "https://s.example/café/index.html",
        "https://s.example/café.html",
        "https://s.example/café/?utm_source=feed",
    ],
)
def test_a_page_names_itself_under_any_spelling_of_its_url(url):
    canonical = "https://s.example/café/"
    original = page("zz", canonical, url=url)
    copy = page("a", extra="and three more", url="https://scraper.example/%ff")
    assert dedup([copy, original], workers=1)[1].reason == "it names itself as canonical"
    for link in (None, canonical):
        exact = page("zzz", link, url=canonical)
        assert dedup([original, exact], workers=1).kept.tolist() == [False, True]


def test_rank_goes_after_prefer_and_before_the_rule():
    rows = [
        {"id": "longest", "text": f"{TEXT} more", "score": None},
        {"id": "low", "text": TEXT, "score": -10},
        {"id": "highest", "text": TEXT, "score": -9},
    ]

    def winner(**options):
        return next((row.id, row.reason) for row in dedup(rows, workers=1, **options) if row.status == "canonical")

    assert winner() == ("longest", "longer main text")
    assert winner(rank="score") == winner(rank="Score", keep="first") == ("highest", "higher rank")
    assert winner(rank="score", prefer="lo*")[0] == "low"


def test_first():
    assert [row.reason for row in dedup([page("zz"), page("a", extra="more")], keep="first")] == ["read first", None]


def test_a_repeated_id_is_two_pages():
    assert [(row.status, row.record) for row in dedup([page("a"), page("a")])] == [("canonical", 1), ("duplicate", 2)]
