"""Replies, prices, tables and listings are main, where the model alone might leave them out."""

import pytest

from tests.regions.pages import framed, post, texts
from tests.texts import W

REPLIES = [W("long", 0, 60), "Thanks", W("short", 0, 8), "That mended it"]
COMMENTS = (
    "<div id=comments>"
    + "".join(
        f"<div class=comment><div class=by>Ann</div><div class=text><p>{reply}</p></div></div>" for reply in REPLIES
    )
    + "</div>"
)


def discussed(opening="", words=400, name="entry"):
    return opening + framed(f'<div class="{name}">{post("first", words)}</div>{COMMENTS}', "named divs")


@pytest.mark.parametrize("words", [30, 400, 2000])
@pytest.mark.parametrize(
    "sign",
    [
        {"opening": '<body class="node-type-forum">'},
        {"opening": '<body id="vanilla_discussion_index">'},
        {"opening": '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>'},
        {"opening": '<body itemtype="https://schema.org/QAPage">'},
        {"name": "forum-post"},
    ],
)
def test_on_a_forum_every_reply_is_main(sign, words):
    main = texts(discussed(words=words, **sign))["main"]
    assert [text for text in [W("first", 4, 30), *REPLIES] if text not in main] == []


@pytest.mark.parametrize(
    "page",
    [
        discussed(),
        discussed('<body class="category-forum">'),
        discussed(name="post tag-forum"),
        discussed().replace("id=comments", "id=comments class=forum"),
    ],
    ids=["plain", "category", "tag", "comments called a forum"],
)
def test_under_an_article_comments_are_not(page):
    assert texts(page)["main"] == W("first", 0, 400)


@pytest.mark.parametrize("price", ["<div>€ 24,90</div>", "<div class=price>249 kr</div>", "<p><s>$30</s> $25</p>"])
def test_the_headline_and_its_price_are_main(price):
    offer = f"<div class=top-bar><h1>Kettle</h1>{price}<button>Add to cart</button></div>"
    found = texts(framed(f"{offer}<div class=text><p>{W('a', 0, 300)}</p></div>", "bare divs"))["main"]
    assert found.startswith("Kettle " + texts(price)["main"])


def test_a_table_under_a_heading_continues_main():
    more = "<div class=related><h3>Warranty</h3><table><tr><td>Parts<td>1 year<tr><td>Labour<td>90 days</table></div>"
    assert texts(framed(post("a", 300) + more))["main"].endswith("Warranty Parts | 1 year Labour | 90 days")


def test_a_table_that_lays_out_the_page_is_no_whole():
    assert texts(framed(post("a", 300), "table"))["main"] == W("a", 0, 300)


def test_a_repeated_paragraph_of_a_manual_stays():
    warning = "Raises an error if the file has been closed before."
    sections = "".join(f"<h2>Call {at}</h2><p>{W(f's{at}x', 0, 40)}.</p><p>{warning}</p>" for at in range(5))
    assert texts(framed(f"<h1>Files</h1><div class=body>{sections}</div>"))["main"].count(warning) == 5
