"""Take what the patterns of `ignore_text` match out of a page's text."""

import re
from collections.abc import Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline
from lshdedup.html.scanner import scan
from lshdedup.regions.patterns import Patterns, kept_spans

COUNTS = ["words", "stops", "commas", "digits"]
LINE = re.compile(r"([^\0\n]*)([\0\n])")


def outline_without(outline: Outline, patterns: Patterns) -> Outline:
    """The outline as if the matches had never stood in the page, so that they cannot move the edge of main."""
    text, blocks = outline.text.tobytes(), outline.blocks.copy()
    keep, changed = np.ones(len(text), np.bool_), {}
    for row, (start, stop) in enumerate(blocks[["start", "stop"]].tolist()):
        block = text[start:stop].decode()
        if (spans := _kept_in_block(block, patterns)) is not None:
            changed[row] = "".join(block[first:last] for first, last in spans)
            keep[start:stop] = _as_mask(outline.text[start:stop], spans)
    if not changed:
        return outline
    sizes = blocks["stop"] - blocks["start"]
    sizes[list(changed)] = [len(block.encode()) for block in changed.values()]
    blocks["stop"] = 1 + np.cumsum(sizes)
    blocks["start"] = blocks["stop"] - sizes
    if left := {row: block for row, block in changed.items() if block}:
        blocks[COUNTS][list(left)] = _counts(list(left.values()))
    for count in ("linked", "strong"):
        blocks[count] = np.minimum(blocks[count], blocks["words"])
    targets = outline.targets.copy()
    targets["block"] = np.concatenate([[0], np.cumsum(sizes > 0)])[targets["block"]]
    return outline._replace(
        blocks=blocks[sizes > 0], text=outline.text[keep], styles=outline.styles[keep], targets=targets
    )


def _kept_in_block(block: str, patterns: Patterns) -> list[tuple[int, int]] | None:
    """The spans that stay, or None if nothing matches. A block with nothing left loses the NUL at its end too."""
    spans, matched = [], False
    for line in LINE.finditer(block):
        kept = kept_spans(line[1], patterns)
        matched |= kept is not None
        if kept is None:
            spans.append(line.span())
        elif kept:
            spans += [*((line.start() + first, line.start() + last) for first, last in kept), line.span(2)]
    if not matched:
        return None
    if not any(max(block[first:last]) > " " for first, last in spans):
        return []
    return [*spans[:-1], (spans[-1][0], spans[-1][1] - 1), (len(block) - 1, len(block))]


def _as_mask(encoded: NDArray[np.uint8], spans: list[tuple[int, int]]) -> np.ndarray:
    """Which bytes of some UTF-8 lie in these spans of its characters."""
    character_of_byte = np.cumsum(encoded & 0xC0 != 0x80) - 1
    kept = np.zeros(character_of_byte[-1] + 1, np.bool_)
    for first, last in spans:
        kept[first:last] = True
    return kept[character_of_byte]


def _counts(blocks: Sequence[str]) -> np.ndarray:
    """The scanner itself counts them anew. The dash keeps a block of nothing but wide spaces from vanishing."""
    markup = "".join(f"<p>{escape(block, quote=False)} -</p>" for block in blocks)
    return scan(markup.encode()).blocks[COUNTS]
