"""The index's band lookup: finding the buckets of some keys in a run.

A run is a sorted array of entries. An entry is a key plus a page's number, and its high half names its bucket.
"""

from libc.stdint cimport uint64_t


cdef struct Run:
    const uint64_t* entries
    Py_ssize_t size


cdef struct Bucket:
    uint64_t key
    Py_ssize_t start  # of its entries, in the run that was searched last
    Py_ssize_t seen  # its entries that were read so far


cdef inline uint64_t high_half(uint64_t key) noexcept nogil:
    return key >> 32 << 32


cdef inline bint is_in_bucket(Run run, Py_ssize_t at, uint64_t key) noexcept nogil:
    return at < run.size and high_half(run.entries[at]) == high_half(key)


cdef inline void find_buckets(Run run, Bucket* buckets, Py_ssize_t count) noexcept nogil:
    """Set each bucket's start. The run must not be empty.

    Hashes are evenly spread, so interpolation lands near each start. All buckets take each step together, so that
    their cache misses overlap.
    """
    cdef double scale = run.size / 2.0**64, distance
    cdef Py_ssize_t last = run.size - 1, at, _step
    for at in range(count):
        buckets[at].start = min(<Py_ssize_t>(high_half(buckets[at].key) * scale), last)
    for _step in range(3):
        for at in range(count):
            distance = <double>high_half(buckets[at].key) - <double>run.entries[buckets[at].start]
            buckets[at].start = max(0, min(buckets[at].start + <Py_ssize_t>(distance * scale), last))
    for at in range(count):
        buckets[at].start = _first_at_least(run, high_half(buckets[at].key), buckets[at].start)


cdef inline Py_ssize_t _first_at_least(Run run, uint64_t target, Py_ssize_t guess) noexcept nogil:
    cdef Py_ssize_t low = guess, high = guess, step = 4, middle
    while low > 0 and run.entries[low] >= target:
        low, step = max(0, low - step), step * 4
    while high < run.size and run.entries[high] < target:
        high, step = min(run.size, high + step), step * 4
    while low < high:
        middle = (low + high) // 2
        if run.entries[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low
