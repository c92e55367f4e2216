"""The pages that could not be read, by the file that holds them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.web.views import FileErrors, Overview, Unreadable

ERRORS_SHOWN = 200
FILES_SHOWN = 100


def in_turns(labels: pa.ChunkedArray) -> NDArray[np.int64]:
    """The rows with the first of each label, then the second, and so on. So a common label hides no rare one."""
    numbers = labels.combine_chunks().dictionary_encode().indices.to_numpy()
    by_label = np.argsort(numbers, kind="stable")
    turns = np.arange(len(numbers)) - np.searchsorted(numbers[by_label], numbers[by_label])
    return by_label[np.argsort(turns, kind="stable")]


def with_unreadable(overview: Overview, errors: pa.Table) -> Overview:
    """`errors` has an id, reason, source and record."""
    sources = errors["source"].cast(pa.string()).fill_null("")
    files = sorted(sources.value_counts().to_pylist(), key=lambda file: -file["counts"])
    return replace(
        overview,
        errors=[Unreadable(**error) for error in errors.take(np.sort(in_turns(sources)[:ERRORS_SHOWN])).to_pylist()],
        error_count=len(errors),
        error_files=[FileErrors(file["values"], file["counts"]) for file in files[:FILES_SHOWN]],
        error_file_count=len(files),
    )
