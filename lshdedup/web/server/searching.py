"""The one search box: what its input is, what it finds, and why if that is nothing."""

import re
from dataclasses import dataclass
from typing import Literal

from lshdedup.errors import LshdedupError, PageError
from lshdedup.index.search.names import stored_id
from lshdedup.index.search.rows import Match, PassageMatch
from lshdedup.pages import Page
from lshdedup.sources.source import valid_text
from lshdedup.web.server.answers import LiveIndex, Query
from lshdedup.web.server.requests import SearchQuery

MARKUP = re.compile(r"[\s\ufeff]*<[!?a-z]", re.IGNORECASE)
NAME = re.compile(r"[!-~]+|\S*/\S*")  # a lone id, URL or path
NEEDS_URL = "This index reads some sites by selectors of their own. If the page is from one, give its URL."
COMMON_SHOWN = 5
QUOTED_CHARACTERS = 200


@dataclass(frozen=True)
class Found:
    """The pages that are like the query as a whole, and in `passages` the others that hold a part of it.

    It has an `id` if it was read as a stored page. `notes` say what may have been missed.
    """

    read_as: Literal["id", "html", "text"]
    id: str | None
    matches: list[Match]
    passages: list[PassageMatch]
    notes: list[str]


@dataclass(frozen=True)
class Containing:
    """The pages that share a passage with the query, most covered first. `notes` say what may have been missed."""

    matches: list[PassageMatch]
    notes: list[str]


def containing(live: LiveIndex, query: Query, top: int, min_covered: float = 0.0) -> Containing:
    found = live.passages(query, top, min_covered)
    if found.failures:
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
    readings = [asked.page(live.limits)] if asked.typed is None else _readings(live, valid_text(asked.typed), asked)
    tried = []
    for query in readings:
        tried.append(found := _found(live, asked, query))
        if found.matches or found.passages:
            return found
    if isinstance(query := readings[0], Page):
        if not live.parse(query).side.words[asked.region]:
            tried[0].notes.append(f"The query has no words in {asked.region}.")
        if query.html is not None and not query.url and live.tables.rules.sites:
            tried[0].notes.append(NEEDS_URL)
    return tried[0]


def _readings(live: LiveIndex, typed: str, asked: SearchQuery) -> list[Query]:
    """What someone may mean, the likeliest first. Markdown may begin with a tag too."""
    name, tables = typed.strip(), live.tables.get()
    if NAME.fullmatch(name) and not MARKUP.match(name):
        return [typed]
    if id := next((id for id in (typed, name) if tables.find_serial(id) is not None), None):
        return [id]
    as_text = Page("query", text=typed)
    return [Page("query", html=typed, url=asked.address()), as_text] if MARKUP.match(typed) else [as_text]


def _found(live: LiveIndex, asked: SearchQuery, query: Query) -> Found:
    if isinstance(query, str):
        query = stored_id(live.shared, live.tables.get(), query)
    matches = live.similar(query, *asked.options(live.clustering.threshold))
    parts, whole = Containing([], []), {match.id for match in matches}
    if asked.region == "main":
        try:
            parts = containing(live, query, asked.top + len(whole))
        except LshdedupError as error:  # the matches stand, and the nearest pages have any short passage too
            parts = Containing([], [] if asked.nearest else [str(error)])
    others = [match for match in parts.matches if match.id not in whole][: asked.top]
    if isinstance(query, str):
        return Found("id", query, matches, others, parts.notes)
    return Found("text" if query.html is None else "html", None, matches, others, parts.notes)
