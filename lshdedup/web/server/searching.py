"""Searches, and the one search box: what its input is, what it finds, and why if that is nothing."""

import re

from lshdedup.errors import LshdedupError, PageError
from lshdedup.index.ingest.rereading import search_stored
from lshdedup.index.search.files import Tables
from lshdedup.index.search.names import stored_id
from lshdedup.index.search.passages import PassageSearch
from lshdedup.index.search.queries import NO_FIELDS, Match
from lshdedup.index.search.similar import Search
from lshdedup.pages import Page
from lshdedup.settings import REGIONS
from lshdedup.sources.source import valid_text
from lshdedup.web.server.answers import LiveIndex, Query
from lshdedup.web.server.requests import SearchQuery, SimilarQuery
from lshdedup.web.views import Containing, Found

MARKUP = re.compile(r"[\s\ufeff]*<[!?a-z]", re.IGNORECASE)
NAME = re.compile(r"[!-~]+|\S*/\S*")  # a lone id, URL or path
NEEDS_URL = "This index reads some sites by selectors of their own. If the page is from one, give its URL."
COMMON_SHOWN = 5
QUOTED_CHARACTERS = 200


def similar(live: LiveIndex, query: Query, asked: SimilarQuery, tables: Tables | None = None) -> list[Match]:
    tables, usual = tables or live.tables.get(), 0 if asked.nearest else live.clustering.threshold
    threshold = usual if asked.threshold is None else asked.threshold
    search = Search(tables, threshold, asked.nearest or asked.top, REGIONS.index(asked.region))
    if isinstance(query, str):
        return list(search.by_id(stored_id(live.shared, tables, query)))
    with live.turn(query):
        found = search.by_inputs(query, NO_FIELDS, live.limits, workers=1)
    if found.failures:
        raise PageError(f"The query cannot be read: {found.failures[0].reason}.")
    return list(found)


def containing(live: LiveIndex, query: Query, top: int, min_covered: float = 0.0) -> Containing:
    search = PassageSearch(tables := live.tables.get(), live.store.name, top, min_covered)
    with live.turn(query):
        if isinstance(query, str):
            search_stored(search, live.shared, tables, query, live.limits)
        else:
            search.by_inputs(query, NO_FIELDS, live.limits, workers=1)
    if (found := search.result).failures:
        reason = found.failures[0].reason
        raise PageError(f"{reason[:1].upper()}{reason[1:]}.")
    notes = [
        f"A passage stands on about {common.pages:,} pages, and some that share only such common text were left out"
        + (f": “{common.text[:QUOTED_CHARACTERS]}”" if common.text else ".")
        for common in found.common[:COMMON_SHOWN]
    ]
    if found.uncovered:
        notes.append(
            f"Pages from an earlier version of lshdedup could not be searched for passages: {found.uncovered:,}. "
            "`lshdedup migrate`, or their next visit, adds them."
        )
    return Containing(list(found), notes)


def search(live: LiveIndex, asked: SearchQuery) -> Found:
    query = asked.page(live.limits) if asked.typed is None else _meant(live, valid_text(asked.typed), asked)
    found = _found(live, query, asked)
    if found.matches or found.passages or isinstance(query, str):
        return found
    if asked.typed and query.html:  # Markdown may begin with a tag too
        as_text = _found(live, Page("query", text=query.html), asked)
        if as_text.matches or as_text.passages:
            return as_text
    if not live.parse(query).side.words[asked.region]:
        found.notes.append(f"The query has no words in {asked.region}.")
    if query.html is not None and not query.url and live.tables.rules.sites:
        found.notes.append(NEEDS_URL)
    return found


def _meant(live: LiveIndex, typed: str, asked: SearchQuery) -> Query:
    tables, is_markup = live.tables.get(), MARKUP.match(typed)
    is_stored = any(tables.find_serial(id) is not None for id in (typed, typed.strip()))
    if is_stored or (NAME.fullmatch(typed.strip()) and not is_markup):
        return typed
    return Page("query", html=typed, url=asked.address()) if is_markup else Page("query", text=typed)


def _found(live: LiveIndex, query: Query, asked: SearchQuery) -> Found:
    matches, parts = similar(live, query, asked), Containing([], [])
    whole = {match.id for match in matches}
    if asked.region == "main":
        try:
            parts = containing(live, query, asked.top + len(whole))
        except LshdedupError as error:  # the matches stand, and the nearest pages have any short passage too
            parts = Containing([], [] if asked.nearest else [str(error)])
    others = [match for match in parts.matches if match.id not in whole][: asked.top]
    if isinstance(query, str):
        return Found("id", stored_id(live.shared, live.tables.get(), query), matches, others, parts.notes)
    return Found("text" if query.html is None else "html", None, matches, others, parts.notes)
