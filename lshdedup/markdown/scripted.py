"""What a page leaves to its scripts: the language of a listing to highlight, and TeX for MathJax or KaTeX to set."""

import re

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import ADDED, ARTICLE, CODE, FORMULA, MAIN_LANDMARK, PRE, ROOT

OWN_TAGS = re.compile(rb"<[^<>]*>(?:<span></span>|\s)*(?:<code[^<>]*>)?")
# Highlighters name it in an attribute, in a class with a prefix, or in the class after their own.
NAMED = re.compile(
    rb"""(?: data-(?:code-)?lang(?:uage)?="|<pre lang="|[" ](?:language-|lang-|highlight-(?:source-)?|src-|brush: ?)"""
    rb"""|class="(?:highlight|hljs|sourceCode) (?!highlight|language-|lang-|notranslate))"""
    rb"""([a-z][\w+#.-]{0,23})[" ;]""",
    re.IGNORECASE,
)
NO_LANGUAGE = (b"none", b"default", b"plain", b"plaintext", b"undefined", b"auto", b"wrap", b"wrapper", b"container")
MOST_AROUND = 6  # a table for line numbers puts so many elements between a listing and its name

# No formula holds its own opening sign, which keeps the search linear. `$5 or $6` is none, by Pandoc's rule.
DELIMITED = re.compile(
    rb"\\\(((?:(?!\\\()[^\0])+?)\\\)|\\\[((?:(?!(?<!\\)\\\[)[^\0])+?)\\\]"
    rb"|\$\$([^\0$]+)\$\$|\$(?! )([^\0$]+)(?<![ \\])\$(?!\d)"
)
TYPESETTERS = (b"mathjax", b"MathJax", b"katex")


def language_of(markup: bytes, elements: NDArray[np.void], listing: int) -> bytes:
    """From the <code> within the listing, the listing itself, or an element around it."""
    row = listing
    for _ in range(MOST_AROUND):
        tags = OWN_TAGS.match(markup, elements["tag_start"][row])
        if tags and (names := NAMED.findall(tags[0])):
            return b"" if names[-1].lower() in NO_LANGUAGE else names[-1].lower()
        row = elements["parent"][row]
        if not row or elements["traits"][row] & (ROOT | MAIN_LANDMARK | ARTICLE):  # there, `lang-en` is the page's
            break
    return b""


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
