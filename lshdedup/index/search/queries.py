"""Reading the pages that are searched for, by the index's own rules."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.files import Tables
from lshdedup.index.store.rules import stored_rules
from lshdedup.pages import Page
from lshdedup.regions.body import read_body
from lshdedup.settings import MAIN, REGIONS, Limits, Settings, check_workers
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.packing import pack
from lshdedup.sketches.minhash import shorten, sketch_words
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Input, Inputs, ReadOptions
from lshdedup.sources.source import valid_text
from lshdedup.tokens import hash_words, tokenise

LIMITS, SETTINGS = Limits(), Settings()
ONLY_MAIN = [0 if part == MAIN else NO_REGION for part in range(len(REGIONS))]
ZERO = np.zeros(1, np.int64)
NO_FIELDS = (None,) * 4

Fields = tuple[str | None, str | Sequence[str] | None, str | None, str | None]  # those of ReadOptions before its limits


class Query(NamedTuple):
    id: str
    signatures: Signatures
    regions: list[int]  # its rows of those
    evidence: Evidence | None
    words: NDArray[np.uint64] | None  # the hashes of those of main, which an index does not keep
    serial: int | None = None  # if it is a stored page

    @classmethod
    def of_text(cls, id: str, text: str) -> Self:
        tokens = tokenise([text.encode("utf-8", "replace")])
        evidence, _ = pack(tokens, ZERO, ZERO, [None])
        words, keys, values, *_ = sketch_words(tokens.words.copy(), tokens.offsets, SETTINGS)  # which overwrites them
        return cls(id, Signatures(shorten(values), keys, words), ONLY_MAIN, evidence, tokens.words)

    @classmethod
    def of_batch(cls, batch: Sketches) -> Iterator[Self]:
        signatures = Signatures(shorten(batch.signatures), batch.keys, batch.words)
        for record, regions, (start, stop) in zip(batch.records, batch.slots.tolist(), batch.spans, strict=True):
            words = None if regions[MAIN] == NO_REGION else hash_words(batch.texts[regions[MAIN]])
            yield cls(record.id, signatures, regions, batch.evidence[start:stop] if stop > start else None, words)


def single_text(page: Input | Iterable[Input], fields: Fields, limits: Limits | None) -> tuple[str, str] | None:
    """The id and body of one text in which the readers would find nothing to convert or refuse.

    It needs no listing, batches or workers, which would cost several times as much as the search.
    """
    if not isinstance(page, Page) or fields != NO_FIELDS:
        return None
    text, plain = page.text, type(page.id) is str and page.id and page.at is None
    if not plain or type(text) is not str or 4 * len(text) > (limits or LIMITS).page_bytes:
        return None
    body = read_body(text)
    return None if body.front_matter else (valid_text(page.id), body.text)


def read_queries(
    tables: Tables,
    inputs: Input | Iterable[Input],
    fields: Fields,
    limits: Limits | None,
    workers: int | None,
    only_main: bool = False,
) -> Iterator[Sketches]:
    """The sketches of all regions with their text and evidence, or else those of main with its text."""
    limits = limits or LIMITS
    rules = stored_rules(tables.manifest.meta["rules"])
    plan = Plan(rules, limits=limits, digests=False, all_regions=not only_main, evidence=not only_main, text=True)
    pages = Inputs(inputs, ReadOptions(*fields, limits)).pages()
    return sketch_stream(pages, plan, check_workers(workers))
