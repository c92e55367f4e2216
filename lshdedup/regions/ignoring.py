"""Take what the patterns of `ignore_text` match out of a page's text."""

import re
from collections.abc import Sequence
from html import escape

import numpy as np

from lshdedup.html.outline import Outline
from lshdedup.html.scanner import scan
from lshdedup.regions.patterns import GONE, Patterns, struck_out

COUNTS = ["words", "stops", "digits"]
VISIBLE = re.compile(f"[^\0- {GONE}]")


def outline_without(outline: Outline, patterns: Patterns) -> Outline:
    """The outline as if the matches had never stood in the page, so that they cannot move the edge of main."""
    text, blocks = outline.text.tobytes(), outline.blocks.copy()
    keep, changed = np.ones(len(text), np.bool_), {}
    for row, (start, stop) in enumerate(blocks[["start", "stop"]].tolist()):
        block = text[start:stop].decode()
        if (struck := struck_out(block, patterns)) != block:
            left = struck.rstrip(GONE)[:-1]  # a block ends with its NUL, or loses that too if nothing shows
            struck = left.ljust(len(block) - 1, GONE) + "\0" if VISIBLE.search(left) else GONE * len(block)
            changed[row] = struck.replace(GONE, "")
            character_of_byte = np.cumsum(outline.text[start:stop] & 0xC0 != 0x80) - 1
            keep[start:stop] = np.array([character != GONE for character in struck])[character_of_byte]
    if not changed:
        return outline
    sizes = blocks["stop"] - blocks["start"]
    sizes[list(changed)] = [len(block.encode()) for block in changed.values()]
    blocks["stop"] = 1 + np.cumsum(sizes)
    blocks["start"] = blocks["stop"] - sizes
    if texts := {row: block for row, block in changed.items() if block}:
        blocks[COUNTS][list(texts)] = _counts(list(texts.values()))
    for count in ("linked", "strong"):
        blocks[count] = np.minimum(blocks[count], blocks["words"])
    targets = outline.targets.copy()
    targets["block"] = np.concatenate([[0], np.cumsum(sizes > 0)])[targets["block"]]
    return outline._replace(
        blocks=blocks[sizes > 0], text=outline.text[keep], styles=outline.styles[keep], targets=targets
    )


def _counts(blocks: Sequence[str]) -> np.ndarray:
    """The scanner itself counts them anew. The dash keeps a block of nothing but wide spaces from vanishing."""
    markup = "".join(f"<p>{escape(block, quote=False)} -</p>" for block in blocks)
    return scan(markup.encode()).blocks[COUNTS]
