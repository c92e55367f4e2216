"""Listening for requests, and their routes: one page for people, and the JSON API behind it."""

import socket
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Annotated, Any

import uvicorn
from anyio.to_thread import run_sync
from fastapi import APIRouter, Body, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

from lshdedup.errors import LshdedupError, PageError, UnknownPageError
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import read_failures, read_names
from lshdedup.settings import Clustering, Limits
from lshdedup.sources.source import valid_text
from lshdedup.web import views
from lshdedup.web.changes import CHANGES_SHOWN, recent_changes
from lshdedup.web.document import render
from lshdedup.web.pairs import pair_of, shared_passages
from lshdedup.web.server import requests
from lshdedup.web.server.answers import LiveIndex, Refreshing, one_at_a_time
from lshdedup.web.server.guard import PRIVATE_AND_INERT, Guard, check_access
from lshdedup.web.server.requests import TOP, AnyThreshold, Covered, Nearest, Region, Since, Threshold, Top
from lshdedup.web.survey import Order, Survey, with_unreadable

Filter = Annotated[str, Query(max_length=16_000, description="Part of an id, URL or title, in any letter case.")]
Offset = Annotated[int, Query(ge=0, le=2**40)]
Limit = Annotated[int, Query(ge=1, le=10_000)]

STOP_SECONDS = 2  # for requests in progress
SURVEYS_KEPT = 3
SHORT_CHARACTERS = 20_000  # a search for such a text takes a few milliseconds


def serve_index(
    path: str,
    clustering: Clustering,
    limits: Limits,
    host: str,
    port: int,
    token: str | None,
    ready: Callable[[str], None],
) -> None:
    """`ready` hears the server's address once it accepts requests."""
    check_access(host, token)
    live = LiveIndex(Store(path, workers=clustering.workers, memory=clustering.memory), clustering, limits)
    live.tables.get()  # refuses a folder that is no index
    config = uvicorn.Config(
        make_app(live, host, token),
        headers=PRIVATE_AND_INERT,
        log_level="warning",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = uvicorn.Server(config)
    live.is_stopping = lambda: server.should_exit
    with _listen(host, port) as listener:
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        try:
            server.run([listener])
        finally:
            with one_at_a_time:  # a thread that is still in compiled code when Python ends would abort it
                pass


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise LshdedupError(f"Cannot listen on {host} port {port}: {cause}; give another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # inherited; else each answer waits 40 ms for an ACK
    return listener


def make_app(live: LiveIndex, host: str = "127.0.0.1", token: str | None = None) -> FastAPI:
    """The application, for a server that listens on `host`."""
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="lshdedup", version=version("lshdedup"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, host=host, token=token, page_bytes=live.limits.page_bytes)
    app.add_exception_handler(LshdedupError, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.include_router(_routes(live), prefix="/api", responses={"default": {"model": views.Problem}})
    data = {"live": True, "page_bytes": live.limits.page_bytes, "threshold": live.clustering.threshold}
    document = render("page.html", live=True, data=data, subject=live.store.path.name)
    app.add_api_route("/", lambda: HTMLResponse(document), include_in_schema=False)
    return app


def _routes(live: LiveIndex) -> APIRouter:
    routes = APIRouter(generate_unique_id_function=lambda route: route.name)
    surveys = lru_cache(SURVEYS_KEPT)(lambda threshold: Refreshing(partial(live.survey, threshold)))
    curve = Refreshing(live.thresholds)

    async def surveyed(threshold: float | None, view: Callable[[Survey], Any]) -> Any:
        survey, stale = await surveys(threshold or live.clustering.threshold).get(await run_sync(live.edition))
        return replace(await run_sync(view, survey), stale=stale)

    @routes.post("/similar")
    async def similar(query: requests.SimilarQuery) -> views.Similar:
        """The pages like a text, some HTML or a stored page, which is itself left out."""
        tables = live.tables.at_hand()
        is_short = query.text is not None and len(query.text) <= SHORT_CHARACTERS
        is_stored = tables and query.id is not None and tables.find_serial(valid_text(query.id)) is not None
        # Waking a thread costs more than a short search, and far more while a writer keeps the cores busy.
        if tables and (is_short or is_stored) and (query.nearest or query.top) <= TOP:
            return views.Similar(live.similar(query.page(live.limits), query, tables))
        return views.Similar(await run_sync(lambda: live.similar(query.page(live.limits), query)))

    @routes.get("/similar")
    async def similar_by_id(
        id: str, threshold: AnyThreshold = None, top: Top = TOP, nearest: Nearest = None, region: Region = "main"
    ) -> views.Similar:
        """The pages like a stored page."""
        return await similar(requests.SimilarQuery(id=id, threshold=threshold, top=top, nearest=nearest, region=region))

    @routes.post("/search")
    def search(query: requests.SearchQuery) -> views.Found:
        """The pages like the input, then those that hold a part of it. The server decides what the input is."""
        return live.search(query)

    @routes.post("/passages")
    def passages(query: requests.PassagesQuery) -> views.Containing:
        """The pages that share 20 words in a row with a text, some HTML or a stored page."""
        return live.containing(query.page(live.limits), query.top, query.min_covered)

    @routes.get("/passages")
    def passages_by_id(id: str, top: Top = TOP, min_covered: Covered = 0.0) -> views.Containing:
        """The same for a stored page, which is itself left out."""
        return live.containing(id, top, min_covered)

    @routes.post("/shared")
    def shared(query: requests.TwoPages) -> views.Shared:
        """The runs of 5 words or more that a region of two pages shares, marked in the text of each."""
        return shared_passages(*live.read(query.a.page(live.limits), query.b.page(live.limits)), query.region)

    @routes.post("/compare")
    def compare(query: requests.TwoPages) -> views.Pair:
        """The similarity of each region of two pages, their fingerprints, and a word diff of one region."""
        return pair_of(*live.read(query.a.page(live.limits), query.b.page(live.limits)), query.region)

    @routes.get("/compare")
    def compare_by_id(a: str, b: str, region: Region = "main") -> views.Pair:
        """The same for two stored pages."""
        return pair_of(*live.read(a, b), region)

    routes.add_api_route("/page", live.page)

    @routes.post("/names")
    def names(ids: Annotated[list[str], Body(embed=True, max_length=1000)]) -> list[views.Name]:
        """The URL and title of each of these pages that the index has."""
        return [views.Name(*row) for row in read_names(live.shared, ids)]

    @routes.get("/clusters", response_model=views.Clusters)
    async def clusters(
        threshold: Threshold = None,
        order: Order = "largest",
        filter: Filter = "",
        page: Annotated[str | None, Query(description="Only the cluster of the page with this very id.")] = None,
        offset: Offset = 0,
        limit: Limit = 50,
        members: Annotated[int, Query(ge=0, le=1000, description="The most duplicates to list of each.")] = 100,
    ) -> Any:
        """Canonicals with their duplicates."""
        return await surveyed(threshold, lambda survey: survey.clusters(order, limit, members, offset, filter, page))

    @routes.get("/apart", response_model=views.KeptApart)
    async def apart(
        threshold: Threshold = None, rule: str | None = None, filter: Filter = "", offset: Offset = 0, limit: Limit = 50
    ) -> Any:
        """The pairs that reach the threshold and that a rule keeps apart, the most alike first."""
        return await surveyed(threshold, lambda survey: survey.kept_apart(rule, filter, offset, limit))

    @routes.get("/overview", response_model=views.Overview)
    async def overview(threshold: Threshold = None) -> Any:
        """The totals, the duplicates of each site, and the pages that could not be read."""
        # Failures are read anew, since a failed visit changes no page.
        return await surveyed(threshold, lambda survey: with_unreadable(survey.overview, read_failures(live.shared)))

    @routes.get("/thresholds")
    async def thresholds() -> views.Thresholds:
        """How many pages each threshold would drop."""
        made, stale = await curve.get(await run_sync(live.edition))
        return replace(made, stale=stale)

    @routes.get("/changes")
    def changes(since: Since = None, all: bool = False, limit: Limit = CHANGES_SHOWN) -> views.Changes:
        """Recent changes, with `all` the cosmetic, template and rebased ones too, and a verdict on each site."""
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
    if isinstance(error.body, bytes):
        detail = "Send the request as JSON, with the header `Content-Type: application/json`."
    return await _refused(request, PageError(detail))
