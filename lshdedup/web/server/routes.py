"""The routes: one page for people, and the JSON API behind it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

from lshdedup.errors import LshdedupError, PageError, UnknownPageError
from lshdedup.index.search.rows import Match
from lshdedup.index.store.pages import read_failures, read_names
from lshdedup.sources.source import valid_text
from lshdedup.web.changes import CHANGES_SHOWN, recent_changes
from lshdedup.web.document import render
from lshdedup.web.server import searching
from lshdedup.web.server.answers import LiveIndex
from lshdedup.web.server.guard import Guard
from lshdedup.web.server.refreshing import Edition, Refreshing
from lshdedup.web.server.requests import (
    DEFAULT_TOP,
    AnyThreshold,
    CompareQuery,
    Covered,
    NamesQuery,
    Nearest,
    PassagesQuery,
    Region,
    SearchQuery,
    SimilarQuery,
    Since,
    Threshold,
    Top,
    TwoPages,
)
from lshdedup.web.survey import Order, Survey
from lshdedup.web.unreadable import with_unreadable
from lshdedup.web.views import Changes, Clusters, KeptApart, Name, Overview, PageView, Pair, Shared, Thresholds

Value = TypeVar("Value")
Filter = Annotated[str, Query(max_length=16_000, description="Part of an id, URL or title, in any letter case.")]
Offset = Annotated[int, Query(ge=0, le=2**40)]
Limit = Annotated[int, Query(ge=1, le=10_000)]

SURVEYS_KEPT = 3
SEARCH_THREADS = 4  # searches are short and mostly Python, so more would only take turns
SLOW_THREADS = 32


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
    # Requests that wait for the database or a parser have threads of their own, so that they hold up no search.
    quick, slow = CapacityLimiter(SEARCH_THREADS), CapacityLimiter(SLOW_THREADS)
    surveys = lru_cache(SURVEYS_KEPT)(lambda threshold: Refreshing(partial(live.survey, threshold)))
    curve = Refreshing(live.thresholds)
    failures = Refreshing(partial(read_failures, live.shared))

    async def run(work: Callable[..., Value], *arguments: object, threads: CapacityLimiter = slow) -> Value:
        return await to_thread.run_sync(work, *arguments, limiter=threads)

    async def current(result: Refreshing[Value]) -> tuple[Value, bool]:
        return await result.get(await run(live.edition, threads=quick))

    async def survey(threshold: float | None) -> tuple[Survey, bool]:
        return await current(surveys(threshold or live.clustering.threshold))

    @routes.post("/similar")
    async def similar(query: SimilarQuery) -> Similar:
        """The pages like a text, some HTML or a stored page, which is itself left out."""
        options = query.options(live.clustering.threshold)
        threads = quick if query.html is None and query.file is None else slow
        return Similar(await run(lambda: live.similar(query.page(live.limits), *options), threads=threads))

    @routes.post("/search")
    async def search(query: SearchQuery) -> searching.Found:
        """The pages like the input, then those that hold a part of it. The server decides what the input is."""
        return await run(searching.search, live, query)

    @routes.get("/similar")
    async def similar_by_id(
        id: str,
        threshold: AnyThreshold = None,
        top: Top = DEFAULT_TOP,
        nearest: Nearest = None,
        region: Region = "main",
    ) -> Similar:
        """The pages like a stored page."""
        return await similar(SimilarQuery(id=id, threshold=threshold, top=top, nearest=nearest, region=region))

    @routes.post("/passages")
    async def passages(query: PassagesQuery) -> searching.Containing:
        """The pages that share 20 words in a row with a text, some HTML or a stored page."""
        return await run(lambda: searching.containing(live, query.page(live.limits), query.top, query.min_covered))

    @routes.get("/passages")
    async def passages_by_id(id: str, top: Top = DEFAULT_TOP, min_covered: Covered = 0.0) -> searching.Containing:
        """The same for a stored page, which is itself left out."""
        return await passages(PassagesQuery(id=id, top=top, min_covered=min_covered))

    @routes.post("/shared")
    async def shared(query: TwoPages) -> Shared:
        """The runs of 5 words or more that two pages share, marked in the text of each."""
        return await run(lambda: live.shared_passages(query.a.page(live.limits), query.b.page(live.limits)))

    @routes.post("/compare")
    async def compare(query: CompareQuery) -> Pair:
        """The similarity of each region of two pages, their fingerprints, and a word diff."""
        return await run(lambda: live.compare(query.a.page(live.limits), query.b.page(live.limits), query.region))

    @routes.get("/compare")
    async def compare_by_id(a: str, b: str, region: Region = "main") -> Pair:
        """The same for two stored pages."""
        return await run(live.compare, a, b, region)

    @routes.get("/page")
    async def page(id: str) -> PageView:
        """A stored page: the text of each region, and its history."""
        return await run(live.page, id)

    @routes.post("/names")
    async def names(query: NamesQuery) -> list[Name]:
        """The URL and title of each of these pages that the index has."""
        return [Name(*row) for row in await run(read_names, live.shared, query.ids)]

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
        return replace(await run(made.clusters, order, limit, members, offset, filter, page), stale=stale)

    @routes.get("/apart")
    async def apart(
        threshold: Threshold = None, rule: str | None = None, filter: Filter = "", offset: Offset = 0, limit: Limit = 50
    ) -> KeptApart:
        """The pairs that reach the threshold and that a rule keeps apart, the most alike first."""
        made, stale = await survey(threshold)
        return replace(await run(made.kept_apart, rule, filter, offset, limit), stale=stale)

    @routes.get("/overview")
    async def overview(threshold: Threshold = None) -> Overview:
        """The totals, the duplicates of each site, and the pages that could not be read."""
        made, stale = await survey(threshold)
        errors, old = await failures.get(Edition("", live.store.stamp()))  # a failed visit changes no page
        return replace(await run(with_unreadable, made.overview, errors), stale=stale or old)

    @routes.get("/thresholds")
    async def thresholds() -> Thresholds:
        """How many pages each threshold would drop."""
        made, stale = await current(curve)
        return replace(made, stale=stale)

    @routes.get("/changes")
    async def changes(
        since: Since = None,
        all: Annotated[bool, Query(description="Include cosmetic, template and rebased versions.")] = False,
        limit: Limit = CHANGES_SHOWN,
    ) -> Changes:
        """Recent changes, and a verdict on each site."""
        return await run(recent_changes, live.shared, since, all, limit)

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
