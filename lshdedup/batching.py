"""Cutting a stream into batches of bounded size."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batched(
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    most_bytes: int,
    most_items: float = math.inf,
    most_seconds: float = math.inf,
) -> Iterator[list[Item]]:
    """A batch ends with the item that brings it to any of the limits. None is empty."""
    batch: list[Item] = []
    size, deadline = 0, time.monotonic() + most_seconds
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= most_bytes or len(batch) >= most_items or time.monotonic() >= deadline:
            yield batch
            batch, size, deadline = [], 0, time.monotonic() + most_seconds
    if batch:
        yield batch
