"""Make the evidence of pages, shorten it for an index, and restore it."""

import numpy as np

from lshdedup.arrays cimport check_offsets, start_of
from lshdedup.regions.roles cimport NEAR
from lshdedup.sketches.evidence.page cimport ECHOES_TITLE, HEADLINE, SECTION_SHIFT, checked_page, damage_error
from lshdedup.sketches.evidence.shortening cimport (
    MOST_BYTES, Reader, put_stand_ins, restore_front, restore_words, shorten_page, take_varint,
)
from lshdedup.spans cimport Bytes, bytes_of, find_byte
from lshdedup.tokens.symbols cimport BLOCK_END

from lshdedup.sketches.evidence.names import hash_headlines


def pack(tokens, const int64_t[::1] texts, const int64_t[::1] flags, layouts):
    """The evidence of n pages end to end, and its (n + 1) offsets.

    `texts` (n) names each page's text in `tokens`. A page with a negative one has no evidence.
    """
    cdef Py_ssize_t number, text, count = len(texts), room = 0
    cdef const uint64_t[::1] words = tokens.words
    cdef const int64_t[::1] entries = tokens.symbols, word_ends = tokens.offsets, entry_ends = tokens.symbol_offsets
    check_offsets(word_ends, len(words))
    check_offsets(entry_ends, len(entries))
    if len(flags) != count or len(layouts) != count:
        raise ValueError("Each page needs its flags and a layout or None.")
    memory = np.zeros(count * sizeof(Source), np.uint8)
    cdef Source* sources = <Source*>start_of(memory)
    for number in range(count):
        text = texts[number]
        if text + 1 >= min(len(word_ends), len(entry_ends)):
            raise ValueError("The tokens have no such text.")
        if text >= 0:
            sources[number].flags = flags[number]
            sources[number].words = &words[word_ends[text]]
            sources[number].word_count = word_ends[text + 1] - word_ends[text]
            sources[number].entries = &entries[entry_ends[text]]
            sources[number].entry_count = entry_ends[text + 1] - entry_ends[text]
            if layout := layouts[number]:
                take_layout(&sources[number], layout.roles, layout.targets)
            room += most_values(&sources[number])

    evidence, offsets = np.empty(room, np.int64), np.zeros(count + 1, np.int64)
    cdef int64_t* out = <int64_t*>start_of(evidence)
    cdef int64_t* ends = <int64_t*>start_of(offsets)
    with nogil:
        for number in range(count):
            ends[number + 1] = ends[number]
            if texts[number] >= 0:
                ends[number + 1] += pack_page(&sources[number], &out[ends[number]])
    for number in range(count):
        if texts[number] >= 0 and (layout := layouts[number]):
            name_page(open_page(&out[ends[number]], ends[number + 1] - ends[number]), layout.text)
    return evidence[: ends[count]], offsets


cdef int name_page(Page page, bytes text) except -1:
    """Hash its headlines. Where the title repeats one in or near main, those further out are the frame's."""
    cdef Bytes blocks = bytes_of(text)
    cdef Py_ssize_t block, stop, start = 0
    cdef int role
    cdef bint is_titled = False
    near, further = [], []
    for block in range(1, page.block_count):
        role, stop = page.blocks[block].role, find_byte(blocks, BLOCK_END, start, blocks.size)
        if role & HEADLINE:
            (near if role & ZONE <= NEAR else further).append(text[start:stop])
            is_titled |= role & ECHOES_TITLE != 0 and role & ZONE <= NEAR
        start = stop + 1
    page.header.headlines, section = hash_headlines(near if is_titled else near + further)
    page.header.flags |= <uint32_t>section << SECTION_SHIFT
    return 0


cdef void take_layout(Source* source, const uint16_t[::1] roles, const int64_t[::1] targets) noexcept:
    source.roles, source.role_count = &roles[0], len(roles)
    source.targets, source.target_count = &targets[0], len(targets)


def shorten_evidence(const int64_t[::1] evidence, spans):
    """That of n pages, whose starts and stops are in `spans` (n, 2). No template may have changed it."""
    cdef Py_ssize_t start, stop
    stored = []
    for start, stop in spans.tolist():
        if start == stop:
            stored.append(b"")
            continue
        page = checked_page(evidence, start, stop)
        room = np.empty(MOST_BYTES * (stop - start), np.uint8)
        out = <uint8_t*>start_of(room)
        stored.append(out[:shorten_page(page, stop - start, out) - out])
    return stored


def make_as_stored(int64_t[::1] evidence, const int64_t[::1] offsets):
    """Change that of some pages in place, so that those from an index and fresh ones compare in all their blocks."""
    cdef Py_ssize_t number
    for number in range(len(offsets) - 1):
        if offsets[number] != offsets[number + 1]:
            put_stand_ins(checked_page(evidence, offsets[number], offsets[number + 1]))


def restore_evidence(bytes stored not None):
    """The words outside main come back as zeros, so that each block keeps its length."""
    if not stored:
        return np.empty(0, np.int64)
    cdef Reader reader = Reader(bytes_of(stored), 0)
    cdef Py_ssize_t size = take_varint(&reader)
    # Nothing is allocated by a size that has not been checked. A value before the words takes a byte at least.
    memory = np.empty(max(0, min(size, len(stored))), np.int64)
    cdef int64_t* front = <int64_t*>start_of(memory)
    if not restore_front(&reader, front, len(memory), size):
        raise damage_error()
    evidence = np.zeros(size, np.int64)
    cdef int64_t* out = <int64_t*>start_of(evidence)
    memcpy(out, front, values_before_words(<Header*>front) * sizeof(int64_t))
    if not restore_words(&reader, open_page(out, size)):
        raise damage_error()
    return evidence
