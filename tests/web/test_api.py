"""The JSON API's answers, at rest and while the index is written to."""

import asyncio
import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import httpx
import pytest

from lshdedup import Index, Page
from lshdedup.index.store import database
from lshdedup.settings import Clustering, Limits
from lshdedup.web.server.answers import LiveIndex, Refreshing
from lshdedup.web.server.routes import make_app
from tests.texts import W, jaccard
from tests.web.corpus import ABRIDGED, COPY, GUIDE, LONER, MAINS, POST, PRINT, STORY, marked, page, serving


@pytest.fixture(scope="module")
def api(server):
    with httpx.Client(base_url=f"{server}api/", timeout=120, trust_env=False) as client:
        yield client


def ids(response):
    return {match["id"] for match in response.raise_for_status().json()["matches"]}


def test_similar(api):
    utf16 = base64.b64encode(page(MAINS[STORY]).encode("utf-16")).decode()
    for query in ({"text": MAINS[STORY]}, {"html": page(MAINS[STORY])}, {"html": utf16, "base64": True}):
        assert ids(api.post("similar", json=query)) == {STORY, PRINT, COPY}
    assert ids(api.get("similar", params={"id": STORY})) == {PRINT, COPY}
    assert ids(api.get("similar", params={"id": STORY, "top": 1})) == {PRINT}
    assert ids(api.get("similar", params={"id": GUIDE})) == set()
    assert ids(api.get("similar", params={"id": GUIDE, "threshold": 0.5})) == {ABRIDGED}
    assert ids(api.post("similar", json={"id": GUIDE, "region": "footer"})) == MAINS.keys() - {GUIDE}
    assert ids(api.post("similar", json={"text": ""})) == set()


def test_nearest(api):
    query = W("g", 120, 150)
    for path in ("similar", "search"):
        found = api.post(path, json={"text": query, "nearest": 5}).json()["matches"]
        assert [(match["id"], match["verified"]) for match in found] == [(GUIDE, "exact"), (ABRIDGED, "exact")]
        assert [match["similarity"] for match in found] == pytest.approx(
            [jaccard(query, MAINS[m["id"]]) for m in found]
        )
        assert [match["query_in_page"] for match in found] == pytest.approx([1, 10 / 26])
    assert ids(api.get("similar", params={"id": GUIDE, "threshold": 0})) == {ABRIDGED}
    assert ids(api.get("similar", params={"id": STORY, "nearest": 1})) == {PRINT}
    assert ids(api.get("similar", params={"id": f"{GUIDE}?utm_source=mail", "nearest": 1})) == {ABRIDGED}
    assert api.post("search", json={"typed": f"{GUIDE}/index.html?utm_source=mail"}).json()["id"] == GUIDE
    for unknown in ("doc-17", f"{GUIDE}?page=2"):
        assert "with the id or URL" in api.post("search", json={"typed": unknown, "nearest": 5}).json()["detail"]


def test_passages(api):
    part = f"“{W('b', 170, 200).upper()}!”"
    found = api.post("passages", json={"text": part}).json()["matches"]
    assert [(match["id"], match["covered"], match["passages"]) for match in found] == [
        (POST, 1, [{"text": W("b", 170, 200).upper(), "words": 30}])
    ]
    assert ids(api.get("passages", params={"id": GUIDE})) == {ABRIDGED}
    assert ids(api.get("passages", params={"id": GUIDE, "min_covered": 0.9})) == set()

    both = api.post("search", json={"typed": W("g", 0, 150)}).json()
    assert [[match["id"] for match in both[kind]] for kind in ("matches", "passages")] == [[ABRIDGED], [GUIDE]]

    parts = [W("a", 3, 23), W("a", 90, 94), W("a", 150, 155)]  # the second is a word too short
    shared = api.post("shared", json={"a": {"text": " and ".join(parts)}, "b": {"id": STORY}}).json()
    for side in ("in_a", "in_b"):
        assert [stretch["text"] for stretch in shared[side] if stretch["kind"] == "shared"] == parts[::2]


def test_compare(api):
    pair = api.get("compare", params={"a": STORY, "b": COPY}).json()
    assert pair["similarity"] == pytest.approx(jaccard(MAINS[STORY], MAINS[COPY]))
    assert (marked(pair, "removed"), marked(pair, "added")) == (["a100"], ["edited"])
    pair = api.get("compare", params={"a": GUIDE, "b": ABRIDGED}).json()
    assert (pair["a_in_b"], pair["b_in_a"]) == (130 / 200, 1)
    query = {"a": {"id": STORY}, "b": {"html": page(MAINS[STORY], footer="Printed in 2026")}, "region": "footer"}
    pair = api.post("compare", json=query).json()
    assert (pair["regions"]["main"], pair["regions"]["footer"], marked(pair, "added")) == (1, 0, ["2026"])
    assert pair["a"]["fingerprint"][:35] == pair["b"]["fingerprint"][:35]


def test_page(api):
    view = api.get("page", params={"id": LONER}).json()
    assert view["texts"]["main"].split() == [*MAINS[LONER].split(), "after"]
    assert view["texts"]["footer"].strip() == "Printed in 2025"
    assert [version["change"] for version in view["history"]] == ["content", "content", "new"]
    assert marked({"diff": view["history"][0]["diffs"][0]["pieces"]}, "removed") == ["before"]


def test_clusters(api):
    def canonicals(**parameters):
        return [each["canonical"]["id"] for each in api.get("clusters", params=parameters).json()["clusters"]]

    assert canonicals() == [STORY, POST]
    assert canonicals(order="weakest", threshold=0.5, limit=1) == [GUIDE]
    assert canonicals(offset=1) == [POST]
    assert canonicals(filter="MIRROR.") == [STORY]
    assert canonicals(filter=".*") == canonicals(threshold=1, filter="blog") == []
    assert (canonicals(page=COPY), canonicals(page=POST), canonicals(page=STORY[:-1])) == ([STORY], [POST], [])
    [cluster] = api.get("clusters", params={"page": PRINT, "members": 1}).json()["clusters"]
    assert [member["id"] for member in cluster["members"]] == [PRINT]
    [cluster] = api.get("clusters", params={"filter": "?print", "members": 1}).json()["clusters"]
    assert (cluster["duplicates"], [member["id"] for member in cluster["members"]]) == (2, [PRINT])


def test_changes(api):
    recent = api.get("changes", params={"since": "2025-02-15"}).json()
    assert [(change["id"], change["change"]) for change in recent["changes"]] == [(LONER, "content")]
    assert api.get("changes", params={"since": "24h"}).json()["changes"] == []
    assert api.get("changes", params={"limit": 2}).json()["more"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("page?id=nowhere", None, 404, "nowhere"),
        ("similar", rb'{"id": "\ud800"}', 404, "no current page"),
        ("similar?id=a&threshold=-1", None, 422, "threshold"),
        ("changes?since=0001-01-01T00:00:00%2B05:00", None, 422, "since"),
        ("similar", b'{"text": "a", "html": "a"}', 422, "exactly one"),
        ("similar", b'{"text": "!", "base64": true}', 422, "base64"),
        ("similar", b"{", 422, "JSON"),
        ("passages", b'{"text": "a few words"}', 422, "Too short"),
        ("compare", b'{"a": {"text": "a"}}', 422, "In b"),
    ],
)
def test_a_bad_request_is_told_its_cause(api, path, body, status, cause):
    response = api.request("POST" if body else "GET", path, content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_form_is_told_to_be_json(api):
    assert "Content-Type" in api.post("similar", data={"text": "a"}).json()["detail"]


def test_openapi_describes_every_answer(api, server):
    described = api.get(f"{server}openapi.json").json()
    required = {name: {"id": STORY} for name in ("similar", "passages", "page")} | {"compare": {"a": STORY, "b": COPY}}
    for name in ("similar", "passages", "compare", "page", "clusters", "apart", "changes", "overview", "thresholds"):
        reference = described["paths"][f"/api/{name}"]["get"]["responses"]["200"]["content"]["application/json"]
        schema = described["components"]["schemas"][reference["schema"]["$ref"].rpartition("/")[2]]
        assert api.get(name, params=required.get(name)).json().keys() == schema["properties"].keys()


def test_it_answers_during_add_and_sees_the_new_pages(tmp_path):
    index = Index(tmp_path / "index")
    index.add(Page("old", text=W("old", 0, 50)), keep_text=True)
    done = threading.Event()

    def ask(path, **query):
        statuses = []
        while not (statuses and done.is_set()):
            statuses.append(api.get(path, params=query).status_code)
            done.wait(0.02)
        return set(statuses)

    with (
        serving(index.path) as url,
        httpx.Client(base_url=f"{url}api/", timeout=120, trust_env=False) as api,
        ThreadPoolExecutor(4) as threads,
    ):
        with index._store.write():  # a search does not even wait for a transaction
            assert ids(api.post("similar", json={"text": W("old", 0, 50)})) == {"old"}
        askers = [threads.submit(ask, path, id="old") for path in ("similar", "page", "clusters", "changes")]
        try:
            for turn in range(4):
                text = W(f"new{turn}x", 0, 50)
                index.add([Page(f"{turn}a", text=text), Page(f"{turn}b", text=text)])
                assert ids(api.post("similar", json={"text": text})) == {f"{turn}a", f"{turn}b"}
        finally:
            done.set()
        assert [asker.result() for asker in askers] == [{200}] * 4
        clusters = api.get("clusters").json()
        assert clusters["total"] == 4 or clusters["stale"]
        index.remove(["old", *(f"{turn}{copy}" for turn in range(4) for copy in "ab")])
        assert ids(api.post("similar", json={"text": text})) == set()
        assert api.get("thresholds").json()["pages"] == 0
        assert api.get("clusters", params={"filter": "a", "threshold": 0.9}).json()["total"] == 0


def test_sql_gets_in_between_requests_and_is_named_in_a_503(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.2)
    Index(tmp_path / "index").add(Page("a", text=W("a", 0, 50)), keep_text=True)
    store = database.Store(tmp_path / "index")
    app = make_app(LiveIndex(store, Clustering.checked(0.8, "best", (), 1, None), Limits()))

    async def answers(*paths):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost/api/") as api:
            return await asyncio.gather(*map(api.get, paths))

    assert asyncio.run(answers("page?id=a"))[0].status_code == 200
    with store.locked():  # which the server gives up at once
        session = duckdb.connect(store.file)
    with session:
        found, *refused = asyncio.run(answers("similar?id=a", "page?id=a", "compare?a=a&b=a", "changes", "overview"))
    assert found.status_code == 200
    assert all(answer.status_code == 503 and "is held by" in answer.json()["detail"] for answer in refused)
    assert {answer.status_code for answer in asyncio.run(answers("page?id=a", "overview"))} == {200}


def test_a_slow_result_is_served_stale_while_it_is_renewed(monkeypatch):
    monkeypatch.setattr("lshdedup.web.server.answers.PATIENCE_SECONDS", -1)
    monkeypatch.setattr("lshdedup.web.server.answers.REST", -1)
    result = Refreshing(iter(["first", "second", "rebuilt"]).__next__)
    old, new, other = map(tuple, ("a1", "a2", "b1"))

    async def answers():
        seen = [await result.get(old), await result.get(old), await result.get(new)]
        while (last := await result.get(new))[1]:
            await asyncio.sleep(0.001)
        return [*seen, last, await result.get(other)]

    fresh = [("second", False), ("rebuilt", False)]
    assert asyncio.run(answers()) == [("first", False), ("first", False), ("first", True), *fresh]
