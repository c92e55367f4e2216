"""The language that a page names for a listing."""

import re

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.vocabulary import ARTICLE, MAIN_LANDMARK, ROOT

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
