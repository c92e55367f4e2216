"""A page's robots rules and canonical URL count wherever it gives them."""

import pytest

from lshdedup import dedup
from tests.sources.dumps import digest, http, page, read, response, revisit, save

REAL, COPY = "https://s.test/news/the-real-story", "https://s.test/p"
NOINDEX, ANOTHER = "its duplicate is marked noindex", "its duplicate names another URL as canonical"


@pytest.mark.parametrize(
    ("head", "headers", "reason"),
    [
        ("", ["X-Robots-Tag: noindex", "x-robots-tag: nofollow"], NOINDEX),
        ("", ["X-Robots-Tag: otherbot: nofollow, GoogleBot: none"], NOINDEX),
        ("<meta name=robots content=follow>", ["X-Robots-Tag: max-snippet: 20, noindex"], NOINDEX),
        ("<meta name=GoogleBot content=noindex>", [], NOINDEX),
        ("", [f'Link: <{REAL}>; rel="canonical"', "Link: </a.css>; rel=preload"], ANOTHER),
        ("", ['Link: </a,b>; title="x, y"; rel=next, <news/the-real-story>;REL=canonical'], ANOTHER),
        ("<base href=/news/><link rel=canonical href=the-real-story>", [], ANOTHER),
        ("<base target=_top><link rel=canonical href=p><base href=https://s.test/news/>", [], ANOTHER),
    ],
)
def test_the_real_page_beats_a_copy_that_steps_back(tmp_path, head, headers, reason):
    records = response(COPY, head.encode() + page("a"), *headers) + response(REAL, page("a"))
    copy, real = dedup(save(tmp_path / "a.warc", records), workers=1)
    assert (copy.canonical, real.reason) == (REAL, reason)


def test_rules_for_other_crawlers_and_other_links_do_not_count(tmp_path):
    headers = "X-Robots-Tag: otherbot: noindex, nofollow", "X-Robots-Tag: noarchive", "Link: </canonical>; rel=next"
    [record] = read(save(tmp_path / "a.warc", response(REAL, page("a"), *headers)))
    assert (record.robots, record.canonical_url) == ("noarchive", "")


@pytest.mark.parametrize(("status", "robots"), [(200, ""), (304, "noindex")])
def test_a_revisit_has_its_own_headers(tmp_path, status, robots):
    again = revisit(
        REAL, block=http(b"", "Link: </new>; rel=canonical", status=status), Payload_Digest=digest(page("a"))
    )
    _, record = read(save(tmp_path / "a.warc", response(REAL, page("a"), "X-Robots-Tag: noindex") + again))
    assert (record.robots, record.canonical_url) == (robots, "https://s.test/new")
