"""The splitter on damaged markup, and on batches whose pages share its buffers."""

import random
import re

import pytest

from lshdedup.html.parsing import parse_html
from lshdedup.regions.model import Model, shipped_model
from lshdedup.regions.roles import END
from lshdedup.regions.splitter import split_markups
from tests.regions.varied import varied_page

PIECES = [
    *[
        b"<",
        b">",
        b'"',
        b"&",
        b"\1",
        b"\xc2",
        b"\xe2\x82",
        b"</div>",
        b"<main>",
        b"<nav>",
        b"<h1>",
        b"<script",
        b"9:30",
    ],
    *[b' lang="e', b'<a href="//">x</a>', b'<a href="a.pdf">x</a>', b'<img src="-640x480.png?w=">', b'<p id="a"></p>'],
]


def mutant(seed):
    chance = random.Random(seed)
    markup = bytearray(parse_html(varied_page(seed % 40)))
    for _ in range(chance.choice([0, 1, 5, 40])):
        at = chance.randrange(len(markup) + 1)
        markup[at : at + chance.choice([0, 1, 30])] = chance.choice([*PIECES, chance.randbytes(2)])
    return bytes(markup[: chance.choice([None, None, chance.randrange(len(markup) + 1)])])


def split_all(markups, model=None, patterns=(), starting=lambda place: None):
    return split_markups(markups, [patterns] * len(markups), model or shipped_model(), True, starting)


def plain(split):
    text, roles, targets, *rest = split.layout
    return *split[:6], text, roles.tolist(), targets.tolist(), rest, split.is_main.tolist()


def test_a_page_is_split_in_a_batch_as_it_is_alone():
    markups, started = [b"", *map(mutant, range(300)), b"<p>long</p>" * 60_000, mutant(0)], []
    for markup, split in zip(markups, split_all(markups, starting=started.append), strict=True):
        assert plain(split) == plain(split_all([markup])[0])
        assert split.layout.text.count(END) == len(split.layout.roles) == len(split.is_main)
        declared = re.search(rb' lang="([A-Za-z]{2})', markup[:4096])
        assert split.layout.language == (int.from_bytes(declared[1].lower()) if declared else 0)
    assert started == list(range(len(markups)))


def test_patterns_may_leave_no_block():
    [split] = split_all([parse_html(varied_page(0))], patterns=(re.compile(".+"),))
    assert (split.texts, split.layout.text) == ((b"",) * 5, b"")


def test_a_model_that_does_not_fit_is_refused():
    cues, trees = shipped_model().cues, shipped_model().trees
    for model in (
        Model(cues[:100], trees),
        Model(cues, trees._replace(thresholds=trees.thresholds[:1])),
        Model(cues, trees._replace(features=trees.features | 0xFF)),
    ):
        with pytest.raises(ValueError, match="The model's"):
            split_all([b"<p>a</p>"], model)
