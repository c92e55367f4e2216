"""Compiled loops that find a query's windows of 20 words in one run of passage hashes.

sketches/winnowing.py tells what a hash holds, and passage_runs.py how a run is laid out. A row of `picks` has a hash of
the query, the word at which the first window that picks it starts, the shingle's place in that window, and the number
of such windows. Places in a run are checked, so a damaged file cannot crash.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html.vocabulary import signed
from lshdedup.index.search.passage_runs import HASH_BITS
from lshdedup.sketches.winnowing import CHOICES, HASH_BYTES, REACH, WINDOW, list_picks
from lshdedup.tokens import mix
from lshdedup.tokens.vectors import eight_bytes, lowest_bit

HASH, START, PLACE, COUNT = range(4)  # of a pick
# For each of the query's windows: the pages taken for it, the entries that hold it, and whether a page was left out.
TAKEN, HOLDERS, CUT = range(3)
BEGIN, END, FIRST, LAST = range(4)  # of a group: its entries, and the windows of its pick that they hold
MOST_GROUPS = 4 << REACH  # more than the hashes that can hold a window of one pick
SIDE = (1 << REACH) - 1
SERIAL, FROM, TO, EARLIER = range(4)  # of a passage: its page, its words in the query, and the page's passage before
NONE = -1


def query_picks(words: NDArray[np.uint64]) -> NDArray[np.int64]:
    picks = np.array([(p["hash"], 0, p["place"], p["windows"]) for p in list_picks(words)], np.int64).reshape(-1, 4)
    picks[1:, START] = picks[:-1, COUNT].cumsum()
    return picks


@inlined
def _entry(data: NDArray[np.uint8], at: int) -> int:
    return signed(eight_bytes(data, at * HASH_BYTES)) & ((1 << HASH_BITS) - 1)


@kernel
def _seek(data: NDArray[np.uint8], start: int, stop: int, target: int, guess: int) -> int:
    """The first of these entries that is no less than the target, or `stop`. It is quick if the guess is near."""
    low, high, step = guess, guess, 2
    while low > start and _entry(data, low - 1) >= target:
        low, high, step = max(start, low - step), low, step * 4
    while high < stop and _entry(data, high) < target:
        low, high, step = high, min(stop, high + step), step * 4
    while low < high:
        middle = (low + high) // 2
        if _entry(data, middle) < target:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _agreeing(a: int, b: int) -> int:
    """The words of context on which one side of two hashes agrees. A hash cannot tell its reach from more."""
    words, differing = REACH, (a ^ b) & SIDE
    while differing:
        words, differing = words - 1, differing >> 1
    return CHOICES - 1 if words == REACH else words


@kernel
def _group(
    data: NDArray[np.uint8], bits: int, at: int, stop: int, picked: NDArray[np.int64], groups: NDArray[np.int64]
) -> int:
    """Among the entries of a pick's shingle, write each group with one hash that holds a window, and count them."""
    own, count = picked[HASH], 0
    while at < stop and count < len(groups):
        hash = _entry(data, at) >> bits
        first = max(0, picked[PLACE] - _agreeing(own >> REACH, hash >> REACH))
        last = min(picked[COUNT] - 1, picked[PLACE] - (CHOICES - 1) + _agreeing(own, hash))
        if first <= last:
            following = hash + 1
        else:  # skip to the hashes that go on alike for long enough after the shingle, or else to the next left side
            free = max(0, REACH - (CHOICES - 1 - picked[PLACE] + first))
            following = hash & ~SIDE | (own & SIDE) >> free << free
            following = following if following > hash and first < picked[COUNT] else (hash | SIDE) + 1
        end = _seek(data, at + 1, stop, following << bits, at + 1)
        if first <= last:
            groups[count, BEGIN], groups[count, END], groups[count, FIRST], groups[count, LAST] = at, end, first, last
            count += 1
        at = end
    return count


@inlined
def _slot(pages: NDArray[np.int32], page: int) -> int:
    """A page's slot in a hash table, or the free one that it would take."""
    slot = signed(mix(np.uint64(page)) >> np.uint64(32)) & (len(pages) - 1)
    while pages[slot] != NONE and pages[slot] != page:
        slot = (slot + 1) & (len(pages) - 1)
    return slot


@inlined
def _is_live(serials: NDArray[np.int32], retired: NDArray[np.bool_], page: int) -> bool:
    return page < len(serials) and 0 <= serials[page] < len(retired) and not retired[serials[page]]


@kernel
def find_passages(
    data: NDArray[np.uint8],
    directory: NDArray[np.uint32],
    serials: NDArray[np.int32],
    retired: NDArray[np.bool_],
    picks: NDArray[np.int64],
    most: int,  # the pages that one window may bring in, over all runs
    windows: NDArray[np.int64],  # in and out (the picks' windows, 3)
) -> NDArray[np.int64]:
    """(any, 4) the passages that this run's pages share with the query, each page's in order. Skip those of NONE.

    Pages are chosen first, and then measured by all the windows, so a common sentence counts for every page that is
    listed, however few it brought in.
    """
    bits, entries = signed(lowest_bit(np.uint64(len(directory) - 1))), (len(data) - 2) // HASH_BYTES
    ranges, room = np.empty((len(picks), 2), np.int64), 0
    for at in range(len(picks)):
        shingle = picks[at, HASH] >> 2 * REACH << 2 * REACH
        bucket, target = shingle >> (HASH_BITS - bits), shingle << bits & ((1 << HASH_BITS) - 1)
        stop = min(signed(directory[bucket + 1]), entries)
        start = min(signed(directory[bucket]), stop)
        start = _seek(data, start, stop, target, start + int(target / 2.0**HASH_BITS * (stop - start)))
        ranges[at, 0], ranges[at, 1] = start, _seek(data, start, stop, target + (1 << (2 * REACH + bits)), start)
        room += min(ranges[at, 1] - start, most * picks[at, COUNT])
    if not room:
        return np.empty((0, 4), np.int64)
    size = 4
    while size < 2 * min(room, len(serials)):
        size *= 2
    pages = np.empty(size, np.int32)
    pages[:] = NONE
    chosen = _choose(data, bits, serials, retired, picks, ranges, most, windows, pages)
    return _measure(data, bits, serials, retired, picks, ranges, windows, pages, chosen)


@kernel
def _choose(
    data: NDArray[np.uint8],
    bits: int,
    serials: NDArray[np.int32],
    retired: NDArray[np.bool_],
    picks: NDArray[np.int64],
    ranges: NDArray[np.int64],  # (picks, 2) the entries of each one's shingle
    most: int,
    windows: NDArray[np.int64],
    pages: NDArray[np.int32],  # out, a hash table
) -> NDArray[np.int32]:
    """Fill the table with up to `most` pages for each window, those with more windows first. Returns their slots."""
    groups = np.empty((MOST_GROUPS, 4), np.int64)
    counted_for, chosen = np.empty(len(pages), np.int64), np.empty(len(pages) // 2, np.int32)
    total = window = 0
    for at in range(len(picks)):
        count = _group(data, bits, ranges[at, 0], ranges[at, 1], picks[at], groups)
        for width in range(picks[at, COUNT] if count else 0, 0, -1):
            for group in range(count):
                if groups[group, LAST] - groups[group, FIRST] + 1 != width:
                    continue
                first, fewest, taken = window + groups[group, FIRST], most, 0
                for each in range(first, first + width):
                    fewest = min(fewest, windows[each, TAKEN])
                for entry in range(groups[group, BEGIN], groups[group, END]):
                    if fewest + taken >= most:
                        break
                    page = _entry(data, entry) & ((1 << bits) - 1)
                    if _is_live(serials, retired, page):
                        slot = _slot(pages, page)
                        if pages[slot] == NONE:
                            pages[slot], counted_for[slot], chosen[total] = page, NONE, slot
                            total += 1
                        taken += counted_for[slot] != at
                        counted_for[slot] = at
                for each in range(first, first + width):
                    windows[each, TAKEN] += taken
                    windows[each, HOLDERS] += groups[group, END] - groups[group, BEGIN]
        window += picks[at, COUNT]
    return chosen[:total]


@kernel
def _measure(
    data: NDArray[np.uint8],
    bits: int,
    serials: NDArray[np.int32],
    retired: NDArray[np.bool_],
    picks: NDArray[np.int64],
    ranges: NDArray[np.int64],
    windows: NDArray[np.int64],
    pages: NDArray[np.int32],
    chosen: NDArray[np.int32],
) -> NDArray[np.int64]:
    """The passages of the chosen pages. Marks the windows that other pages hold too."""
    groups, passages = np.empty((MOST_GROUPS, 4), np.int64), np.empty((2 * len(chosen), 4), np.int64)
    latest, holding = np.empty(len(pages), np.int64), np.empty(len(chosen), np.int32)
    latest[:] = NONE
    total = window = 0
    for at in range(len(picks)):
        for group in range(_group(data, bits, ranges[at, 0], ranges[at, 1], picks[at], groups)):
            first, last = groups[group, FIRST], groups[group, LAST]
            count, cut = _holding(
                data, bits, groups[group, BEGIN], groups[group, END], serials, retired, pages, chosen, holding
            )
            if cut:
                windows[window + first : window + last + 1, CUT] = 1
            if total + count > len(passages):
                passages = _doubled(passages)
            start, stop = picks[at, START] + first, picks[at, START] + last + WINDOW
            for slot in holding[:count]:
                row = latest[slot]
                if row == NONE or passages[row, TO] < start:
                    passages[total, SERIAL], passages[total, EARLIER] = serials[pages[slot]], row
                    passages[total, FROM], passages[total, TO], latest[slot] = start, stop, total
                    total += 1
                    continue
                passages[row, FROM], passages[row, TO] = min(start, passages[row, FROM]), max(stop, passages[row, TO])
                earlier = passages[row, EARLIER]
                if earlier != NONE and passages[earlier, TO] >= start:  # a pick's groups are not in the query's order
                    passages[earlier, TO], passages[row, SERIAL], latest[slot] = passages[row, TO], NONE, earlier
        window += picks[at, COUNT]
    return passages[:total]


@inlined
def _holding(
    data: NDArray[np.uint8],
    bits: int,
    start: int,
    stop: int,
    serials: NDArray[np.int32],
    retired: NDArray[np.bool_],
    pages: NDArray[np.int32],
    chosen: NDArray[np.int32],
    holding: NDArray[np.int32],  # out
) -> tuple[int, bool]:
    """Write the slots of the chosen pages in a group, and count them. Also tells if the group has any other page."""
    count, cut, mask, before = 0, False, (1 << bits) - 1, NONE
    for entry in range(start, stop):
        page = _entry(data, entry) & mask
        slot = _slot(pages, page)
        if pages[slot] == NONE:
            cut = cut or _is_live(serials, retired, page)
        elif page != before and count < len(holding):
            holding[count], before = slot, page
            count += 1
        if cut and stop - entry > 16 * len(chosen):  # it is quicker to look up each chosen page in the rest
            hash = _entry(data, entry) & ~mask
            for slot in chosen:
                if pages[slot] > page and count < len(holding):
                    guess = start + int(pages[slot] / len(serials) * (stop - start))
                    place = _seek(data, start, stop, hash | pages[slot], guess)
                    holding[count] = slot
                    count += place < stop and _entry(data, place) == hash | pages[slot]
            break
    return count, cut


@inlined
def _doubled(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    more = np.empty((2 * len(rows), 4), np.int64)
    for row in range(len(rows)):
        for column in range(4):
            more[row, column] = rows[row, column]
    return more
