"""From the tokens and layouts of a batch of pages to their evidence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.regions import roles as r
from lshdedup.regions.layout import Layout
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import Evidence, joined, word_count, word_span
from lshdedup.tokens import Tokens
from lshdedup.tokens.symbols import CODE, ENDS_BLOCK, TELLING

TITLE_WORDS = 64  # of a longer title, only so many are searched for a headline
PHRASE_WORDS = 3  # a shorter piece of the title is a headline only in a heading
LEAD_WORDS = 25  # a heading after so many words of main starts a section, and not the page
OPENER_WORDS = 10  # on a page with no other headline, a first block of main that is this short is taken for one

_NO_LAYOUT = Layout(b"", np.empty(0, np.uint16), np.empty(0, np.int64))


def laid_out_text(title: str, layout: Layout) -> bytes:
    """The text to tokenise for a page that has a layout."""
    return b"".join([title.encode("utf-8", "replace").replace(r.END, b" "), r.END, layout.text])


def pack(
    tokens: Tokens, texts: NDArray[np.int64], flags: NDArray[np.int64], layouts: Sequence[Layout | None]
) -> tuple[Evidence, NDArray[np.int64]]:
    """The evidence of n pages end to end, and its (n + 1) offsets.

    `texts` (n) names each page's text in `tokens`. A page with a negative one has no evidence.
    """
    bounds, given = np.zeros((2, len(texts) + 1), np.int64), [_NO_LAYOUT, *filter(None, layouts)]
    if len(given) > 1:
        bounds[0, 1:] = np.cumsum([len(layout.roles) if layout else 0 for layout in layouts])
        bounds[1, 1:] = np.cumsum([len(layout.targets) if layout else 0 for layout in layouts])
    roles, targets = np.concatenate([each.roles for each in given]), np.concatenate([each.targets for each in given])
    size = (p.HEADER + 2) * len(texts) + 2 * len(roles) + len(targets) + len(tokens.symbols) + len(tokens.words)
    evidence, offsets = np.empty(size, np.int64), np.zeros(len(texts) + 1, np.int64)
    _pack(tokens.words.view(np.int64), *tokens[1:], texts, flags, roles, targets, bounds, evidence, offsets)
    return evidence[: offsets[-1]], offsets


@kernel
def _pack(
    words: Evidence,
    word_offsets: NDArray[np.int64],
    symbols: Evidence,
    symbol_offsets: NDArray[np.int64],
    texts: NDArray[np.int64],
    flags: NDArray[np.int64],
    roles: NDArray[np.uint16],
    targets: Evidence,
    bounds: NDArray[np.int64],  # (2, n + 1) into roles and into targets
    evidence: Evidence,  # out
    offsets: NDArray[np.int64],  # out
) -> None:
    for number in range(len(texts)):
        text, out, size = texts[number], evidence[offsets[number] :], 0
        if text >= 0:
            out[p.FLAGS] = flags[number]
            size = _pack_page(
                words[word_offsets[text] : word_offsets[text + 1]],
                symbols[symbol_offsets[text] : symbol_offsets[text + 1]],
                roles[bounds[0, number] : bounds[0, number + 1]],
                targets[bounds[1, number] : bounds[1, number + 1]],
                out,
            )
        offsets[number + 1] = offsets[number] + size


@inlined
def _pack_page(words: Evidence, symbols: Evidence, roles: NDArray[np.uint16], targets: Evidence, out: Evidence) -> int:
    """Returns the size."""
    count = len(roles) + 1
    blocks, ends = out[p.HEADER : p.HEADER + count], out[p.HEADER + count : p.HEADER + 2 * count]
    size = p.HEADER + 2 * count
    for target in targets:
        out[size], size = target, size + 1
    first_symbol, block = size, 0
    for entry in symbols:
        if entry & ENDS_BLOCK and block < count - 1:
            ends[block], block = (size - first_symbol) << 32 | entry >> 32, block + 1
        elif entry & CODE:
            out[size], size = entry >> 32 << 32 | entry & (CODE | TELLING), size + 1
    for rest in range(block, count):
        ends[rest] = (size - first_symbol) << 32 | len(words)
    out[p.BLOCKS], out[p.TARGETS], out[p.SYMBOLS] = count, len(targets), size - first_symbol

    copied = out[size:]
    for block in range(count):
        start, stop = word_span(ends, block)
        hashed = 0
        for at in range(start, stop):
            word = copied[np.uint64(at)] = words[np.uint64(at)]
            hashed = (hashed ^ hashed >> 29 ^ word) * 0x2545F4914F6CDD1D
        role = r.IN_MAIN if count == 1 else p.IS_TITLE | r.CHOSEN_FRAME if block == 0 else np.int64(roles[block - 1])
        role |= p.OWN if role & r.ZONE == r.IN_MAIN else 0
        blocks[block] = (joined(hashed, 0) & 0xFFFFFFFF) << r.ROLE_BITS | role
        if count > 1 and stop - start >= p.LONG_BLOCK_WORDS:
            blocks[block] |= _likeness(words[start:stop]) << p.LIKENESS_SHIFT

    out[p.TITLE] = out[p.TITLE_LETTERS] = 0
    if count > 1:
        title = words[: ends[0] & 0xFFFFFFFF]
        for word in title:
            out[p.TITLE] = joined(out[p.TITLE], word)
            if not _has_digit(word):
                out[p.TITLE_LETTERS] = joined(out[p.TITLE_LETTERS], word)
        _mark_headlines(title[:TITLE_WORDS], words, blocks, ends)
    digest = joined(out[p.FLAGS], hashed)
    for value in out[p.BLOCKS : size]:
        digest = joined(digest, value)
    out[p.DIGEST] = digest
    return size + len(words)


@kernel
def _likeness(words: Evidence) -> int:
    """From 1 to 2**15 - 1, by the least hash of three words in a row."""
    least = 1 << 62
    for at in range(len(words) - 2):
        least = min(least, ((words[at] * 31 + words[at + 1]) * 37 + words[at + 2]) * 0x2545F4914F6CDD1D)
    return 1 + joined(least, 0) % (2**15 - 1)


@inlined
def _has_digit(word: int) -> bool:
    """A word of up to seven bytes is its own hash."""
    found = False
    for shift in range(0, 56, 8):
        found |= 0x30 <= word >> shift & 0xFF <= 0x39
    return found and word >> 56 == 0


@inlined
def _mark_headlines(title: Evidence, words: Evidence, blocks: Evidence, ends: Evidence) -> None:
    """A headline is an <h1>, a piece of the title, or the heading that opens main.

    An <h1> in the page's own header is often the site's name, so it counts only if there is no other headline.
    A page with none of these may mark its headline by its looks alone, so a short block that opens main is taken.
    """
    for widest in (r.COMMENTS, r.EDGE):
        lead, found = 0, False
        for block in range(1, len(blocks)):
            role, (start, stop) = blocks[block], word_span(ends, block)
            zone, heading, length = role & r.ZONE, role & r.HEADING != 0, stop - start
            if length == 0 or zone > widest or (zone == r.EDGE and not role & r.H1):
                continue
            opens = heading and zone == r.IN_MAIN and lead < LEAD_WORDS
            echoes = heading or (length >= PHRASE_WORDS and not role & r.LINKS)
            echoes = echoes and _contains(title, words, start, length)
            echoes = echoes and (opens or role & r.H1 != 0 or 3 * length >= len(title))
            if echoes or opens or role & r.H1:
                blocks[block] |= p.HEADLINE | (p.ECHOES_TITLE if echoes else 0)
                found = True
            lead += length if zone == r.IN_MAIN else 0
        if found:
            return
    for block in range(1, len(blocks)):
        if blocks[block] & p.OWN and word_count(ends, block):
            blocks[block] |= p.HEADLINE if word_count(ends, block) <= OPENER_WORDS else 0
            return


@inlined
def _contains(title: Evidence, words: Evidence, start: int, length: int) -> bool:
    for at in range(len(title) - length + 1):
        equal = 0
        while equal < length and title[at + equal] == words[start + equal]:
            equal += 1
        if equal == length:
            return True
    return False
