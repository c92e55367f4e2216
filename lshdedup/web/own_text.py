"""The text by which a run really compared a page, once its site's template was taken out."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from lshdedup.matching.similarity import CORRECTED, HOW, Mains
from lshdedup.regions.roles import END, joined_text
from lshdedup.templates.revising import compared_blocks
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Stretch

END_CHARACTERS = 150  # that an outline shows at each end of a long stretch
MOST_STRETCHES = 24


def with_own_text(page: ShownPage, mains: Mains, row: int) -> ShownPage:
    """The page of this row of a corpus, with its main as stretches of own text and template if those differ."""
    if not page.blocks or not mains.numbers[row, HOW] & CORRECTED:
        return replace(page, blocks=b"")
    own, template = compared_blocks(mains.evidence[mains.offsets[row] :])
    blocks, stretches = page.blocks.split(END), []
    for is_own, places in groupby(np.flatnonzero(own | template).tolist(), own.__getitem__):
        run = [blocks[place] for place in places]
        text = joined_text(END.join(run), np.ones(len(run), np.bool_))
        stretches.append(Stretch("plain" if is_own else "template", text))
    return replace(page, blocks=b"", compared=stretches)


def own_text(page: ShownPage) -> str:
    return "\n".join(stretch.text for stretch in _stretches(page) if stretch.kind == "plain")


def outline(page: ShownPage) -> list[Stretch]:
    """Enough of each stretch to see where it starts and ends."""
    stretches = [replace(stretch, text=_ends(stretch.text.strip())) for stretch in _stretches(page)]
    if len(stretches) > MOST_STRETCHES:
        stretches[MOST_STRETCHES // 2 : -MOST_STRETCHES // 2] = [Stretch("gap", "…")]
    return stretches


def _stretches(page: ShownPage) -> list[Stretch]:
    return page.compared or [Stretch("plain", page.texts["main"] if page.texts else "")]


def _ends(text: str) -> str:
    return text if len(text) <= 2 * END_CHARACTERS else f"{text[:END_CHARACTERS]} … {text[-END_CHARACTERS:]}"
