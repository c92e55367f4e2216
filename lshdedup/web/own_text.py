"""The text by which a run really compared a page, once its site's template was taken out."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from lshdedup.matching.mains import Mains
from lshdedup.matching.similarity import CORRECTED
from lshdedup.matching.templates.revising import compared_blocks
from lshdedup.regions.layout import joined_text
from lshdedup.regions.roles import END
from lshdedup.tokens import hash_words
from lshdedup.web.passages import covered
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Excerpt


def with_own_text(page: ShownPage, mains: Mains, row: int) -> ShownPage:
    """The page of this row of a corpus, with its main as stretches of own text and template if those differ."""
    if not page.blocks or not mains.profiles["how"][row] & CORRECTED:
        return page
    own, template = compared_blocks(mains.evidence_at(row))
    blocks, stretches = page.blocks.split(END), []
    for is_own, places in groupby(np.flatnonzero(own | template).tolist(), own.__getitem__):
        run = [blocks[place] for place in places]
        text = joined_text(END.join(run), np.ones(len(run), np.bool_))
        stretches.append(Excerpt("plain" if is_own else "template", text.strip()))
    return replace(page, compared=stretches)


def own_text(page: ShownPage, beside: ShownPage | None = None) -> str:
    """Beside another page, it also has the lines of its template that are that page's own. It does not lack those."""
    if beside is None:
        return "\n".join(stretch.text for stretch in stretches_of(page) if stretch.kind == "plain")
    theirs, lines = hash_words(own_text(beside)), []
    greyed = {line for each in stretches_of(beside) if each.kind == "template" for line in each.text.split("\n")}

    def is_theirs(line: str) -> bool:
        shared = covered(hash_words(line), theirs)
        return bool(2 * shared.sum() > len(shared))

    for stretch in stretches_of(page):
        if stretch.kind == "plain":
            lines.append(stretch.text)
        else:
            lines += (line for line in stretch.text.split("\n") if line not in greyed and is_theirs(line))
    return "\n".join(lines)


def stretches_of(page: ShownPage) -> list[Excerpt]:
    return page.compared or [Excerpt("plain", page.texts["main"].strip() if page.texts else "")]
