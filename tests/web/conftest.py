import os
import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

from lshdedup import Index, Page
from tests.web.corpus import GUIDE, LONER, MAINS, SELECTORS, page, serving, write_rows

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def config(tmp_path_factory):
    """Selectors, so that these tests do not depend on the model's guesses."""
    path = tmp_path_factory.mktemp("config") / "regions.toml"
    path.write_text(SELECTORS)
    return path


@pytest.fixture(scope="session")
def crawl(tmp_path_factory):
    rows = [{"url": url, "html": page(main)} for url, main in MAINS.items()]
    return write_rows(tmp_path_factory.mktemp("crawl") / "crawl.jsonl", rows)


@pytest.fixture(scope="session")
def index(tmp_path_factory, crawl, config):
    """The crawl without its text, two later versions of one page with theirs, and a cosmetic one of another."""
    folder = tmp_path_factory.mktemp("index")
    index = Index(folder / "index")
    index.add(crawl, config=config, at="2025-01-01", workers=1)
    for month, word in ((2, "before"), (3, "after")):
        visit = write_rows(folder / "visit.jsonl", [{"url": LONER, "html": page(f"{MAINS[LONER]} {word}")}])
        index.add(visit, at=f"2025-0{month}-01", keep_text=True, workers=1)
    index.add(Page(GUIDE, html=f"{page(MAINS[GUIDE])}\n", url=GUIDE), at="2025-04-01", keep_text=True, workers=1)
    return index


@pytest.fixture(scope="session")
def guarded(index):
    """A server whose token is `sésame`."""
    with serving(index.path, "--token", "sésame") as url:
        yield url


@pytest.fixture(scope="session")
def server(index):
    with serving(index.path, "--page-bytes", "1MB", "--page-seconds", "0.5", "--workers", "1") as url:
        yield url


@pytest.fixture(scope="session")
def trap():
    """The URL of a listener of our own, and a function that tells whether anything has connected to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)

        def sprung():
            try:
                listener.accept()[0].close()
            except BlockingIOError:
                return False
            return True

        yield f"http://127.0.0.1:{listener.getsockname()[1]}/trap", sprung


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("The browser tests need `chromium` on PATH; on Debian, `apt-get install chromium`.")
    expect.set_options(timeout=60_000)  # other tests share the cores
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@pytest.fixture
def tab(chromium):
    context = chromium.new_context()
    tab = context.new_page()
    tab.faults, requests = [], []
    tab.on("pageerror", lambda error: tab.faults.append(str(error)))
    tab.on("console", lambda line: line.text.startswith("Failed to load") or tab.faults.append(line.text))
    tab.on("dialog", lambda dialog: (tab.faults.append("a script ran"), dialog.dismiss()))
    context.on("request", lambda request: requests.append(request.url))
    yield tab
    context.close()
    assert tab.faults == []
    assert [url for url in requests if not url.startswith(requests[0])] == []


@pytest.fixture(scope="session")
def report(index, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    index.report(path, workers=1)
    return path.as_uri()


@pytest.fixture(params=["report", "server"])
def either(request, chromium):
    return request.getfixturevalue(request.param)
