"""How much of their own texts two pages share, in words and in symbols."""

from typing import NamedTuple

import numpy as np

from lshdedup.compiled import inlined, kernel
from lshdedup.html.vocabulary import signed
from lshdedup.matching.verdict.sets import add, holders_of, new_set, slot_of
from lshdedup.settings import Settings
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import Evidence, joined, open_page, short_word, word_span
from lshdedup.tokens import mix
from lshdedup.tokens.symbols import CODE, TELLING

SHINGLE_SIZE = Settings.shingle_size
FIRST, SECOND, BOTH = 1, 2, 3  # who holds a shingle

_BASE = 0x2545F4914F6CDD1D
_OLDEST_WEIGHT = int(np.array(pow(_BASE, SHINGLE_SIZE, 2**64), np.uint64).view(np.int64))


class Text(NamedTuple):
    words: int
    shingles: Evidence  # in order, with repeats; a text shorter than a shingle is one
    symbols: Evidence  # as in the evidence, but counting the words of this text


@kernel
def read_text(evidence: Evidence, role: int) -> Text:
    """The text of the blocks that have all the bits of a role."""
    page = open_page(evidence)
    words, symbols = np.empty(len(page.words), np.int64), np.empty(len(page.symbols), np.int64)
    shortened, count, symbol_count = page.head[p.FLAGS] & p.SHORTENED, 0, 0
    for block in range(len(page.blocks)):
        if page.blocks[block] & role == role:
            start, stop = word_span(page.ends, block)
            for entry in page.symbols[page.ends[block - 1] >> 32 if block else 0 : page.ends[block] >> 32]:
                entry += count - start << 32
                if symbol_count and symbols[symbol_count - 1] >> 32 == entry >> 32:  # one gap spans several blocks
                    symbol_count -= 1
                    code = ((symbols[symbol_count] & CODE) * 37 + (entry & CODE)) % CODE + 1
                    entry = (entry | symbols[symbol_count]) & ~CODE | code
                symbols[symbol_count], symbol_count = entry, symbol_count + 1
            source, target = page.words[start:stop], words[count:]
            for at in range(len(source)):
                target[at] = source[at] if shortened else short_word(source[at])
            count += len(source)

    shingles, window = np.empty(max(count - SHINGLE_SIZE + 1, min(count, 1)), np.int64), 0
    for at in range(count):
        window = window * _BASE + words[at] + 1
        if at >= SHINGLE_SIZE:
            window -= (words[np.uint64(at - SHINGLE_SIZE)] + 1) * _OLDEST_WEIGHT
        shingles[np.uint64(max(0, at - SHINGLE_SIZE + 1))] = signed(mix(np.uint64(window)))
    return Text(count, shingles, symbols[:symbol_count])


@kernel
def overlap(first: Evidence, second: Evidence) -> tuple[Evidence, int, int]:
    """The set of two lists of shingles with their holders, how many it has, and how many of them both hold."""
    entries, union, shared = new_set(len(first) + len(second)), 0, 0
    for shingle in first:
        union += add(entries, shingle, FIRST) == 0
    for shingle in second:
        before = add(entries, shingle, SECOND)
        union, shared = union + (before == 0), shared + (before == FIRST)
    return entries, union, shared


@kernel
def count_seen(entries: Evidence, evidence: Evidence, holder: int) -> int:
    """How many of the shingles that only the other page holds are visible somewhere on this one. It then holds them."""
    seen = 0
    for shingle in read_text(evidence, 0).shingles:
        slot = slot_of(entries, shingle)
        if entries[slot] & BOTH == BOTH - holder:
            entries[slot] |= holder
            seen += 1
    return seen


@kernel
def count_conflicts(entries: Evidence, text: Text, other: Text) -> int:
    """The gaps of a text at which the other has the same words on both sides, yet other symbols."""
    known = new_set(2 * (SHINGLE_SIZE + 1) * len(other.symbols))
    for entry in other.symbols:
        place = entry >> 32
        for shingle in range(max(0, place - SHINGLE_SIZE), min(place + 1, len(other.shingles))):
            gap = _gap(other, shingle, place)
            add(known, gap, 1)
            add(known, joined(gap, entry & CODE), 1)
    conflicts = 0
    for entry in text.symbols if text.words else text.symbols[:0]:
        shingle = max(0, min((entry >> 32) - SHINGLE_SIZE // 2, len(text.shingles) - 1))
        gap = _gap(text, shingle, entry >> 32)
        if holders_of(entries, text.shingles[shingle]) == BOTH and not holders_of(known, joined(gap, entry & CODE)):
            conflicts += entry & TELLING != 0 or holders_of(known, gap) != 0
    return conflicts


@inlined
def _gap(text: Text, shingle: int, place: int) -> int:
    return joined(text.shingles[shingle], place - shingle)
