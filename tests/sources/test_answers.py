"""What records say when they are no pages."""

import gzip

from tests.sources.dumps import digest, http, jsonl, kinds, page, read, response, revisit, save


def test_an_answer_that_is_no_page_keeps_its_status_and_location(tmp_path):
    records = [
        response("https://a.test/docs/old", b"moved", "Location: ../new?a=1", status=301),
        response("https://a.test/down", b"sorry", status=503),
        response("https://a.test/lost", b"lost", status=404),
        response("https://a.test/odd", b"odd", "Location: http://[", status=302),
        revisit("https://a.test/docs/old", block=b"", Payload_Digest=digest(b"moved")),
        revisit("https://a.test/busy", block=http(b"", status=429)),
        response("https://a.test/logo", b"PNG", content_type="image/png"),
    ]
    found = read(save(tmp_path / "a.warc", b"".join(records)))
    assert [(each.kind, each.status, each.location) for each in found] == [
        ("skipped", 301, "https://a.test/new?a=1"),
        ("skipped", 503, None),
        ("gone", 404, None),
        ("skipped", 302, "http://["),
        ("skipped", 301, "https://a.test/new?a=1"),
        ("skipped", 429, None),
        ("skipped", 200, None),
    ]
    assert all(each.id == each.url and each.site == "a.test" and each.at for each in found)


def test_only_errors_that_may_stand_for_other_pages_hide_pages(tmp_path):
    rows = read(save(tmp_path / "a.jsonl", jsonl([{"id": "a", "text": 5}, {"text": 5}]) + b'{"id": "c", "te'))
    assert [(each.kind, each.hides_pages) for each in rows] == [("error", False), ("error", True), ("error", True)]
    broken = response("https://a.test/a", gzip.compress(page("a"))[:40], "Content-Encoding: gzip")
    captures = read(save(tmp_path / "a.warc", broken + response("https://a.test/b", page("b"))[:-50]))
    assert kinds(captures) == ["error", "error"]
    assert [each.hides_pages for each in captures] == [False, True]
