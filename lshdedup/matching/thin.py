"""Pages with next to no text share no band unless they are twins, so that a site's redirects make no crowd.

Each meets just a few others with like words here, so that its row can name a lookalike.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.bands import find_buckets
from lshdedup.matching.groups import Groups
from lshdedup.matching.mains import Profiles

COMPANY = 3  # the fewest different pages that meet, where there are as many


def thin_keys(values: NDArray[np.uint16], profiles: Profiles, rows: NDArray[np.int64]) -> NDArray[np.uint64]:
    """The high half is two values of the signature. The low half sorts equal words together, and then equal guards."""
    like_words = np.ascontiguousarray(values[rows, :2]).view(np.uint32).ravel().astype(np.uint64)
    return like_words << 32 | profiles["key"][rows] >> 56 << 24 | profiles["guard"][rows] >> 40


def thin_groups(keys: NDArray[np.uint64], pages: NDArray[np.int64]) -> Groups:
    """Cut each run of keys with one high half into companies. The last takes those that are left over."""
    distinct, places = np.unique(keys, return_inverse=True)
    first, stop = (np.searchsorted(distinct >> 32, distinct >> 32, side) for side in ("left", "right"))
    last_company = np.maximum((stop - first) // COMPANY - 1, 0)
    companies = first + np.minimum((np.arange(len(distinct)) - first) // COMPANY, last_company)
    members, offsets = find_buckets(companies[places].astype(np.uint64))
    return Groups(pages[members], offsets)
