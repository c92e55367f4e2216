"""Find the TeX that stands in a page's text for MathJax or KaTeX to typeset."""

import re

import numpy as np

from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import ADDED, CODE, FORMULA, PRE

# No formula holds its own opening sign, which keeps the search linear. `$5 or $6` is none, by Pandoc's rule.
DELIMITED = re.compile(
    rb"\\\(((?:(?!\\\()[^\0])+?)\\\)|\\\[((?:(?!(?<!\\)\\\[)[^\0])+?)\\\]"
    rb"|\$\$([^\0$]+)\$\$|\$(?! )([^\0$]+)(?<![ \\])\$(?!\d)"
)
TYPESETTERS = (b"mathjax", b"MathJax", b"katex")


def with_formulas(markup: bytes, outline: Outline) -> Outline:
    """The outline with such TeX styled as a formula, and without the signs around it."""
    text = outline.text.tobytes()
    if (b"\\" not in text and text.count(b"$") < 2) or not any(name in markup for name in TYPESETTERS):
        return outline
    blocks, styles, keep = outline.blocks.copy(), outline.styles.copy(), np.ones(len(text), np.bool_)
    in_prose = outline.elements["within"][blocks["element"]] & PRE == 0
    for start, stop in blocks[in_prose][["start", "stop"]].tolist():
        for found in DELIMITED.finditer(text, start, stop):
            tex, (first, last) = found[found.lastindex or 0], found.span(found.lastindex or 0)
            if tex.strip() and not (styles[found.start() : found.end()] & (CODE | FORMULA | ADDED)).any():
                first, last = last - len(tex.lstrip()), first + len(tex.rstrip())
                styles[first:last] = FORMULA
                keep[found.start() : first] = keep[last : found.end()] = False
    removed = np.flatnonzero(~keep)
    for edge in ("start", "stop"):
        blocks[edge] -= np.searchsorted(removed, blocks[edge])
    return outline._replace(blocks=blocks, text=outline.text[keep], styles=styles[keep])
