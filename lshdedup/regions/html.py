"""Split an HTML page into its regions and its metadata."""

from html import unescape
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.html import vocabulary as v
from lshdedup.html.blocks import gather, in_columns
from lshdedup.html.outline import Outline
from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from lshdedup.regions.ignoring import outline_without
from lshdedup.regions.landmarks import sort_blocks
from lshdedup.regions.model import Model, find_main, shipped_model
from lshdedup.regions.patterns import Patterns, without_matches
from lshdedup.regions.roles import Layout, lay_out
from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS


class Split(NamedTuple):
    texts: tuple[bytes, ...]  # UTF-8, in the order of REGIONS, with one NUL between blocks
    title: str
    description: str
    robots: str
    canonical_url: str  # as written
    guess: bool  # main is only a guess
    layout: Layout
    outline: Outline
    is_main: NDArray[np.bool_]  # for each of its blocks


def split_html(
    content: bytes | str, content_type: str | None, url: str | None, site: str, rules: Rules, model: Model | None = None
) -> Split:
    return split_markup(parse_html(content, content_type, url, rules.selectors(site)), model, rules.patterns(site))


def split_markup(markup: bytes, model: Model | None = None, ignored: Patterns = ()) -> Split:
    outline = in_columns(outline_without(scan(markup), ignored) if ignored else scan(markup))
    is_main, guess = find_main(outline, model or shipped_model())
    notes: dict[int, list[bytes]] = {v.IS_TITLE: [], v.IS_DESCRIPTION: [], v.IS_ROBOTS: [], v.IS_CANONICAL: []}
    for kind, start, stop in outline.notes.tolist():
        notes[kind].append(markup[start:stop])
    return Split(
        texts=_texts(outline, is_main),
        title=without_matches(_line(notes[v.IS_TITLE][:1]), ignored),
        description=without_matches(_line(notes[v.IS_DESCRIPTION][:1]), ignored),
        robots=_line(notes[v.IS_ROBOTS]),
        canonical_url=_line(notes[v.IS_CANONICAL][:1]),
        guess=guess,
        layout=lay_out(markup, outline, is_main),
        outline=outline,
        is_main=is_main,
    )


def warm_up() -> None:
    """Load the kernels, or compile them, so that no page's time limit pays for it."""
    split_html("<main><p>Warm up</p><p class=all>the kernels.</p></main>", None, None, "", Rules())


def _texts(outline: Outline, is_main: NDArray[np.bool_]) -> tuple[bytes, ...]:
    bounds, joined = np.empty(len(REGIONS) + 1, np.int64), np.empty(len(outline.text), np.uint8)
    _join_regions(outline.elements, outline.blocks, outline.text, is_main, bounds, joined)
    text = joined.tobytes()
    return tuple([text[start : stop - 1] if start < stop else b"" for start, stop in pairwise(bounds.tolist())])


@kernel
def _join_regions(
    elements: v.Table,
    blocks: v.Table,
    text: v.Bytes,
    is_main: NDArray[np.bool_],
    bounds: NDArray[np.int64],
    out: v.Bytes,
) -> None:
    regions = np.empty(len(blocks), np.int8)
    sort_blocks(elements, blocks, is_main, regions)
    gather(text, blocks, regions, bounds, out)


def _line(values: list[bytes]) -> str:
    return " ".join(unescape(b", ".join(values).decode(errors="replace")).split()) if values else ""
