"""Find the TeX that stands in a page's text for MathJax or KaTeX to typeset."""

import re

import numpy as np

from lshdedup.html import blocks as b
from lshdedup.html import vocabulary as v
from lshdedup.html.outline import Outline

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
    in_prose = outline.elements[blocks[:, b.ELEMENT], b.WITHIN] & v.PRE == 0
    for start, stop in blocks[in_prose][:, [b.START, b.STOP]].tolist():
        for found in DELIMITED.finditer(text, start, stop):
            tex, (first, last) = found[found.lastindex or 0], found.span(found.lastindex or 0)
            if tex.strip() and not (styles[found.start() : found.end()] & (v.CODE | v.FORMULA | v.ADDED)).any():
                first, last = last - len(tex.lstrip()), first + len(tex.rstrip())
                styles[first:last] = v.FORMULA
                keep[found.start() : first] = keep[last : found.end()] = False
    blocks[:, [b.START, b.STOP]] -= np.searchsorted(np.flatnonzero(~keep), blocks[:, [b.START, b.STOP]])
    return outline._replace(blocks=blocks, text=outline.text[keep], styles=styles[keep])
