"""The verdict on one pair: its similarity, and the rule that it names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lshdedup import Page
from lshdedup.matching.verdict.pairs import Rule, judge
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.pages import sketch_records
from lshdedup.sources import Inputs
from tests.texts import W, jaccard

TEXTS = st.lists(st.sampled_from("abc"), min_size=1, max_size=30).map(" ".join)
TEXT = W("w", 0, 300)


def evidence_of(*pages):
    sketches = sketch_records(list(Inputs(pages).records()), Plan(evidence=True))
    return [sketches.evidence[start:stop] for start, stop in sketches.spans]


def html(headline="One story", own="", title="News", site="s", text=TEXT, head=""):
    frame = f"<nav>{W(site, 0, 9)}</nav>", f"<footer>{W(site, 9, 20)}</footer>"
    return f"<title>{title}</title>{head}{frame[0]}<main><h1>{headline}</h1>{own}<p>{text}</p></main>{frame[1]}"


def pictures(name, count):
    return "".join(f"<img src=/{name}{'x' * number}.png>" for number in range(count))


@given(TEXTS, TEXTS)
def test_exact_similarity_is_jaccard(a, b):
    assert judge(*evidence_of(Page("a", text=a), Page("b", text=b)), 0.0, False).similarity == jaccard(a, b)


PAIRS = {
    Rule.NONE: (html(), html(text=f"{TEXT} edited")),
    Rule.SYMBOLS: (html(text=f"{TEXT} +5 {W('x', 0, 9)}"), html(text=f"{TEXT} -5 {W('x', 0, 9)}")),
    Rule.REDIRECT: [html(head=f'<meta http-equiv=refresh content="0; url=/{to}">') for to in "ab"],
    Rule.HEADLINE: [html(f"Story {name}", f"<p>{W(name, 0, 8)}</p>") for name in "ab"],
    Rule.TITLE: [html(title=f"Gallery {name}", own=pictures(name, 1)) for name in "ab"],
    Rule.OUTWEIGHED: [html(own=pictures(name, 4)) for name in "ab"],
    Rule.OTHER_SITE: [html(f"Story {name}", f"<p>{W(name, 0, 40)}</p>", site=f"site{name}") for name in "ab"],
}


@pytest.mark.parametrize("rule", PAIRS, ids=lambda rule: rule.name)
def test_the_rule_is_named_in_either_order(rule):
    a, b = evidence_of(*(Page(str(number), html=page) for number, page in enumerate(PAIRS[rule])))
    assert judge(a, b, 0.7, False).rule is judge(b, a, 0.7, False).rule is rule
