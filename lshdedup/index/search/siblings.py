"""Stored pages from which the template of another can be learnt, without reading the whole index."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lshdedup.index.search.files import Tables
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION

MOST_SIBLINGS = 12  # for each region of a frame
STRETCH = 4096  # versions that were stored one after another, as a site's pages mostly are


def siblings_of(tables: Tables, serials: ArrayLike) -> NDArray[np.int64]:
    """Other live versions that have the header, menu, aside or footer of one of these, and lie in its stretch."""
    serials = np.asarray(serials, np.int64)
    near = (np.unique(serials // STRETCH)[:, None] * STRETCH + np.arange(STRETCH)).ravel()
    near = near[near < len(tables.pages)]
    near = near[~tables.retired[near]]
    own, theirs = (np.delete(tables.pages[each], MAIN, axis=1) for each in (serials, near))
    shared = np.isin(theirs, own[own != NO_REGION])
    order = np.argsort(theirs[shared], kind="stable")
    regions, holders = theirs[shared][order], near[shared.nonzero()[0]][order]
    is_among_first = np.arange(len(regions)) - np.searchsorted(regions, regions) < MOST_SIBLINGS
    return np.setdiff1d(holders[is_among_first], serials)
