"""Loads the Unicode table, which training/unicode_table.py writes and classes.pxd describes."""

from pathlib import Path

import numpy as np

FILE = Path(__file__).with_name("unicode.npz")

with np.load(FILE) as stored:
    PAGE_OF, PAGES, EXPANSIONS = stored["page_of"], stored["pages"], stored["expansions"]

CLASSES = (PAGES >> CLASS_SHIFT & 3).astype(np.uint8)[PAGE_OF].ravel()
