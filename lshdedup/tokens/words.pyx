"""From texts to the hashes of their words, the symbols between those, and the words' places."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from lshdedup.arrays cimport start_of
from lshdedup.spans cimport Bytes, bytes_of
from lshdedup.tokens.classes cimport CONTINUES, IGNORED, LETTER, SEPARATOR, UnicodeTable, class_in, entry_of, parts_of
from lshdedup.tokens.folding cimport DONE, NEEDS_NFKC, NEEDS_ROOM, SLACK, Folded, Outcome, fold
from lshdedup.tokens.hashing cimport hash_folded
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


def tokenise(list texts):
    cdef Tokeniser tokeniser = Tokeniser(texts, True)
    tokeniser.run()
    return Tokens(*tokeniser.words.result(), *tokeniser.symbols.result())


def hash_texts(list texts):
    cdef Tokeniser tokeniser = Tokeniser(texts, False)
    tokeniser.run()
    return tokeniser.words.result()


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


@cython.final
cdef class Output:
    """64-bit values for each of some texts, end to end, in an array that can grow."""

    cdef object value_array, offset_array
    cdef int64_t* values
    cdef int64_t* offsets  # (texts + 1) into values
    cdef Py_ssize_t room  # for values

    def __cinit__(self, Py_ssize_t texts, Py_ssize_t room, dtype):
        self.value_array, self.offset_array = np.empty(room, dtype), np.empty(texts + 1, np.int64)
        self.values, self.offsets = <int64_t*>start_of(self.value_array), <int64_t*>start_of(self.offset_array)
        self.offsets[0] = 0
        self.room = room

    cdef double_room(self, Py_ssize_t done):
        larger = np.empty(2 * self.room, self.value_array.dtype)
        larger[: self.offsets[done]] = self.value_array[: self.offsets[done]]
        self.value_array, self.values, self.room = larger, <int64_t*>start_of(larger), 2 * self.room

    cdef tuple result(self):
        return self.value_array[: self.offsets[len(self.offset_array) - 1]], self.offset_array


@cython.final
cdef class Tokeniser:
    """Goes through one batch without the GIL, and takes it again only to normalise a text or to make room."""

    cdef list contents  # keeps alive what `texts` points to
    cdef Bytes* texts
    cdef Py_ssize_t count
    cdef Py_ssize_t done
    cdef Folded folded  # the text in hand
    cdef Output words
    cdef Output symbols  # or None, if they are not wanted

    def __cinit__(self, list texts, bint with_symbols):
        cdef Py_ssize_t total = 0, longest = 0, at
        self.contents, self.count = texts[:], len(texts)
        self.texts = <Bytes*>resized(NULL, self.count * sizeof(Bytes))
        for at in range(self.count):
            self.texts[at] = bytes_of(self.contents[at])
            total, longest = total + self.texts[at].size, max(longest, self.texts[at].size)
        # Enough for nearly every batch. Memory that is never written costs nothing.
        self.fold_into(2 * longest + SLACK + 1)
        self.words = Output(self.count, total // 4 + longest + 1, np.uint64)
        self.symbols = Output(self.count, 2 * self.words.room, np.int64) if with_symbols else None

    def __dealloc__(self):
        PyMem_Free(self.texts)
        PyMem_Free(self.folded.letters)
        PyMem_Free(self.folded.between)

    cdef fold_into(self, Py_ssize_t room):
        self.folded.letters = <uint8_t*>resized(self.folded.letters, room)
        self.folded.between = <uint8_t*>resized(self.folded.between, room)
        self.folded.room = room

    cdef run(self):
        cdef Py_ssize_t last_normalised = -1
        cdef Outcome outcome = DONE
        while self.done < self.count:
            with nogil:
                outcome = self.advance(last_normalised)
            if outcome == NEEDS_NFKC:
                last_normalised = self.done
                self.contents[self.done] = normalised("NFKC", self.contents[self.done]).encode()
                self.texts[self.done] = bytes_of(self.contents[self.done])
            elif outcome == NEEDS_ROOM:
                self.fold_into(2 * self.folded.room)
                self.words.double_room(self.done)
                if self.symbols is not None:
                    self.symbols.double_room(self.done)

    cdef Outcome advance(self, Py_ssize_t last_normalised) noexcept nogil:
        """Tokenise texts until all are done, or the next one needs something."""
        cdef Outcome outcome
        cdef int64_t first
        while self.done < self.count:
            outcome = fold(self.texts[self.done], self.done == last_normalised, &table, &self.folded)
            if outcome != DONE:
                return outcome
            first = self.words.offsets[self.done]
            if first + self.folded.length // 2 + 1 > self.words.room:
                return NEEDS_ROOM
            self.words.offsets[self.done + 1] = first + hash_folded(self.folded, <uint64_t*>self.words.values + first)
            if self.symbols is not None:
                first = self.symbols.offsets[self.done]
                if first + self.folded.length > self.symbols.room:
                    return NEEDS_ROOM
                self.symbols.offsets[self.done + 1] = first + find_symbols(self.folded, self.symbols.values + first)
            self.done += 1
        return DONE


cdef void* resized(void* memory, size_t size) except NULL:
    memory = PyMem_Realloc(memory, size)
    if memory == NULL:
        raise MemoryError
    return memory
