"""The memory in which pairs are judged. It grows to fit the largest page, and is used again from pair to pair."""

from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.sets cimport slots_for
from lshdedup.sketches.evidence.page cimport Page, Symbol


cdef enum:
    KEYS_OF_A_SYMBOL = 2 * (SHINGLE_SIZE + 1)  # in the set of `count_conflicts`


cdef struct Text:
    Py_ssize_t words
    uint64_t* hashes  # of those
    uint64_t* shingles  # in order, with repeats. A text shorter than a shingle is one
    Py_ssize_t shingle_count
    Symbol* symbols  # as in the evidence, but their places count the words of this text
    Py_ssize_t symbol_count


cdef struct Workspace:
    Text first  # the own text of one page
    Text second  # and that of the other
    Text visible  # all that one of them shows
    uint64_t* shingle_slots  # for the set of both own texts' shingles
    uint64_t* spare_slots  # for a set that one step needs: of a text's words or symbols, or of blocks and targets
    uint8_t* shown  # for each block of one page, how the other shows it
    Py_ssize_t words  # the most that a page may have, as are the next three
    Py_ssize_t symbols
    Py_ssize_t blocks
    Py_ssize_t targets
    bint out_of_memory  # then no verdict counts, and `close_workspace` raises


cdef inline Workspace new_workspace() noexcept nogil:
    cdef Workspace space
    memset(&space, 0, sizeof(space))
    return space


cdef inline int close_workspace(Workspace* space) except -1:
    release(space)
    if space.out_of_memory:
        raise MemoryError("There is not enough memory to compare two pages.")
    return 0


cdef inline bint make_room(Workspace* space, const Page* first, const Page* second) noexcept nogil:
    """Returns whether there is room for this pair."""
    if not (has_room(space, first) and has_room(space, second)) and not space.out_of_memory:
        space.words = max(space.words, first.word_count, second.word_count)
        space.symbols = max(space.symbols, first.symbol_count, second.symbol_count)
        space.blocks = max(space.blocks, first.block_count, second.block_count)
        space.targets = max(space.targets, first.target_count, second.target_count)
        release(space)
        allocate(space)
    return not space.out_of_memory


cdef inline bint has_room(const Workspace* space, const Page* page) noexcept nogil:
    return (
        page.word_count <= space.words
        and page.symbol_count <= space.symbols
        and page.block_count <= space.blocks
        and page.target_count <= space.targets
    )


cdef inline void allocate(Workspace* space) noexcept nogil:
    cdef Py_ssize_t spare_keys = max(space.words, KEYS_OF_A_SYMBOL * space.symbols, 2 * space.blocks + space.targets)
    space.first, space.second, space.visible = new_text(space), new_text(space), new_text(space)
    space.shingle_slots = <uint64_t*>claim(space, slots_for(2 * space.words) * sizeof(uint64_t))
    space.spare_slots = <uint64_t*>claim(space, slots_for(spare_keys) * sizeof(uint64_t))
    space.shown = <uint8_t*>claim(space, space.blocks)


cdef inline Text new_text(Workspace* space) noexcept nogil:
    cdef uint64_t* hashes = <uint64_t*>claim(space, 2 * space.words * sizeof(uint64_t))
    return Text(0, hashes, hashes + space.words, 0, <Symbol*>claim(space, space.symbols * sizeof(Symbol)), 0)


cdef inline void* claim(Workspace* space, size_t size) noexcept nogil:
    cdef void* memory = malloc(size or 1)
    space.out_of_memory |= memory == NULL
    return memory


cdef inline void release(Workspace* space) noexcept nogil:
    free_text(space.first)
    free_text(space.second)
    free_text(space.visible)
    free(space.shingle_slots)
    free(space.spare_slots)
    free(space.shown)


cdef inline void free_text(Text text) noexcept nogil:
    free(text.hashes)
    free(text.symbols)
