"""One page's evidence is an array of int64: a header, then its blocks, their ends, its targets, symbols and words.

The blocks of an HTML page are its title and all that it shows. A plain text is one block. Indexes store these values,
so the structs, which lie over them on a little-endian processor, cannot change.
"""

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t

from lshdedup.tokens.mixing cimport mix


cpdef enum:  # a header's flags
    HTML = 1
    GUESS = 2  # the model has little belief in main
    SCRIPTED = 4  # scripts may show more than the markup does
    SHORTENED = 8  # it comes from an index: only the words of main are there, each as `short_word` gives it
    LANGUAGE_SHIFT = 4  # 16 bits above the flags hold the language that the page declares, or 0
    SECTION_SHIFT = 20  # and the other 12 the `section_number` (names.py) of its first headline, or 0

cpdef enum:  # what a block's role (regions/roles.pxd) gains here
    OWN = 64  # it is part of the text that is compared: main, unless a template says otherwise
    HEADLINE = 128  # it may be the page's headline
    ECHOES_TITLE = 256  # it is a headline that the title holds too
    IS_TITLE = 512
    TEMPLATE = 1024  # it is in main, and stands on most pages of the site
    COMMON = 16384  # it stands on most pages of the site, in whatever region

cpdef enum:
    THIN_WORDS = 10  # a page with fewer in main is judged by all that it shows
    PROSE_WORDS = 12  # a block with so many is prose, unless most are links
    LONG_BLOCK_WORDS = 20  # a block with so many has a likeness
    LEAD_WORDS = 25  # a heading after so many words of main starts a section, and not the page
    PICTURE_WORDS = 100  # what a picture or a player weighs

cdef enum:
    HEADER_VALUES = 7


cdef struct Header:
    uint32_t flags
    uint32_t headlines  # as names.py hashes them, or 0 if an older version made the evidence
    uint64_t digest  # equal for pages whose evidence is equal
    uint64_t title  # a hash of the title's words, or 0
    uint64_t title_letters  # a hash of those among them that have no digit, or 0
    int64_t block_count
    int64_t target_count
    int64_t symbol_count


cdef packed struct Block:
    uint16_t role
    uint32_t hash  # of its words
    uint16_t likeness  # of a long block: a MinHash of one value, which a small edit seldom changes. Otherwise 0


cdef struct BlockEnd:
    uint32_t words  # of the page, up to the end of the block
    uint32_t symbols  # likewise


cdef packed struct Target:
    uint16_t role
    uint32_t hash  # of its address without the host
    uint16_t host  # of a picture, a player or a file: a hash of that


cdef struct Symbol:
    uint32_t code  # of the symbols in one gap between words: CODE and TELLING of tokens/symbols.pxd
    uint32_t place  # the number of words before the gap


cdef struct Page:
    Header* header
    Block* blocks
    BlockEnd* ends  # one for each block
    Target* targets
    Symbol* symbols
    uint64_t* words  # as tokens/ hashes them
    Py_ssize_t block_count
    Py_ssize_t target_count
    Py_ssize_t symbol_count
    Py_ssize_t word_count


cdef inline Page open_page(const int64_t* evidence, Py_ssize_t size) noexcept nogil:
    """Evidence that comes from a file must have passed `is_sound`."""
    cdef Page page
    page.header = <Header*>evidence
    page.block_count = page.header.block_count
    page.target_count = page.header.target_count
    page.symbol_count = page.header.symbol_count
    page.blocks = <Block*>(page.header + 1)
    page.ends = <BlockEnd*>(page.blocks + page.block_count)
    page.targets = <Target*>(page.ends + page.block_count)
    page.symbols = <Symbol*>(page.targets + page.target_count)
    page.words = <uint64_t*>(page.symbols + page.symbol_count)
    page.word_count = size - values_before_words(page.header)
    return page


cdef inline Py_ssize_t values_before_words(const Header* header) noexcept nogil:
    return HEADER_VALUES + 2 * header.block_count + header.target_count + header.symbol_count


cdef inline bint counts_fit(const Header* header, Py_ssize_t size) noexcept nogil:
    """Whether so many values have room for all that the header counts."""
    return (
        1 <= header.block_count <= size
        and 0 <= header.target_count <= size
        and 0 <= header.symbol_count <= size
        and values_before_words(header) <= size
    )


cdef inline bint is_sound(const int64_t* evidence, Py_ssize_t size) noexcept nogil:
    """Whether the blocks share out exactly the words and symbols that are there. No other value is used as an index."""
    if size < HEADER_VALUES or not counts_fit(<const Header*>evidence, size):
        return False
    cdef Page page = open_page(evidence, size)
    cdef BlockEnd end = BlockEnd(0, 0)
    for block in range(page.block_count):
        if page.ends[block].words < end.words or page.ends[block].symbols < end.symbols:
            return False
        end = page.ends[block]
    return <Py_ssize_t>end.words == page.word_count and <Py_ssize_t>end.symbols == page.symbol_count


cdef inline Page checked_page(const int64_t[::1] evidence, Py_ssize_t start, Py_ssize_t stop) except *:
    if not 0 <= start < stop <= len(evidence) or not is_sound(&evidence[start], stop - start):
        raise damage_error()
    return open_page(&evidence[start], stop - start)


cdef inline damage_error():
    from lshdedup.errors import LshdedupError

    return LshdedupError("The index is damaged: the evidence of a page is not whole. Restore it, or build it again.")


cdef inline Py_ssize_t first_word(const Page* page, Py_ssize_t block) noexcept nogil:
    return page.ends[block - 1].words if block else 0


cdef inline Py_ssize_t first_symbol(const Page* page, Py_ssize_t block) noexcept nogil:
    return page.ends[block - 1].symbols if block else 0


cdef inline Py_ssize_t words_in(const Page* page, Py_ssize_t block) noexcept nogil:
    return page.ends[block].words - first_word(page, block)


cdef inline bint is_frame_text(const Page* page, Py_ssize_t block) noexcept nogil:
    """Whether a block has words, and they are not the page's own."""
    return not page.blocks[block].role & OWN and words_in(page, block) > 0


cdef inline uint64_t short_word(uint64_t word) noexcept nogil:
    """The 24 bits by which words are compared, so that an index need store no more."""
    return mix(word) >> 40


cdef inline uint64_t chained(uint64_t hashed, uint64_t value) noexcept nogil:
    """The hash of a sequence, from that of all but its last value."""
    return mix(hashed * 0x9E3779B97F4A7C15ULL + value + 1)


cdef inline uint64_t block_key(Block block) noexcept nogil:
    """A hash of the block without its role, fit for a set."""
    return chained(<uint64_t>block.likeness << 32 | block.hash, 0)


cdef inline uint64_t target_key(Target target) noexcept nogil:
    return chained(target.hash, 0)
