"""Choosing the pages of a passage run that hold a query's windows of 20 words, and measuring their passages.

Pages are chosen first, and then measured by all the windows. So a common sentence counts for every page that is
listed, however few it brought in.
"""

from libc.stdint cimport int32_t, int64_t

from lshdedup.index.search.checks cimport resized
from lshdedup.index.search.passage_entries cimport (
    MOST_GROUPS,
    Group,
    PassageRun,
    Range,
    entry_at,
    find_groups,
    find_shingle,
    is_live,
    page_at,
    seek,
)
from lshdedup.sketches.winnowing cimport WINDOW, Pick
from lshdedup.tokens.mixing cimport mix


cdef enum:
    NONE = -1


cdef struct Window:
    Py_ssize_t start  # its first word in the query
    Py_ssize_t taken  # the pages that were chosen for it, in all runs
    Py_ssize_t holders  # the entries that hold it
    bint cut  # whether a page that holds it was left out


cdef struct Slot:
    int32_t page  # or NONE in a free slot
    Py_ssize_t counted_for  # the last pick that took the page
    Py_ssize_t latest  # the page's last passage so far


cdef struct Passage:
    int32_t serial  # of its page, or NONE once it has joined the passage before
    Py_ssize_t start, stop  # its words in the query
    Py_ssize_t earlier  # the page's passage before this one


cdef struct Search:
    Pick* picks
    Py_ssize_t pick_count
    Window* windows  # those of each pick in turn
    Py_ssize_t most  # the pages that one window may bring in, over all runs
    Passage* passages  # from all runs so far
    Py_ssize_t passage_count, passage_room
    # The rest is of the run in hand.
    PassageRun run
    Range* shingles  # the entries of each pick's shingle
    Slot* slots  # a hash table of the chosen pages
    Py_ssize_t slot_count  # a power of 2
    Slot** chosen  # the slots in use
    Py_ssize_t chosen_count
    Group[MOST_GROUPS] groups  # of the pick in hand


cdef inline int search_run(Search* search) except -1 nogil:
    """Add the passages of the run's pages."""
    cdef Py_ssize_t room = 0, at
    cdef Range shingle
    for at in range(search.pick_count):
        shingle = search.shingles[at] = find_shingle(&search.run, search.picks[at])
        room += min(shingle.stop - shingle.start, search.most * search.picks[at].windows)
    if not room:
        return 0
    search.slot_count, search.chosen_count = 4, 0
    while search.slot_count < 2 * min(room, search.run.pages):
        search.slot_count *= 2
    search.slots = <Slot*>resized(search.slots, search.slot_count, sizeof(Slot))
    search.chosen = <Slot**>resized(search.chosen, search.slot_count // 2, sizeof(Slot*))
    for at in range(search.slot_count):
        search.slots[at].page = NONE
    _choose_pages(search)
    _measure_pages(search)
    return 0


cdef inline Slot* _slot_of(const Search* search, int64_t page) noexcept nogil:
    """A page's slot, or the free one that it would take."""
    cdef Py_ssize_t mask = search.slot_count - 1, at = mix(page) >> 32 & mask
    while search.slots[at].page != NONE and search.slots[at].page != page:
        at = (at + 1) & mask
    return &search.slots[at]


cdef inline int _choose_pages(Search* search) except -1 nogil:
    """Up to `most` for each window. Those that hold more of a pick's windows go first."""
    cdef Window* windows = search.windows
    cdef Py_ssize_t at, count, group
    cdef int width
    for at in range(search.pick_count):
        count = find_groups(&search.run, search.shingles[at], search.picks[at], search.groups)
        for width in range(search.picks[at].windows if count else 0, 0, -1):
            for group in range(count):
                if search.groups[group].last - search.groups[group].first + 1 == width:
                    _choose_from(search, search.groups[group], at, windows)
        windows += search.picks[at].windows
    return 0


cdef inline int _choose_from(Search* search, Group group, Py_ssize_t pick, Window* windows) except -1 nogil:
    cdef Py_ssize_t fewest = search.most, taken = 0, window, entry
    cdef Slot* slot
    for window in range(group.first, group.last + 1):
        fewest = min(fewest, windows[window].taken)
    for entry in range(group.entries.start, group.entries.stop):
        if fewest + taken >= search.most:
            break
        page = page_at(&search.run, entry)
        if is_live(&search.run, page):
            slot = _slot_of(search, page)
            if slot.page == NONE:
                slot[0], search.chosen[search.chosen_count] = Slot(page, NONE, NONE), slot
                search.chosen_count += 1
            taken += slot.counted_for != pick
            slot.counted_for = pick
    for window in range(group.first, group.last + 1):
        windows[window].taken += taken
        windows[window].holders += group.entries.stop - group.entries.start
    return 0


cdef inline int _measure_pages(Search* search) except -1 nogil:
    """Add the passages of the chosen pages, and mark the windows that other pages hold too."""
    cdef Window* windows = search.windows
    cdef Py_ssize_t at, each, window
    cdef Group group
    for at in range(search.pick_count):
        for each in range(find_groups(&search.run, search.shingles[at], search.picks[at], search.groups)):
            group = search.groups[each]
            words = Range(windows[group.first].start, windows[group.last].start + WINDOW)
            if _measure_group(search, group.entries, words):
                for window in range(group.first, group.last + 1):
                    windows[window].cut = True
        windows += search.picks[at].windows
    return 0


cdef inline bint _measure_group(Search* search, Range entries, Range words) except -1 nogil:
    """Add these words to each chosen page among the entries. Returns whether any other page is among them."""
    cdef Py_ssize_t entry
    cdef bint cut = False
    for entry in range(entries.start, entries.stop):
        page = page_at(&search.run, entry)
        slot = _slot_of(search, page)
        if slot.page != NONE:
            _add_words(search, slot, words)
        elif not cut:
            cut = is_live(&search.run, page)
        if cut and entries.stop - entry > 16 * search.chosen_count:
            _measure_rest(search, entries, entry, words)
            break
    return cut


cdef inline int _measure_rest(Search* search, Range entries, Py_ssize_t last_read, Range words) except -1 nogil:
    """In a large group, it is quicker to look up each chosen page than to read on."""
    cdef const PassageRun* run = &search.run
    cdef int64_t last_page = page_at(run, last_read), target
    cdef Py_ssize_t at, guess, place
    for at in range(search.chosen_count):
        slot = search.chosen[at]
        if slot.page > last_page:
            target = entry_at(run, last_read) - last_page + slot.page
            guess = entries.start + slot.page * (entries.stop - entries.start) // run.pages
            place = seek(run, entries, target, guess)
            if place < entries.stop and entry_at(run, place) == target:
                _add_words(search, slot, words)
    return 0


cdef inline int _add_words(Search* search, Slot* slot, Range words) except -1 nogil:
    """Extend the page's last passage, or start another."""
    if slot.latest == NONE or search.passages[slot.latest].stop < words.start:
        if search.passage_count == search.passage_room:
            search.passage_room = 2 * search.passage_room + 64
            search.passages = <Passage*>resized(search.passages, search.passage_room, sizeof(Passage))
        serial = search.run.serials[slot.page]
        search.passages[search.passage_count] = Passage(serial, words.start, words.stop, slot.latest)
        slot.latest = search.passage_count
        search.passage_count += 1
        return 0
    cdef Passage* latest = &search.passages[slot.latest]
    latest.start, latest.stop = min(words.start, latest.start), max(words.stop, latest.stop)
    # A pick's groups are not in the query's order, so these words may bridge the gap to the passage before.
    if latest.earlier != NONE and search.passages[latest.earlier].stop >= words.start:
        search.passages[latest.earlier].stop = latest.stop
        latest.serial, slot.latest = NONE, latest.earlier
    return 0
