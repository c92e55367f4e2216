"""From the tokens and the layout of a page to its evidence."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from lshdedup.regions.roles cimport CHOSEN_FRAME, COMMENTS, EDGE, H1, HEADING, IN_MAIN, LINKS, ZONE
from lshdedup.sketches.evidence.page cimport (
    ECHOES_TITLE, HEADER_VALUES, HEADLINE, IS_TITLE, LEAD_WORDS, LONG_BLOCK_WORDS, OWN,
    Block, BlockEnd, Header, Page, Symbol, Target, chained, first_word, open_page, values_before_words, words_in,
)
from lshdedup.tokens.symbols cimport CODE, ENDS_BLOCK, TELLING
from lshdedup.vectors cimport eight_bytes


cdef enum:
    LIKENESSES = 32767
    TITLE_WORDS = 64  # of a longer title, only so many are searched for a headline
    PHRASE_WORDS = 3  # a shorter piece of the title is a headline only in a heading
    OPENER_WORDS = 10  # on a page with no other headline, a first block of main that is this short is taken for one


cdef struct Source:
    uint64_t flags
    const uint64_t* words  # of the title and all blocks
    const int64_t* entries  # for the symbols and the ends of blocks; see tokens/symbols.pxd
    const uint16_t* roles  # of each block after the title. A plain text has neither
    const int64_t* targets
    Py_ssize_t word_count
    Py_ssize_t entry_count
    Py_ssize_t role_count
    Py_ssize_t target_count


cdef inline Py_ssize_t most_values(const Source* source) noexcept nogil:
    return HEADER_VALUES + 2 * (source.role_count + 1) + source.target_count + source.entry_count + source.word_count


cdef inline Py_ssize_t pack_page(const Source* source, int64_t* evidence) noexcept nogil:
    """Needs room for `most_values`, and returns how many it wrote."""
    cdef Header* header = <Header*>evidence
    header[0] = Header(source.flags, 0, 0, 0, 0, source.role_count + 1, source.target_count, 0)
    cdef Page page = open_page(evidence, 0)
    if source.target_count:
        memcpy(page.targets, source.targets, source.target_count * sizeof(Target))
    header.symbol_count = write_ends_and_symbols(source, &page)

    cdef Py_ssize_t size = values_before_words(header) + source.word_count
    page = open_page(evidence, size)
    memcpy(page.words, source.words, source.word_count * sizeof(uint64_t))
    cdef uint64_t last_hash = write_blocks(source, &page)
    if page.block_count > 1:
        hash_title(&page)
        mark_headlines(&page)

    # The blocks' hashes stand for the words. A plain text has one block, so that one counts with all its 64 bits.
    cdef uint64_t digest = chained(header.flags, last_hash)
    cdef const uint8_t* value = <const uint8_t*>&header.block_count
    while value < <const uint8_t*>page.words:
        digest = chained(digest, eight_bytes(value))
        value += 8
    header.digest = digest
    return size


cdef inline Py_ssize_t write_ends_and_symbols(const Source* source, Page* page) noexcept nogil:
    """Returns the number of symbols."""
    cdef Py_ssize_t at, rest, block = 0, count = 0
    cdef int64_t entry
    for at in range(source.entry_count):
        entry = source.entries[at]
        if entry & ENDS_BLOCK and block < page.block_count - 1:
            page.ends[block] = BlockEnd(words=entry >> 32, symbols=count)
            block += 1
        elif entry & CODE:
            page.symbols[count] = Symbol(code=entry & (CODE | TELLING), place=entry >> 32)
            count += 1
    for rest in range(block, page.block_count):
        page.ends[rest] = BlockEnd(words=source.word_count, symbols=count)
    return count


cdef inline uint64_t write_blocks(const Source* source, Page* page) noexcept nogil:
    """Returns the whole hash of the last block."""
    cdef Py_ssize_t block, count
    cdef uint64_t hashed = 0
    for block in range(page.block_count):
        words, count = page.words + first_word(page, block), words_in(page, block)
        hashed = hash_words(words, count)
        page.blocks[block] = Block(role=role_of(source, block), hash=<uint32_t>chained(hashed, 0), likeness=0)
        if page.block_count > 1 and count >= LONG_BLOCK_WORDS:
            page.blocks[block].likeness = likeness_of(words, count)
    return hashed


cdef inline uint16_t role_of(const Source* source, Py_ssize_t block) noexcept nogil:
    if source.role_count == 0:
        return IN_MAIN | OWN
    if block == 0:
        return IS_TITLE | CHOSEN_FRAME
    cdef uint16_t role = source.roles[block - 1]
    return role | OWN if role & ZONE == IN_MAIN else role


cdef inline uint64_t hash_words(const uint64_t* words, Py_ssize_t count) noexcept nogil:
    cdef uint64_t hashed = 0
    for at in range(count):
        hashed = (hashed ^ <uint64_t>(<int64_t>hashed >> 29) ^ words[at]) * 0x2545F4914F6CDD1DULL
    return hashed


cdef inline uint16_t likeness_of(const uint64_t* words, Py_ssize_t count) noexcept nogil:
    """From 1 to LIKENESSES, by the least hash of three words in a row."""
    cdef int64_t least = 1LL << 62
    cdef Py_ssize_t at
    for at in range(count - 2):
        least = min(least, <int64_t>(((words[at] * 31 + words[at + 1]) * 37 + words[at + 2]) * 0x2545F4914F6CDD1DULL))
    cdef int64_t rest = <int64_t>chained(least, 0) % LIKENESSES
    return 1 + (rest + LIKENESSES if rest < 0 else rest)


cdef inline void hash_title(Page* page) noexcept nogil:
    for at in range(words_in(page, 0)):
        page.header.title = chained(page.header.title, page.words[at])
        if not has_digit(page.words[at]):
            page.header.title_letters = chained(page.header.title_letters, page.words[at])


cdef inline bint has_digit(uint64_t word) noexcept nogil:
    """A word of up to seven bytes is its own hash. Of a longer one nothing is known."""
    if word >> 56:
        return False
    while word:
        if c"0" <= word & 0xFF <= c"9":
            return True
        word >>= 8
    return False


# Which blocks may be the page's headline: an <h1>, a piece of the title, or the heading that opens main.

cdef inline void mark_headlines(Page* page) noexcept nogil:
    """An <h1> in the page's own header is often the site's name, so it counts only if there is no other headline."""
    if not mark_up_to_zone(page, COMMENTS) and not mark_up_to_zone(page, EDGE):
        mark_opener(page)


cdef inline bint mark_up_to_zone(Page* page, int widest) noexcept nogil:
    """Returns whether there was any."""
    cdef Py_ssize_t block, words, lead = 0, title_words = min(words_in(page, 0), <Py_ssize_t>TITLE_WORDS)
    cdef int role, zone
    cdef bint stands_out, may_echo, found = False
    for block in range(1, page.block_count):
        role, words = page.blocks[block].role, words_in(page, block)
        zone = role & ZONE
        if words == 0 or zone > widest or (zone == EDGE and not role & H1):
            continue
        stands_out = role & H1 or (role & HEADING and zone == IN_MAIN and lead < LEAD_WORDS)
        may_echo = role & HEADING or (words >= PHRASE_WORDS and not role & LINKS)
        if may_echo and (stands_out or 3 * words >= title_words) and is_in_title(page, block, title_words):
            role |= HEADLINE | ECHOES_TITLE
        elif stands_out:
            role |= HEADLINE
        page.blocks[block].role = role
        found |= role & HEADLINE != 0
        if zone == IN_MAIN:
            lead += words
    return found


cdef inline void mark_opener(Page* page) noexcept nogil:
    """A page may mark its headline by its looks alone."""
    for block in range(1, page.block_count):
        if page.blocks[block].role & OWN and words_in(page, block):
            if words_in(page, block) <= OPENER_WORDS:
                page.blocks[block].role |= HEADLINE
            return


cdef inline bint is_in_title(const Page* page, Py_ssize_t block, Py_ssize_t title_words) noexcept nogil:
    cdef const uint64_t* words = page.words + first_word(page, block)
    cdef Py_ssize_t at, count = words_in(page, block)
    for at in range(title_words - count + 1):
        if page.words[at] == words[0] and memcmp(page.words + at, words, count * sizeof(uint64_t)) == 0:
            return True
    return False
