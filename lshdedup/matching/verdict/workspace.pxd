"""The memory in which pairs are judged. It grows to fit the largest page, and is used again from pair to pair."""

from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.sets cimport slots_for
from lshdedup.sketches.evidence.page cimport Page, Symbol


cdef enum:
    KEYS_OF_A_SYMBOL = 2 * (SHINGLE_SIZE + 1)  # in the set of `gaps_with_symbols`


cdef struct Text:
    Py_ssize_t words
    uint64_t* hashes  # of those
    uint64_t* shingles  # in order, with repeats. A text shorter than a shingle is one
    uint64_t** entries  # of each shingle of an own text, in the set that `find_overlap` made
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
    uint64_t* memory  # that holds all of these
    Py_ssize_t room  # in it
    bint out_of_memory  # then no verdict counts, and `close_workspace` raises


cdef inline Workspace new_workspace() noexcept nogil:
    cdef Workspace space
    memset(&space, 0, sizeof(space))
    return space


cdef inline int close_workspace(Workspace* space) except -1:
    free(space.memory)
    if space.out_of_memory:
        raise MemoryError("There is not enough memory to compare two pages.")
    return 0


cdef inline bint make_room(Workspace* space, const Page* first, const Page* second) noexcept nogil:
    """Share out the memory for this pair. Returns whether there is enough."""
    cdef Py_ssize_t words = max(first.word_count, second.word_count)
    cdef Py_ssize_t symbols = max(first.symbol_count, second.symbol_count)
    cdef Py_ssize_t blocks = max(first.block_count, second.block_count)
    cdef Py_ssize_t targets = max(first.target_count, second.target_count)
    cdef Py_ssize_t text_size = 3 * words + symbols, shingle_slots = slots_for(2 * words)
    cdef Py_ssize_t spare_slots = slots_for(max(words, KEYS_OF_A_SYMBOL * symbols, 2 * blocks + targets))
    cdef Py_ssize_t needed = 3 * text_size + shingle_slots + spare_slots + blocks
    if needed > space.room and not space.out_of_memory:
        free(space.memory)
        space.memory, space.room = <uint64_t*>malloc(needed * sizeof(uint64_t)), needed
        space.out_of_memory = space.memory == NULL
    if space.out_of_memory:
        return False
    space.first = text_at(space.memory, words)
    space.second = text_at(space.memory + text_size, words)
    space.visible = text_at(space.memory + 2 * text_size, words)
    space.shingle_slots = space.memory + 3 * text_size
    space.spare_slots = space.shingle_slots + shingle_slots
    space.shown = <uint8_t*>(space.spare_slots + spare_slots)
    return True


cdef inline Text text_at(uint64_t* memory, Py_ssize_t words) noexcept nogil:
    """A symbol or a pointer takes no more room than a word."""
    return Text(0, memory, memory + words, <uint64_t**>(memory + 2 * words), 0, <Symbol*>(memory + 3 * words), 0)
