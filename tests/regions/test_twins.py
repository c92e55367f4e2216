"""The features agree with their slow twin."""

import numpy as np

from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from lshdedup.regions.model import shipped_model
from tests.html.slow_scanner import Scan
from tests.html.soups import tag_soup
from tests.regions.slow_features import Features
from tests.regions.varied import varied_page
from training.building import compiled


def flatten(features, struct):
    """Each feature's name, its column by that name, and its value."""
    for name, value in features.items():
        inner, column = struct[name], struct.fields[name][1] // 4
        if isinstance(value, dict):
            yield from ((f"{name}.{part}", column + offset, each) for part, offset, each in flatten(value, inner))
        else:
            yield name, column, value


def marked_page():
    """Blocks that end in the marks of several scripts, or in times, dates and numbers that are neither."""
    endings = [
        *".!?:@\u3002\u0964\u06d4\uff01\uff1a\uff11\u2019”」»…я",
        "...",
        "9:30",
        "5.03.2011",
        "2011-03-05",
        "3.14",
        "1:2",
        "a",
    ]
    items = [f"<p>{'word ' * (number % 5)}{ending}</p>" for number, ending in enumerate(endings * 2)]
    groups = (f"<div><div>{items[at]}{items[at + 1]}</div>{items[at + 2]}</div>" for at in range(0, len(items), 3))
    return f"<div><p>{'word ' * 400}</p><div>{''.join(groups)}</div>{'<p>at 9:30</p>' * 3}</div>"


def test_the_features_agree_by_name_and_stand_in_the_order_of_training():
    stages, weights, compared = compiled("stages"), shipped_model().cues, []
    for number, html in enumerate(
        [*map(varied_page, range(16)), *map(tag_soup, range(40)), "<p>...</p>", marked_page()]
    ):
        outline, slow = scan(parse_html(html)), Scan(html)
        # As in use, where the frame's blocks are set aside, some elements are left without a block.
        kept = [row for row in range(len(outline.blocks)) if row % 7 != 6]
        outline = outline._replace(blocks=outline.blocks[kept])
        twin, cues = Features(slow.elements, [slow.blocks[row] for row in kept], weights), stages.cues_of(outline)
        found = stages.features_of(outline, cues, stages.first_scores(outline, cues, weights))
        for row, block in zip(found, twin.blocks, strict=True):
            labels, columns, values = zip(*flatten(twin.of(block), stages.FEATURE_TYPE), strict=True)
            assert columns == tuple(range(len(row)))
            wrong = ~np.isclose(row, values, rtol=1e-4, atol=1e-4)
            assert not wrong.any(), (number, block.text, [labels[column] for column in wrong.nonzero()[0]])
        compared.append(found)
    # No two columns are alike on these pages, so swapping any two fails the comparison above.
    table = np.concatenate(compared).T
    assert all((np.abs(table - column).max(axis=1) < 0.01).sum() == 1 for column in table)
