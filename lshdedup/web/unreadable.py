"""The pages that could not be read, by the file that holds them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from lshdedup.web.views import FileErrors, Overview, Unreadable

ERRORS_SHOWN = 200
FILES_SHOWN = 100


def with_unreadable(overview: Overview, errors: pa.Table) -> Overview:
    """`errors` has an id, reason, source and record. Files take turns, so that a ruined one hides no other."""
    files = errors["source"].cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    numbers = files.indices.to_numpy()
    counts = np.bincount(numbers)
    by_file = np.argsort(numbers, kind="stable")
    turns = np.arange(len(numbers)) - np.repeat(np.cumsum(counts) - counts, counts)
    shown = by_file[np.sort(np.argsort(turns, kind="stable")[:ERRORS_SHOWN])]
    worst = np.argsort(-counts, kind="stable")[:FILES_SHOWN]
    return replace(
        overview,
        errors=[Unreadable(**error) for error in errors.take(shown).to_pylist()],
        error_count=len(errors),
        error_files=[FileErrors(files.dictionary[at].as_py(), int(counts[at])) for at in worst],
        error_file_count=len(counts),
    )
