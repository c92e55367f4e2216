"""Whom the server refuses, and what a request cannot make it do."""

import asyncio
import sys
from urllib.parse import urlsplit

import httpx
import pytest
from starlette.responses import PlainTextResponse

from lshdedup.web.server.guard import Guard
from tests.web.corpus import MAINS, STORY

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server, timeout=120, trust_env=False) as client:
        yield client


def test_it_listens_on_loopback(server):
    assert urlsplit(server).hostname == "127.0.0.1"


@pytest.mark.parametrize("path", ["/", "/api/overview", "/openapi.json"])
def test_the_host_header_must_name_this_machine(client, path):
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:8000"):
        assert client.get(path, headers={"Host": host}).status_code == 200
    for host in ("evil.example", "127.0.0.1.evil.example", "evil.example@localhost", "localhost/x", "[", ""):
        assert client.get(path, headers={"Host": host}).status_code == 400


def test_other_sites_cannot_call_or_frame_it(client):
    response = client.get("/api/overview", headers={"Sec-Fetch-Site": "cross-site", "Origin": "https://evil.example"})
    assert response.status_code == 403
    assert "access-control-allow-origin" not in response.headers
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_a_token_guards_every_path(guarded):
    with httpx.Client(base_url=guarded, timeout=120, trust_env=False) as client:
        for path in ("/", "/api/changes", "/openapi.json"):
            assert client.get(path).status_code == 401
            for wrong in (b"Bearer", b"Bearer s", b"Basic !", b"Basic QQ", "sésame".encode(), b"Bearer \xff"):
                assert client.get(path, headers={"Authorization": wrong}).status_code == 401
            assert client.get(path, auth=("anyone", "sésame")).status_code == 200
            assert client.get(path, headers={"Authorization": "Bearer sésame".encode()}).status_code == 200


def test_on_another_address_the_token_decides_and_not_the_name():
    guard = Guard(PlainTextResponse("inside"), host="0.0.0.0", token="word", page_bytes=100)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(guard), base_url="http://any.example")  # no socket
    assert asyncio.run(client.get("/")).status_code == 401
    assert asyncio.run(client.get("/", auth=("", "word"))).text == "inside"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1"])
def test_another_address_needs_a_token(cli, tmp_path, monkeypatch, host):
    monkeypatch.delenv("LSHDEDUP_TOKEN", raising=False)
    run = cli("serve", tmp_path / "none", "--host", host)  # with no index, it could not listen even if the check broke
    assert run.status == 2 and "--token" in run.err


@pytest.mark.parametrize("token", ["", " "])
def test_an_empty_token_is_refused(cli, tmp_path, monkeypatch, token):
    runs = [cli("serve", tmp_path / "none", "--token", token)]
    monkeypatch.setenv("LSHDEDUP_TOKEN", token)
    runs.append(cli("serve", tmp_path / "none"))
    assert all(run.status == 2 and "token is empty" in run.err for run in runs)


def test_it_says_why_it_cannot_start(cli, index, server, tmp_path, monkeypatch):
    run = cli("serve", tmp_path / "none")
    assert run.status == 2 and "no index" in run.err
    run = cli("serve", index.path, "--port", urlsplit(server).port)
    assert run.status == 2 and "in use" in run.err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "lshdedup.web.server.routes", raising=False)
    run = cli("serve", index.path)
    assert run.status == 2 and "lshdedup[serve]" in run.err


def test_a_request_past_the_page_limit(client):
    def body(size):
        return b'{"text": "%s"}' % (b"a" * (size - 12))

    assert client.post("/api/similar", content=body(2**20), headers=JSON).status_code == 200
    for content in (body(2**20 + 1), iter([body(2**20 + 1)])):  # the second is chunked
        response = client.post("/api/similar", content=content, headers=JSON)
        assert response.status_code == 413 and "--page-bytes" in response.json()["detail"]


def test_a_page_that_ties_up_the_parser_is_refused(client):
    response = client.post("/api/similar", json={"html": "<div>" * 200_000})
    assert response.status_code == 422 and "--page-seconds" in response.json()["detail"]
    assert client.post("/api/similar", json={"text": MAINS[STORY]}).json()["matches"]


def test_it_reads_no_file_and_fetches_no_url_that_a_request_names(client, trap, tmp_path):
    url, sprung = trap
    file = tmp_path / "private.txt"
    file.write_text(f"{MAINS[STORY]} confidential")
    for name in (str(file), file.as_uri(), url):
        for path, query in (("similar", {"id": name}), ("page", {"id": name}), ("compare", {"a": STORY, "b": name})):
            assert client.get(f"/api/{path}", params=query).status_code == 404
        for query in ({"text": name}, {"html": name}, {"html": f'<iframe src="{name}"></iframe>a', "url": name}):
            assert client.post("/api/similar", json=query).json() == {"matches": []}
            assert "confidential" not in client.post("/api/compare", json={"a": query, "b": {"text": "b"}}).text
        for field in ("url", "path", "source"):
            assert client.post("/api/similar", json={field: name}).status_code == 422
    for path in (str(file), "/docs", "/redoc"):
        assert client.get(path).status_code == 404
    assert not sprung()
