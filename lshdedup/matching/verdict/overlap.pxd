# cython: infer_types=True
"""How much of their own texts two pages share, in words and in symbols, and where they differ."""

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport labs
from libc.string cimport memcpy

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.sets cimport HOLDER_BITS, KeySet, add, empty_set, hold, holders_of, slot_of
from lshdedup.matching.verdict.workspace cimport KEYS_OF_A_SYMBOL, Text, Workspace, make_room
from lshdedup.sketches.evidence.page cimport (
    OWN, PROSE_WORDS, SHORTENED, Page, Symbol, chained, first_symbol, first_word, short_word, words_in,
)
from lshdedup.tokens.mixing cimport mix
from lshdedup.tokens.symbols cimport CODE, TELLING


cdef enum:  # who holds a shingle
    FIRST = 1
    SECOND = 2
    BOTH = 3

cdef enum:
    ANY_ROLE = 0
    AHEAD = 12  # a long text's set outgrows the cache, so slots are fetched so many shingles early

cdef extern from *:
    const uint64_t WINDOW_BASE "0x2545F4914F6CDD1DULL"
    const double ONE_SLOT "0.6"  # of a text's changed words, for them to stand in one place; edits are scattered
    void prefetch "__builtin_prefetch" (const void* address) nogil


cdef struct Overlap:
    KeySet shingles  # of both own texts, with their holders
    double distinct  # how many there are, but at least 1
    Py_ssize_t shared  # how many of them both hold
    Py_ssize_t in_first  # how many of them the first holds


cdef struct Slot:  # the one place where two texts differ, as the pages of a template do; all zeros if there is none
    Py_ssize_t start  # in the words of the first text
    Py_ssize_t stop
    Py_ssize_t new_words  # that each text has there at least, and the other has not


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
    for at in range(one.shingle_count):
        distinct += add_shingle(shingles, one, at, FIRST) == 0
    cdef Py_ssize_t in_first = distinct
    for at in range(other.shingle_count):
        before = add_shingle(shingles, other, at, SECOND)
        distinct += before == 0
        shared += before == FIRST
    return Overlap(shingles, max(distinct, 1), shared, in_first)


cdef inline int add_shingle(KeySet shingles, Text text, Py_ssize_t at, int holder) noexcept nogil:
    if at + AHEAD < text.shingle_count:
        prefetch(shingles.entries + (text.shingles[at + AHEAD] >> HOLDER_BITS & (shingles.size - 1)))
    text.entries[at] = shingles.entries + slot_of(shingles, text.shingles[at])
    return hold(text.entries[at], text.shingles[at], holder)


cdef inline bint is_shared(Text text, Py_ssize_t place) noexcept nogil:
    """Whether a shingle begins at this word of an own text, and both pages hold it."""
    return place < text.shingle_count and text.entries[place][0] & BOTH == BOTH


cdef inline void read_text(const Page* page, int role, Py_ssize_t shingle_size, Text* text) noexcept nogil:
    """The text of the blocks that have all the bits of a role."""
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


cdef inline bint have_other_symbols(Workspace* space, Overlap overlap) noexcept nogil:
    """They have other symbols between the same words, at least as often as they have other words."""
    cdef double enough = max(1, (overlap.distinct - overlap.shared) / <double>(2 * SHINGLE_SIZE))  # shingles of an edit
    return conflict(space, space.first, space.second, enough) or conflict(space, space.second, space.first, enough)


cdef inline bint conflict(Workspace* space, Text text, Text other, double enough) noexcept nogil:
    """Whether at enough gaps of a text the other has the same words on both sides, yet other symbols."""
    cdef Py_ssize_t at, place, shingle, conflicts = 0
    if text.words == 0 or other.words == 0 or text.symbol_count < enough:
        return False
    if count_unmatched(space, text, other) < enough:
        return False
    cdef KeySet theirs = gaps_with_symbols(space, other)
    for at in range(text.symbol_count):
        code, place = text.symbols[at].code, text.symbols[at].place
        shingle = shingle_around(text, place)
        gap = gap_key(text, shingle, place)
        if is_shared(text, shingle) and not holders_of(theirs, chained(gap, code & CODE)):
            conflicts += code & TELLING != 0 or holders_of(theirs, gap) != 0
    return conflicts >= enough


cdef inline Py_ssize_t count_unmatched(Workspace* space, Text text, Text other) noexcept nogil:
    """A bound on the conflicts that takes one key for each symbol, and settles most pairs."""
    cdef KeySet theirs = empty_set(space.spare_slots, other.symbol_count)
    cdef Py_ssize_t at, unmatched = 0
    for at in range(other.symbol_count):
        add(theirs, symbol_key(other, other.symbols[at]), 1)
    for at in range(text.symbol_count):
        if not holders_of(theirs, symbol_key(text, text.symbols[at])):
            unmatched += is_shared(text, shingle_around(text, text.symbols[at].place))
    return unmatched


cdef inline uint64_t symbol_key(Text text, Symbol symbol) noexcept nogil:
    return chained(gap_key(text, shingle_around(text, symbol.place), symbol.place), symbol.code & CODE)


cdef inline Py_ssize_t shingle_around(Text text, Py_ssize_t place) noexcept nogil:
    return max(0, min(place - SHINGLE_SIZE // 2, text.shingle_count - 1))


cdef inline KeySet gaps_with_symbols(Workspace* space, Text text) noexcept nogil:
    """Each such gap by each shingle that touches it, once alone and once with its symbols."""
    cdef KeySet gaps = empty_set(space.spare_slots, KEYS_OF_A_SYMBOL * text.symbol_count)
    cdef Py_ssize_t place  # signed, since it counts back
    for at in range(text.symbol_count):
        place = text.symbols[at].place
        for shingle in range(max(0, place - SHINGLE_SIZE), min(place + 1, text.shingle_count)):
            gap = gap_key(text, shingle, place)
            add(gaps, gap, 1)
            add(gaps, chained(gap, text.symbols[at].code & CODE), 1)
    return gaps


cdef inline uint64_t gap_key(Text text, Py_ssize_t shingle, Py_ssize_t place) noexcept nogil:
    return chained(text.shingles[shingle], place - shingle)


cdef inline Slot find_slot(Workspace* space) noexcept nogil:
    """From the texts and the set that `find_overlap` made."""
    cdef Slot one = main_difference(space.first), other
    if one.stop == 0:
        return one
    other = main_difference(space.second)
    cdef Py_ssize_t after = space.first.words - one.stop, other_after = space.second.words - other.stop
    if other.stop == 0 or min(labs(one.start - other.start), labs(after - other_after)) >= PROSE_WORDS:
        return Slot(0, 0, 0)
    one.new_words = count_lacking(space, space.first, one, space.second, other)
    one.new_words = min(one.new_words, count_lacking(space, space.second, other, space.first, one))
    return one


cdef inline Slot main_difference(Text text) noexcept nogil:
    """The stretch that holds most of the words which no shared shingle covers, with under PROSE_WORDS between two."""
    cdef Slot stretch = Slot(0, 0, 0), longest = stretch
    cdef Py_ssize_t place, covered = 0, changed = 0
    for place in range(text.words):
        if is_shared(text, place):
            covered = place + SHINGLE_SIZE
        if place < covered:
            continue
        if changed == 0 or place - stretch.stop >= PROSE_WORDS:
            stretch = Slot(start=place, stop=place, new_words=0)
        stretch.stop = place + 1
        stretch.new_words += 1
        changed += 1
        if stretch.new_words > longest.new_words:
            longest = stretch
    return longest if longest.new_words >= ONE_SLOT * changed else Slot(0, 0, 0)


cdef inline Py_ssize_t count_lacking(Workspace* space, Text text, Slot slot, Text other, Slot its) noexcept nogil:
    """How many words in the slot of one text are nowhere in that of the other."""
    cdef KeySet theirs = empty_set(space.spare_slots, its.stop - its.start)
    cdef Py_ssize_t place, lacking = 0
    for place in range(its.start, its.stop):
        add(theirs, mix(other.hashes[place]), 1)
    for place in range(slot.start, slot.stop):
        lacking += not holders_of(theirs, mix(text.hashes[place]))
    return lacking
