"""One post as Markdown and as HTML, and posts that an archive holds."""

import hashlib

import pytest
from markdown_it import MarkdownIt

from lshdedup import Index, Page
from lshdedup.ledger.bodies import forms_of, looks_like_html
from lshdedup.regions.rules import Rules
from tests.changes.site import html
from tests.texts import W, jaccard

MARKDOWN = f"""# Notes from the town

{W("a", 0, 30)} [{W("b", 0, 3)}](https://example.com/wiki/Bridge_(town)/one/two "A title") {W("c", 0, 30)}.

![A photo of the bridge](/images/2026/bridge.png)

1. {W("d", 0, 12)} [named][the-target] fish &amp; chips
2. {W("e", 0, 12)} <span class="loud and clear">stressed</span>

```python
{W("f", 0, 12)}
```

[the-target]: https://example.com/three/four/five
"""
HTML = html(body=MarkdownIt().render(MARKDOWN.partition("\n")[2]))


@pytest.fixture
def ledger(tmp_path):
    return Index(tmp_path / "index").ledger


def test_html_is_compared_by_its_main_text_and_hashed_as_it_is(ledger, tmp_path):
    (tmp_path / "post.html").write_text(HTML)
    assert ledger.claim(Page("markdown", text=MARKDOWN), owner="blog")
    assert ledger.claim(tmp_path / "post.html", "page", "blog", refuse_similar=True).id == "markdown"
    claim = ledger.claim(tmp_path / "post.html", "page", "blog")
    assert (claim.title, claim.body_sha256) == ("Notes", hashlib.sha256(f"{HTML}\n".encode()).hexdigest())
    assert [(entry.id, entry.similarity) for entry in claim.similar] == [("markdown", 1)]
    again = ledger.claim(Page("again", text=MARKDOWN + "."), owner="blog")
    assert [(entry.id, entry.similarity) for entry in again.similar] == [("markdown", 1), ("page", 1)]


def test_a_shared_frame_makes_no_likeness(ledger):
    for id in "ab":
        page = Page(id, html=html(body=f"<p>{W(id, 0, 30)}</p>", footer=W("legal", 0, 500)))
        assert ledger.claim(page, owner="blog", refuse_similar=True)


def test_html_without_a_name_is_told_from_markdown():
    assert all(map(looks_like_html, ["<!DOCTYPE html><p>Open end", "\n<article><p>Text</p></article>\n"]))
    assert not any(map(looks_like_html, ['<p align="center">Logo</p>\n\n# Title\n', "<https://example.com>", "a <b>"]))


def test_unclosed_markdown_stays_as_it_is():
    body = "![ ](<a [ " * 20_000
    assert forms_of(body.replace("![", "["), False, Rules()).seen.texts == [body.replace("![", "[")]


def test_the_pages_of_an_archive_are_listed_and_refuse_on_request(ledger, cli, tmp_path):
    archive, near = Index(tmp_path / "archive"), W("w", 10, 210)
    archive.add([Page("site/post.html", html=HTML), Page("source/post.md", text=MARKDOWN)])
    archive.add([Page("near", text=near), Page("just under", text=W("w", 23, 223))], keep_text=True)
    claim = ledger.claim(Page("new", text=W("w", 0, 200)), owner="blog", against=archive.path)
    assert claim.accepted
    assert [(page.id, page.similarity) for page in claim.similar] == [("near", jaccard(near, W("w", 0, 200)))]

    options = "--id", "post", "--owner", "blog", "--against", archive.path, "--refuse-similar", "--json"
    run = cli("ledger", "claim", tmp_path / "index", "-", *options, stdin=MARKDOWN.encode())
    assert (run.status, run.rows[0]["reason"]) == (3, "site/post.html (published) is 1.000 alike.")
    assert [page["id"] for page in run.rows[0]["similar"]] == ["site/post.html", "source/post.md"]
    assert [entry.id for entry in ledger.list()] == ["new"]
