"""The routes: one page for people, and the JSON API behind it."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

from lshdedup.errors import LshdedupError, PageError, UnknownPageError
from lshdedup.index.search.rows import Match
from lshdedup.index.store.pages import read_failures, read_names
from lshdedup.sources.source import valid_text
from lshdedup.web.changes import CHANGES_SHOWN, recent_changes
from lshdedup.web.document import render
from lshdedup.web.pairs import pair_of, shared_passages
from lshdedup.web.server import requests, searching
from lshdedup.web.server.answers import LiveIndex
from lshdedup.web.server.guard import Guard
from lshdedup.web.server.refreshing import Refreshing
from lshdedup.web.server.requests import DEFAULT_TOP, AnyThreshold, Covered, Nearest, Region, Since, Threshold, Top
from lshdedup.web.survey import Order, Survey
from lshdedup.web.unreadable import with_unreadable
from lshdedup.web.views import Changes, Clusters, KeptApart, Name, Overview, PageView, Pair, Shared, Thresholds

Value = TypeVar("Value")
Filter = Annotated[str, Query(max_length=16_000, description="Part of an id, URL or title, in any letter case.")]
Offset = Annotated[int, Query(ge=0, le=2**40)]
Limit = Annotated[int, Query(ge=1, le=10_000)]

SURVEYS_KEPT = 3
SEARCH_THREADS = 4  # searches are short and mostly Python, so more would only take turns
SHORT_CHARACTERS = 20_000  # a search for such a text takes a few milliseconds


@dataclass(frozen=True)
class Similar:
    """The best matches, best first."""

    matches: list[Match]


@dataclass(frozen=True)
class Problem:
    detail: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        401: "The server has a token, and the request does not.",
        404: "The index has no such page.",
        413: "The request is larger than the page limit.",
        422: "A parameter is wrong, or the page cannot be read.",
        503: "The index cannot be used now.",
    }.items()
}


def make_app(live: LiveIndex, host: str = "127.0.0.1", token: str | None = None) -> FastAPI:
    """The application, for a server that listens on `host`."""
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="lshdedup", version=version("lshdedup"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, host=host, token=token, page_bytes=live.limits.page_bytes)
    app.add_exception_handler(LshdedupError, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.include_router(_routes(live), prefix="/api", responses=PROBLEMS)
    data = {"live": True, "page_bytes": live.limits.page_bytes, "threshold": live.clustering.threshold}
    document = render(live.store.path.name, data, live=True)

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(document)

    return app


def _routes(live: LiveIndex) -> APIRouter:
    routes = APIRouter(generate_unique_id_function=lambda route: route.name)
    quick = CapacityLimiter(
        SEARCH_THREADS
    )  # so that requests which wait for the database or a parser hold up no search
    surveys = lru_cache(SURVEYS_KEPT)(lambda threshold: Refreshing(partial(live.survey, threshold)))
    curve = Refreshing(live.thresholds)

    async def current(result: Refreshing[Value]) -> tuple[Value, bool]:
        return await result.get(await run_sync(live.edition, limiter=quick))

    async def survey(threshold: float | None) -> tuple[Survey, bool]:
        return await current(surveys(threshold or live.clustering.threshold))

    @routes.post("/similar")
    async def similar(query: requests.SimilarQuery) -> Similar:
        """The pages like a text, some HTML or a stored page, which is itself left out."""
        options, tables = query.options(live.clustering.threshold), live.tables.at_hand()
        is_short = query.text is not None and len(query.text) <= SHORT_CHARACTERS
        is_stored = tables and query.id is not None and tables.find_serial(valid_text(query.id)) is not None

        def answer() -> Similar:
            return Similar(live.similar(query.page(live.limits), *options, tables))

        # Waking a thread costs more than a short search, and far more while a writer keeps the cores busy.
        if tables and (is_short or is_stored) and options[1] <= DEFAULT_TOP:
            return answer()
        return await run_sync(answer, limiter=quick if query.html is None and query.file is None else None)

    @routes.post("/search")
    def search(query: requests.SearchQuery) -> searching.Found:
        """The pages like the input, then those that hold a part of it. The server decides what the input is."""
        return searching.search(live, query)

    @routes.get("/similar")
    async def similar_by_id(
        id: str,
        threshold: AnyThreshold = None,
        top: Top = DEFAULT_TOP,
        nearest: Nearest = None,
        region: Region = "main",
    ) -> Similar:
        """The pages like a stored page."""
        return await similar(requests.SimilarQuery(id=id, threshold=threshold, top=top, nearest=nearest, region=region))

    @routes.post("/passages")
    def passages(query: requests.PassagesQuery) -> searching.Containing:
        """The pages that share 20 words in a row with a text, some HTML or a stored page."""
        return searching.containing(live, query.page(live.limits), query.top, query.min_covered)

    @routes.get("/passages")
    def passages_by_id(id: str, top: Top = DEFAULT_TOP, min_covered: Covered = 0.0) -> searching.Containing:
        """The same for a stored page, which is itself left out."""
        return passages(requests.PassagesQuery(id=id, top=top, min_covered=min_covered))

    @routes.post("/shared")
    def shared(query: requests.TwoPages) -> Shared:
        """The runs of 5 words or more that two pages share, marked in the text of each."""
        return shared_passages(*live.read(query.a, query.b))

    @routes.post("/compare")
    def compare(query: requests.CompareQuery) -> Pair:
        """The similarity of each region of two pages, their fingerprints, and a word diff."""
        a, b = live.read(query.a, query.b)
        return pair_of(a, b, query.region)

    @routes.get("/compare")
    def compare_by_id(a: str, b: str, region: Region = "main") -> Pair:
        """The same for two stored pages."""
        return compare(requests.CompareQuery(a=requests.PageQuery(id=a), b=requests.PageQuery(id=b), region=region))

    @routes.get("/page")
    def page(id: str) -> PageView:
        """A stored page: the text of each region, and its history."""
        return live.page(id)

    @routes.post("/names")
    def names(query: requests.NamesQuery) -> list[Name]:
        """The URL and title of each of these pages that the index has."""
        return [Name(*row) for row in read_names(live.shared, query.ids)]

    @routes.get("/clusters")
    async def clusters(
        threshold: Threshold = None,
        order: Order = "largest",
        filter: Filter = "",
        page: Annotated[str | None, Query(description="Only the cluster of the page with this very id.")] = None,
        offset: Offset = 0,
        limit: Limit = 50,
        members: Annotated[int, Query(ge=0, le=1000, description="The most duplicates to list of each.")] = 100,
    ) -> Clusters:
        """Canonicals with their duplicates."""
        made, stale = await survey(threshold)
        return replace(await run_sync(made.clusters, order, limit, members, offset, filter, page), stale=stale)

    @routes.get("/apart")
    async def apart(
        threshold: Threshold = None, rule: str | None = None, filter: Filter = "", offset: Offset = 0, limit: Limit = 50
    ) -> KeptApart:
        """The pairs that reach the threshold and that a rule keeps apart, the most alike first."""
        made, stale = await survey(threshold)
        return replace(await run_sync(made.kept_apart, rule, filter, offset, limit), stale=stale)

    @routes.get("/overview")
    async def overview(threshold: Threshold = None) -> Overview:
        """The totals, the duplicates of each site, and the pages that could not be read."""
        made, stale = await survey(threshold)
        errors = await run_sync(read_failures, live.shared)  # anew, since a failed visit changes no page
        return replace(await run_sync(with_unreadable, made.overview, errors), stale=stale)

    @routes.get("/thresholds")
    async def thresholds() -> Thresholds:
        """How many pages each threshold would drop."""
        made, stale = await current(curve)
        return replace(made, stale=stale)

    @routes.get("/changes")
    def changes(
        since: Since = None,
        all: Annotated[bool, Query(description="Include cosmetic, template and rebased versions.")] = False,
        limit: Limit = CHANGES_SHOWN,
    ) -> Changes:
        """Recent changes, and a verdict on each site."""
        return recent_changes(live.shared, since, all, limit)

    return routes


async def _refused(request: Request, error: Exception) -> JSONResponse:
    status = 404 if isinstance(error, UnknownPageError) else 422 if isinstance(error, PageError) else 503
    return JSONResponse({"detail": valid_text(str(error))}, status)


async def _invalid(request: Request, error: Any) -> JSONResponse:
    """One sentence, where FastAPI's own answer would send the whole page back."""
    first = error.errors()[0]
    field = ".".join(part for part in first["loc"][1:] if isinstance(part, str)) or "the request"
    detail = f"In {field[:100]}: {first['msg'].removeprefix('Value error, ')}."
    if isinstance(first.get("input"), bytes):
        detail = "Send the request as JSON, with the header `Content-Type: application/json`."
    return JSONResponse({"detail": valid_text(detail)}, 422)
