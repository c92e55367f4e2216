"""What a search returns, and what it takes: pages, read by the index's own rules, or a stored one's id or URL."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, Self
from urllib.parse import quote, unquote

import pyarrow as pa

from lshdedup.errors import UnknownPageError
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.files import Tables
from lshdedup.index.store.database import Store
from lshdedup.pages import Page, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.results import Failure, schema_of
from lshdedup.settings import MAIN, REGIONS, Limits, Settings, check_workers
from lshdedup.sketches.batch import NO_REGION, Plan
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.pages import evidence_of_text
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import Input, Inputs
from lshdedup.sources.source import ReadOptions, valid_text

LIMITS, SETTINGS = Limits(), Settings()
ONLY_MAIN = [0 if part == MAIN else NO_REGION for part in range(len(REGIONS))]
NO_FIELDS = (None,) * 4
# Spaces and letters outside ASCII. Other escapes stay, since `%2F` and `/` are not the same. As in elements.js.
ESCAPES = re.compile(r"(?:%20|%[89a-f][0-9a-f])+", re.IGNORECASE)
# Parameters that say how a visitor came. Any other may choose the page.
TRACKING = re.compile(r"(?:utm_\w+|mc_[ce]id|pk_\w+|mtm_\w+|_hs\w+|_ga|_gl|\w*clid|[gw]braid|igshid|srsltid)(?:=.*)?")
INDEX_FILES = ("index.html", "index.htm", "index.php")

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


class QueryInputs(NamedTuple):
    inputs: Input | Iterable[Input]
    fields: Fields = NO_FIELDS
    limits: Limits | None = None
    workers: int | None = None

    def read(self, tables: Tables, failures: list[Failure]) -> Iterator[Query]:
        """Those that cannot be read go to `failures`."""
        limits = self.limits or LIMITS
        plan = Plan(tables.rules, limits=limits, digests=False, evidence=True, text=True)
        pages = Inputs(self.inputs, ReadOptions(*self.fields, limits)).pages()
        for batch in sketch_stream(pages, plan, check_workers(self.workers)):
            signatures = Signatures(shorten(batch.signatures), batch.keys, batch.words)
            rows = zip(batch.records, batch.errors, batch.slots.tolist(), batch.spans, strict=True)
            for record, error, regions, (start, stop) in rows:
                if error is None:
                    evidence = batch.evidence[start:stop] if stop > start else None
                    text = "" if regions[MAIN] == NO_REGION else batch.texts[regions[MAIN]]
                    yield Query(record.id, signatures, regions, evidence, text, (record.source, record.record))
                else:
                    failures.append(Failure(record.id, record.source, record.record, error))

    def single_text(self) -> tuple[str, str] | None:
        """The id and body of one text in which the readers would find nothing to convert or refuse.

        It needs no listing, batches or workers, which would cost several times as much as the search.
        """
        if not isinstance(page := self.inputs, Page) or self.fields != NO_FIELDS:
            return None
        text, plain = page.text, type(page.id) is str and page.id and page.at is None
        if not plain or type(text) is not str or 4 * len(text) > (self.limits or LIMITS).page_bytes:
            return None
        body = read_body(text)
        return None if body.front_matter else (valid_text(page.id), body.text)


def stored_id(store: Store, tables: Tables, typed: str) -> str:
    """The id of the current page that is meant. Only a URL that is no page's id opens the database."""
    typed = valid_text(typed)
    if tables.find_serial(typed) is not None:
        return typed
    from lshdedup.index.store.pages import id_with_url

    forms = spellings(typed.strip())
    found = next((form for form in forms if tables.find_serial(form) is not None), None)
    if found is None and ("/" in typed or "." in typed):
        found = id_with_url(store, forms)
    return found or tables.id_of(serial_of(tables, typed))


def serial_of(tables: Tables, id: str) -> int:
    if (serial := tables.find_serial(valid_text(id))) is None:
        raise UnknownPageError(f"The index has no current page with the id or URL {id[:200]!r}.")
    return serial


def readable(url: str) -> str:
    """The URL with its words decoded, where they are UTF-8."""

    def decoded(found: re.Match[str]) -> str:
        words = unquote(found[0])
        return found[0] if "\ufffd" in words else words

    return ESCAPES.sub(decoded, url)


def spellings(typed: str) -> list[str]:
    """The URLs that someone may mean, the likeliest first."""
    plain = readable(typed)
    escaped = re.sub(r"[^!-~]+", lambda found: quote(found[0]), plain)
    forms = [typed, plain, escaped, ESCAPES.sub(lambda found: found[0].lower(), escaped)]
    forms += [form.partition("#")[0] for form in forms]
    forms += [_untracked(form) for form in forms]
    forms += [other for form in forms for other in _same_folder(form)]
    if "://" not in typed:
        forms += [f"{scheme}://{form}" for scheme in ("https", "http") for form in forms]
    return list(dict.fromkeys(forms))


def _untracked(url: str) -> str:
    path, _, query = url.partition("#")[0].partition("?")
    kept = [parameter for parameter in query.split("&") if parameter and not TRACKING.fullmatch(parameter)]
    return f"{path}?{'&'.join(kept)}" if kept else path


def _same_folder(url: str) -> list[str]:
    """With and without the last slash, and the file that a server shows for a folder."""
    path, mark, query = url.partition("?")
    folder, _, file = path.rpartition("/")
    if file and file not in INDEX_FILES:
        folder = path
    return [f"{folder}{end}{mark}{query}" for end in ("", "/", *(f"/{name}" for name in INDEX_FILES))]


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
