"""How much of their own texts two pages share, in words and in symbols."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.sets cimport KeySet, add, empty_set, holders_of, slot_of
from lshdedup.matching.verdict.workspace cimport KEYS_OF_A_SYMBOL, Text, Workspace, make_room
from lshdedup.sketches.evidence.page cimport (
    OWN, SHORTENED, Page, Symbol, chained, first_symbol, first_word, short_word, words_in,
)
from lshdedup.tokens.mixing cimport mix
from lshdedup.tokens.symbols cimport CODE, TELLING


cdef enum:  # who holds a shingle
    FIRST = 1
    SECOND = 2
    BOTH = 3

cdef enum:
    ANY_ROLE = 0

cdef extern from *:
    const uint64_t WINDOW_BASE "0x2545F4914F6CDD1DULL"


cdef struct Overlap:
    KeySet shingles  # of both own texts, with their holders
    double distinct  # how many there are, but at least 1
    Py_ssize_t shared  # how many of them both hold
    Py_ssize_t in_first  # how many of them the first holds


cdef inline Overlap find_overlap(
    Workspace* space, const Page* first, const Page* second, Py_ssize_t shingle_size
) noexcept nogil:
    """It leaves the pages' own texts in the workspace. Without the memory for that, nothing is shared."""
    if not make_room(space, first, second):
        return Overlap(KeySet(NULL, 0), 1, 0, 0)
    read_text(first, OWN, shingle_size, &space.first)
    read_text(second, OWN, shingle_size, &space.second)
    cdef Text one = space.first, other = space.second
    cdef KeySet shingles = empty_set(space.shingle_slots, one.shingle_count + other.shingle_count)
    cdef Py_ssize_t at, distinct = 0, shared = 0
    cdef int before
    for at in range(one.shingle_count):
        distinct += add(shingles, one.shingles[at], FIRST) == 0
    cdef Py_ssize_t in_first = distinct
    for at in range(other.shingle_count):
        before = add(shingles, other.shingles[at], SECOND)
        distinct += before == 0
        shared += before == FIRST
    return Overlap(shingles, max(distinct, 1), shared, in_first)


cdef inline void read_text(const Page* page, int role, Py_ssize_t shingle_size, Text* text) noexcept nogil:
    """The text of the blocks that have all the bits of a role."""
    cdef Py_ssize_t block, at, start, count
    cdef const uint64_t* source
    cdef uint64_t* words
    text.words = text.symbol_count = 0
    for block in range(page.block_count):
        if page.blocks[block].role & role != role:
            continue
        start, count = first_word(page, block), words_in(page, block)
        for at in range(first_symbol(page, block), page.ends[block].symbols):
            append_symbol(text, page.symbols[at].code, page.symbols[at].place - start + text.words)
        source, words = page.words + start, text.hashes + text.words
        # Only the default size meets an index's short words. Single words would collide in so few bits.
        if page.header.flags & SHORTENED or shingle_size != SHINGLE_SIZE:
            memcpy(words, source, count * sizeof(uint64_t))
        else:
            for at in range(count):
                words[at] = short_word(source[at])
        text.words += count
    text.shingle_count = write_shingles(text.hashes, text.shingles, text.words, shingle_size)


cdef inline void append_symbol(Text* text, uint32_t code, uint32_t place) noexcept nogil:
    """One gap may span several blocks, and then their symbols become one."""
    cdef uint32_t before
    if text.symbol_count and text.symbols[text.symbol_count - 1].place == place:
        text.symbol_count -= 1
        before = text.symbols[text.symbol_count].code
        code = (before | code) & TELLING | (((before & CODE) * 37 + (code & CODE)) % CODE + 1)
    text.symbols[text.symbol_count] = Symbol(code, place)
    text.symbol_count += 1


cdef inline Py_ssize_t write_shingles(
    const uint64_t* words, uint64_t* out, Py_ssize_t count, Py_ssize_t size
) noexcept nogil:
    """A rolling polynomial over each window of words. Returns the number of shingles."""
    cdef uint64_t window = 0, oldest_weight = 1
    cdef Py_ssize_t at, shingles = count - size + 1
    for at in range(min(count, size - 1)):
        window = window * WINDOW_BASE + words[at] + 1
        oldest_weight *= WINDOW_BASE
    if 0 < count < size:
        out[0] = mix(window)
        return 1
    for at in range(shingles):
        window = window * WINDOW_BASE + words[at + size - 1] + 1
        out[at] = mix(window)
        window -= (words[at] + 1) * oldest_weight
    return max(shingles, 0)


cdef inline Py_ssize_t count_seen(Workspace* space, KeySet shingles, const Page* page, int holder) noexcept nogil:
    """How many of the shingles that only the other page holds are visible somewhere on this one. It then holds them."""
    cdef Py_ssize_t at, slot, seen = 0
    read_text(page, ANY_ROLE, SHINGLE_SIZE, &space.visible)
    cdef Text visible = space.visible
    for at in range(visible.shingle_count):
        slot = slot_of(shingles, visible.shingles[at])
        if shingles.entries[slot] & BOTH == <uint64_t>(BOTH - holder):
            shingles.entries[slot] |= holder
            seen += 1
    return seen


cdef inline Py_ssize_t count_conflicts(Workspace* space, KeySet shingles, Text text, Text other) noexcept nogil:
    """The gaps of a text at which the other has the same words on both sides, yet other symbols."""
    cdef Py_ssize_t at, place, shingle, conflicts = 0
    cdef uint32_t code
    cdef uint64_t gap
    if text.words == 0 or text.symbol_count == 0:
        return 0
    cdef KeySet theirs = gaps_with_symbols(space, other)
    for at in range(text.symbol_count):
        code, place = text.symbols[at].code, text.symbols[at].place
        shingle = max(0, min(place - SHINGLE_SIZE // 2, text.shingle_count - 1))
        gap = gap_key(text, shingle, place)
        if holders_of(shingles, text.shingles[shingle]) == BOTH and not holders_of(theirs, chained(gap, code & CODE)):
            conflicts += code & TELLING != 0 or holders_of(theirs, gap) != 0
    return conflicts


cdef inline KeySet gaps_with_symbols(Workspace* space, Text text) noexcept nogil:
    """Each such gap by each shingle that touches it, once alone and once with its symbols."""
    cdef KeySet gaps = empty_set(space.spare_slots, KEYS_OF_A_SYMBOL * text.symbol_count)
    cdef Py_ssize_t at, place, shingle
    cdef uint64_t gap
    for at in range(text.symbol_count):
        place = text.symbols[at].place
        for shingle in range(max(0, place - SHINGLE_SIZE), min(place + 1, text.shingle_count)):
            gap = gap_key(text, shingle, place)
            add(gaps, gap, 1)
            add(gaps, chained(gap, text.symbols[at].code & CODE), 1)
    return gaps


cdef inline uint64_t gap_key(Text text, Py_ssize_t shingle, Py_ssize_t place) noexcept nogil:
    return chained(text.shingles[shingle], place - shingle)
