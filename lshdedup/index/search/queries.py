"""What a search takes and returns. The pages that are searched for are read by the index's own rules."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, Self

import pyarrow as pa

from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.files import Tables
from lshdedup.pages import Page, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.regions.rules import stored_rules
from lshdedup.results import Failure, schema_of
from lshdedup.settings import MAIN, REGIONS, Limits, Settings, check_workers
from lshdedup.sketches.batch import NO_REGION, Plan
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.pages import evidence_of_text
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Input, Inputs, ReadOptions
from lshdedup.sources.source import valid_text

LIMITS, SETTINGS = Limits(), Settings()
ONLY_MAIN = [0 if part == MAIN else NO_REGION for part in range(len(REGIONS))]
NO_FIELDS = (None,) * 4

Fields = tuple[str | None, str | Sequence[str] | None, str | None, str | None]  # those of ReadOptions before its limits


class Query(NamedTuple):
    id: str
    signatures: Signatures
    regions: list[int]  # its rows of those
    evidence: Evidence | None
    text: str = ""  # of main, unless it is a stored page
    place: tuple[str, int] = ("", 1)  # its source and record
    serial: int | None = None  # if it is a stored page

    @classmethod
    def of_text(cls, id: str, text: str) -> Self:
        words, keys, values, *_ = sketch_texts([raw_bytes(text)], SETTINGS)
        return cls(id, Signatures(shorten(values), keys, words), ONLY_MAIN, evidence_of_text(text), text)


def read_queries(
    tables: Tables,
    inputs: Input | Iterable[Input],
    fields: Fields,
    limits: Limits | None,
    workers: int | None,
    failures: list[Failure],
) -> Iterator[Query]:
    """Those that cannot be read go to `failures`."""
    limits = limits or LIMITS
    plan = Plan(stored_rules(tables.manifest.meta["rules"]), limits=limits, digests=False, evidence=True, text=True)
    pages = Inputs(inputs, ReadOptions(*fields, limits)).pages()
    for batch in sketch_stream(pages, plan, check_workers(workers)):
        signatures = Signatures(shorten(batch.signatures), batch.keys, batch.words)
        rows = zip(batch.records, batch.errors, batch.slots.tolist(), batch.spans, strict=True)
        for record, error, regions, (start, stop) in rows:
            if error is None:
                evidence = batch.evidence[start:stop] if stop > start else None
                text = "" if regions[MAIN] == NO_REGION else batch.texts[regions[MAIN]]
                yield Query(record.id, signatures, regions, evidence, text, (record.source, record.record))
            else:
                failures.append(Failure(record.id, record.source, record.record, error))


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


@dataclass(frozen=True, slots=True)
class Match:
    query: str
    id: str
    similarity: float
    regions: dict[str, float]
    verified: Literal["exact", "estimate"]  # of `similarity` and `query_in_page`
    query_in_page: float  # the share of the query's shingles that the page has


@dataclass(frozen=True, slots=True)
class Passage:
    text: str | None  # as the query has it; None for a stored page whose text is no longer to be had
    words: int


@dataclass(frozen=True, slots=True)
class PassageMatch:
    query: str
    id: str
    covered: float  # the share of the query's words that lie in the passages
    passages: list[Passage]  # in the query's order


class CommonPassage(NamedTuple):
    """A part of a query that stands on so many pages that some of them were left out."""

    query: str
    text: str | None
    pages: int  # roughly: pages that were lately replaced or removed may still count


class Matches(list[Match]):
    """Each query's matches, best first."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self.failures: list[Failure] = []
        self.unmatched: list[tuple[str, list[Match]]] = []  # queries, with their nearest pages if those were asked for

    def to_arrow(self) -> pa.Table:
        regions = pa.struct(dict.fromkeys(REGIONS, pa.float64()))
        return pa.Table.from_pylist(list(map(asdict, self)), schema_of(Match, regions=regions))


class PassageMatches(list[PassageMatch]):
    """Each query's matches, most covered first."""

    def __init__(self, uncovered: int) -> None:
        self.uncovered = uncovered  # pages that could not be searched, until their next visit or a migration
        self.failures: list[Failure] = []
        self.common: list[CommonPassage] = []

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_pylist(list(map(asdict, self)), schema_of(PassageMatch))
