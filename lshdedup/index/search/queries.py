"""Reading the pages that are searched for, by the index's own rules."""

from collections.abc import Iterable, Iterator, Sequence

from lshdedup.index.search.files import Tables
from lshdedup.index.store.rules import stored_rules
from lshdedup.pages import Page
from lshdedup.regions.body import read_body
from lshdedup.settings import Limits, check_workers
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Input, Inputs, ReadOptions
from lshdedup.sources.source import valid_text

LIMITS = Limits()
NO_FIELDS = (None,) * 4

Fields = tuple[str | None, str | Sequence[str] | None, str | None, str | None]  # those of ReadOptions before its limits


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
    main_text: bool = False,
) -> Iterator[Sketches]:
    """The sketches of all regions, or else main with its text."""
    limits = limits or LIMITS
    rules = stored_rules(tables.manifest.meta["rules"])
    plan = Plan(rules, limits=limits, digests=False, all_regions=not main_text, details=not main_text, text=main_text)
    pages = (record for record in Inputs(inputs, ReadOptions(*fields, limits)).records() if record.is_page)
    return sketch_stream(pages, plan, check_workers(workers))
