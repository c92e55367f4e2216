"""Sketching in worker processes. No signal interrupts a parse, so only a process can contain a hostile page."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter

from lshdedup.batching import batched
from lshdedup.pages import Record
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers.pool import Crew, Death

BATCH_BYTES = 2 * 2**20
BATCH_PAGES = 4096
SMALL_BYTES = 2**18  # so much HTML takes milliseconds without a tree, which is far less than starting a worker
AHEAD = 3  # batches in hand for each worker, so that one slow batch does not idle the others


def sketch_stream(records: Iterable[Record], plan: Plan, workers: int) -> Generator[Sketches, None, None]:
    """Sketch pages in batches, in their order."""
    batches = in_batches(records)
    first = list(islice(batches, 2))
    is_only_batch = len(first) < 2
    batches = chain(first, batches)
    del first
    waiting: deque[Future[list[Sketches]]] = deque()
    with ThreadPoolExecutor(workers) as threads, Crew() as crew:
        try:
            for batch in batches:
                may_stay = is_only_batch or (workers == 1 and all(record.kind != "html" for record in batch))
                if may_stay and not waiting and (sketches := _sketch_here(batch, plan)):
                    yield sketches
                    continue
                waiting.append(threads.submit(_sketch, batch, plan, crew))
                while waiting and (len(waiting) >= AHEAD * workers or waiting[0].done()):
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def sketch_page(record: Record, plan: Plan) -> Sketches:
    """One page, for a caller that waits for it. The record loses its content."""
    if sketches := _sketch_here([record], plan):
        return sketches
    with Crew() as crew:
        return _sketch([record], plan, crew)[0]


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    return batched(records, attrgetter("size"), BATCH_BYTES, BATCH_PAGES)


def _sketch_here(batch: list[Record], plan: Plan) -> Sketches | None:
    """Text, and a little HTML that needs no tree, take linear time unless the user's patterns are tried on them."""
    if plan.rules.has_patterns or sum(record.size for record in batch if record.kind == "html") > SMALL_BYTES:
        return None
    from lshdedup.html.parsing import NeedsTree  # a parent whose workers do all the reading never loads these
    from lshdedup.sketches.pages import sketch_records

    try:
        return _emptied(sketch_records(batch, plan, may_build_tree=False), batch)
    except NeedsTree:
        return None


def _sketch(batch: list[Record], plan: Plan, crew: Crew) -> list[Sketches]:
    """Sketch a batch in a worker. If that dies, narrow down to the page at fault and make it an error."""
    done = []
    parts = [(batch, False)]
    while parts:
        part, suspected = parts.pop()
        answer = crew.sketch(part, plan)
        if not isinstance(answer, Death):
            done.append(_emptied(answer, part))
        elif answer.page is not None and (answer.certain or suspected):
            part[answer.page] = _failed(part[answer.page], answer.cause)
            parts.append((part, False))
        elif answer.page is not None:  # something else may have killed the worker, so the page gets a try alone
            pieces = (part[answer.page + 1 :], False), ([part[answer.page]], True), (part[: answer.page], False)
            parts += [piece for piece in pieces if piece[0]]
        elif len(part) > 1:
            parts += [(part[len(part) // 2 :], False), (part[: len(part) // 2], False)]
        elif part[0].kind == "error" and suspected:
            raise answer.as_error()
        else:
            parts.append(([_failed(part[0], answer.cause)] if suspected else part, True))
    return done


def _failed(record: Record, cause: str) -> Record:
    return replace(record, kind="error", content=None, error=cause)


def _emptied(sketches: Sketches, records: list[Record]) -> Sketches:
    for record in records:
        record.content = None
    sketches.records = records
    return sketches
