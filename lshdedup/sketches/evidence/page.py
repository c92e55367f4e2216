"""One page's evidence is an array of int64: a header, then its blocks, their ends, its targets, symbols and words.

The blocks of an HTML page are its title and all that it shows. A plain text is one block.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined
from lshdedup.html.vocabulary import signed
from lshdedup.regions.roles import ROLE_BITS
from lshdedup.tokens import mix

Evidence = NDArray[np.int64]

# DIGEST is equal for pages whose evidence is equal. TITLE is a hash of the title's words, and TITLE_LETTERS of those
# among them that have no digit; both are 0 without a title.
HEADER = 7
FLAGS, DIGEST, TITLE, TITLE_LETTERS, BLOCKS, TARGETS, SYMBOLS = range(HEADER)
HTML = 1
GUESS = 2  # the model has little belief in main
SCRIPTED = 4  # scripts may show more than the markup does
SHORTENED = 8  # it comes from an index: only the words of main are there, each as `short_word` gives it
LANGUAGE_SHIFT = 4  # the bits above the flags hold the language that the page declares, or 0

# A block is a hash of its words above a role (regions/roles.py). Above both, a long block has its likeness: a MinHash
# of one value, which a small edit seldom changes.
LIKENESS_SHIFT, LONG_BLOCK_WORDS = ROLE_BITS + 32, 20
# The role gains these bits.
OWN = 64  # it is part of the text that is compared: main, unless a template says otherwise
HEADLINE = 128  # it may be the page's headline
ECHOES_TITLE = 256  # it is a headline that the title holds too
IS_TITLE = 512
TEMPLATE = 1024  # it is in main, and stands on most pages of the site


class Page(NamedTuple):
    head: Evidence
    blocks: Evidence
    ends: Evidence  # of each block: in `symbols` in the high half, and in `words` in the low
    targets: Evidence
    symbols: Evidence  # see tokens/symbols.py
    words: Evidence  # as tokens/ hashes them


PICTURE_WORDS = 100  # what a picture or a player weighs


@inlined
def open_page(evidence: Evidence) -> Page:
    ends = HEADER + evidence[BLOCKS]
    targets = ends + evidence[BLOCKS]
    symbols = targets + evidence[TARGETS]
    words = symbols + evidence[SYMBOLS]
    return Page(
        evidence[:HEADER],
        evidence[HEADER:ends],
        evidence[ends:targets],
        evidence[targets:symbols],
        evidence[symbols:words],
        evidence[words:],
    )


@inlined
def word_span(ends: Evidence, block: int) -> tuple[int, int]:
    return ends[block - 1] & 0xFFFFFFFF if block else 0, ends[block] & 0xFFFFFFFF


@inlined
def word_count(ends: Evidence, block: int) -> int:
    start, stop = word_span(ends, block)
    return stop - start


@inlined
def short_word(word: int) -> int:
    """The 24 bits by which words are compared, so that an index need store no more."""
    return signed(mix(np.uint64(word)) >> np.uint64(40))


@inlined
def joined(hashed: int, value: int) -> int:
    """The hash of a sequence, from that of all but its last value."""
    return signed(mix(np.uint64(hashed) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(value) + np.uint64(1)))


@inlined
def block_key(block_or_target: int) -> int:
    """Its hash without its role, fit for a set."""
    return joined(block_or_target >> ROLE_BITS, 0)
