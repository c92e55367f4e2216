"""The verdict on one pair: its similarity, and the rule that it names."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lshdedup import Page, dedup
from lshdedup.matching.verdict.names import EXPLANATIONS, RULE_NAMES
from lshdedup.matching.verdict.pairs import judge
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.pages import sketch_records
from lshdedup.sources.inputs import Inputs
from tests.texts import W, jaccard

TEXTS = st.lists(st.sampled_from("abc"), min_size=1, max_size=30).map(" ".join)
TEXT = W("w", 0, 300)


def evidence_of(*pages):
    sketches = sketch_records(list(Inputs(pages).records()), Plan(evidence=True))
    return [sketches.evidence[start:stop] for start, stop in sketches.spans]


def html(headline="One story", own="", title="News", site="s", text=TEXT, head="", after=""):
    frame = f"<nav>{W(site, 0, 9)}</nav>", f"<footer>{W(site, 9, 20)}</footer>"
    end = after + frame[1]
    return f"<title>{title}</title>{head}{frame[0]}<main><h1>{headline}</h1>{own}<p>{text}</p></main>{end}"


def pictures(name, count):
    return "".join(f"<img src=/{name}{'x' * number}.png>" for number in range(count))


@given(TEXTS, TEXTS)
def test_exact_similarity_is_jaccard(a, b):
    assert judge(*evidence_of(Page("a", text=a), Page("b", text=b)), 0.0, False).similarity == jaccard(a, b)


def comments(name, count):
    return f"<div id=comments>{f'<div class=comment><p>{W(name, 0, 40)}</p></div>' * count}</div>"


PAIRS = {
    None: (html(), html(text=f"{TEXT} edited")),
    "symbols": (html(text=f"{TEXT} +5 {W('x', 0, 9)}"), html(text=f"{TEXT} -5 {W('x', 0, 9)}")),
    "link": [html(head=f'<meta http-equiv=refresh content="0; url=/{to}">') for to in "ab"],
    "thin": [html(text="Not found", site=name) for name in "ab"],
    "story": [html(f"Story {name}", f"<p>{W(name, 0, 40)}</p>", site=f"site{name}") for name in "ab"],
    "headline": [html(f"Story {name}") for name in "ab"],
    "title": [html(title=f"Gallery {name}", own=pictures(name, 1)) for name in "ab"],
    "variant": [html(own=f"<p>Model X{size}</p><p class=price>${size}9.95</p>") for size in (1, 2)],
    "passage": [html(own=pictures(name, 4)) for name in "ab"],
    "replies": (html(after=comments("a", 2)), html(text=f"{TEXT} Posting this again here, thanks.")),
    "series": [html(own=pictures(name, 1)) for name in "ab"],
}


@pytest.mark.parametrize("rule", PAIRS)
def test_the_rule_is_named_in_either_order(rule):
    a, b = evidence_of(*(Page(str(number), html=page) for number, page in enumerate(PAIRS[rule])))
    assert RULE_NAMES[judge(a, b, 0.7, False).rule] == RULE_NAMES[judge(b, a, 0.7, False).rule] == rule


@pytest.mark.parametrize(("prices", "rule"), [((19, 29), "variant"), ((19, 19), None)])
@pytest.mark.parametrize("sign", ["$", ""])
def test_a_main_selector_leaves_a_price_and_a_line_what_they_are(tmp_path, prices, rule, sign):
    (config := tmp_path / "rules.toml").write_text('main = "main"')
    owns = [f"<p>Model X{size}</p><p class=price>{sign}{price}.95</p>" for size, price in enumerate(prices)]
    rows = dedup([Page(str(number), html=html(own=own)) for number, own in enumerate(owns)], config=config)
    assert [row.kept_apart for row in rows] == [rule, rule]
    assert sum(row.status == "duplicate" for row in rows) == (rule is None)


def test_a_page_may_go_for_one_with_more_replies_and_not_the_other_way():
    answered, bare = evidence_of(Page("a", html=html(after=comments("a", 2))), Page("b", html=html()))
    assert RULE_NAMES[judge(answered, bare, 0.8, False).rule] == "replies"
    assert RULE_NAMES[judge(bare, answered, 0.8, False).rule] is None


@pytest.mark.parametrize(("name", "sentence"), EXPLANATIONS.items())
def test_the_manual_has_the_sentence_of_each_rule(name, sentence):
    assert f"- `{name}`: {sentence}\n" in (Path(__file__).parents[2] / "docs" / "dedup.md").read_text("utf-8")
