"""From texts to the hashes of their words, the symbols between those, and the words' places."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from lshdedup.arrays cimport start_of
from lshdedup.spans cimport Bytes, bytes_of
from lshdedup.tokens.classes cimport CONTINUES, IGNORED, LETTER, SEPARATOR, UnicodeTable, class_in, entry_of, parts_of
from lshdedup.tokens.folding cimport DONE, NEEDS_NFKC, NEEDS_ROOM, SLACK, Folded, Outcome, fold, hash_folded
from lshdedup.tokens.symbols cimport find_symbols

from collections import namedtuple

import numpy as np

from lshdedup.tokens.classes import EXPANSIONS, PAGE_OF, PAGES
from lshdedup.tokens.forms import normalised

Tokens = namedtuple("Tokens", ["words", "offsets", "symbols", "symbol_offsets"])

cdef const uint16_t[::1] page_of = PAGE_OF
cdef const uint32_t[::1] pages = PAGES.ravel()
cdef const uint32_t[::1] expansions = EXPANSIONS
cdef UnicodeTable table = UnicodeTable(&page_of[0], &pages[0], &expansions[0])


cdef struct Output:  # 64-bit values for each of some texts, end to end
    int64_t* values
    int64_t* offsets  # (texts + 1) into values
    Py_ssize_t room  # for values, or 0 if they are not wanted


def tokenise(list texts):
    return Tokens(*tokenise_batch(texts, True, 1))


def hash_texts(list texts):
    return tokenise_batch(texts, False, 1)[:2]


def hash_words(text):
    return hash_texts([text.encode("utf-8", "replace")])[0]


def word_places(text, Py_ssize_t words):
    places = np.zeros((words, 2), np.int32)
    if place_words(text, places) != words:
        text = normalised("NFKC", text.encode("utf-8", "replace"))
        place_words(text, places)
    return text, places


cdef Py_ssize_t place_words(text, int32_t[:, ::1] places) except -1:
    """Count the words, and write the places of as many as fit."""
    cdef const uint32_t[::1] points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    cdef Py_ssize_t count = 0, at
    cdef uint32_t entry, kind, before = SEPARATOR
    cdef const uint32_t* part
    with nogil:
        for at in range(points.shape[0]):
            entry = entry_of(&table, points[at])
            part = parts_of(&table, &entry)
            while True:
                kind = class_in(part[0])
                if kind != SEPARATOR and kind != IGNORED:
                    if kind != LETTER or before != LETTER:
                        count += 1
                        if count <= places.shape[0]:
                            places[count - 1, 0] = at
                    if count <= places.shape[0]:
                        places[count - 1, 1] = at + 1
                before = before if kind == IGNORED else kind
                if not part[0] & CONTINUES:
                    break
                part += 1
    return count


cdef tuple tokenise_batch(list texts, bint with_symbols, Py_ssize_t scale):
    """It takes the GIL again only to normalise a text. A batch that outgrows its room starts anew, with more."""
    cdef list contents = texts[:]  # keeps alive what `spans` points to
    cdef Py_ssize_t count = len(contents), total = 0, longest = 0, done = 0, last_normalised = -1, at
    span_array = np.empty(count * sizeof(Bytes), np.uint8)
    cdef Bytes* spans = <Bytes*>start_of(span_array)
    for at in range(count):
        spans[at] = bytes_of(contents[at])
        total, longest = total + spans[at].size, max(longest, spans[at].size)

    # Enough for nearly every batch. Memory that is never written costs nothing.
    cdef Py_ssize_t room = scale * (2 * longest + SLACK + 1), word_room = scale * (total // 3 + longest + 1)
    letters, between = np.empty(room, np.uint8), np.empty(room, np.uint8)
    hashes, entries = np.empty(word_room, np.uint64), np.empty(2 * word_room * with_symbols, np.int64)
    offsets, entry_offsets = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    cdef Folded folded = Folded(<uint8_t*>start_of(letters), <uint8_t*>start_of(between), 0, room)
    cdef Output words = Output(<int64_t*>start_of(hashes), <int64_t*>start_of(offsets), word_room)
    cdef Output symbols = Output(<int64_t*>start_of(entries), <int64_t*>start_of(entry_offsets), len(entries))

    cdef Outcome outcome = DONE
    while done < count:
        with nogil:
            while done < count:
                outcome = fold(spans[done], done == last_normalised, &table, &folded)
                outcome = write_tokens(folded, done, words, symbols) if outcome == DONE else outcome
                if outcome != DONE:
                    break
                done += 1
        if outcome == NEEDS_ROOM:
            return tokenise_batch(texts, with_symbols, 2 * scale)
        if outcome == NEEDS_NFKC:
            contents[done] = normalised("NFKC", contents[done]).encode()
            spans[done], last_normalised = bytes_of(contents[done]), done
    return hashes[: words.offsets[count]], offsets, entries[: symbols.offsets[count]], entry_offsets


cdef inline Outcome write_tokens(Folded folded, Py_ssize_t text, Output words, Output symbols) noexcept nogil:
    cdef int64_t word = words.offsets[text], symbol = symbols.offsets[text]
    if word + folded.length // 2 + 1 > words.room or 0 < symbols.room < symbol + folded.length:
        return NEEDS_ROOM
    words.offsets[text + 1] = word + hash_folded(folded, <uint64_t*>words.values + word)
    if symbols.room:
        symbols.offsets[text + 1] = symbol + find_symbols(folded, symbols.values + symbol)
    return DONE
