"""The guide's script, with the real wget, against a site on this machine."""

import os
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

from tests.serving import serving

GUIDE = (Path(__file__).parents[2] / "docs" / "watching.md").read_text("utf-8")
SCRIPT, SHOWN = (re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1] for language in ("sh", "text"))
FARES = "A day ticket for all the trams and buses in town costs {} euros, and children ride free."


def page(title, text):
    return f"<title>{title}</title><main><p>{text}</p></main><footer>Copyright Town Transit</footer>"


def words(mail):
    return re.sub(r"\d+-\d+-\d+ [\d:]+", "", mail).split()


pytestmark = pytest.mark.skipif(not shutil.which("wget") and os.environ.get("CI") != "true", reason="it needs wget")


@pytest.fixture
def site():
    return {}


@pytest.fixture
def day(tmp_path, site):
    """Runs the script over the site's paths and any other URLs, and returns what was mailed."""

    def command(name, line):
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)

    def day(*others, mail="cat"):
        command("mail", mail)
        urls = [*(address + path for path in site), "", "# a note", *others]
        (tmp_path / "urls.txt").write_bytes("\r\n".join(urls).encode("utf-8-sig"))  # as Notepad saves it
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
        run = subprocess.run(["sh", tmp_path / "watch.sh"], env=environment, capture_output=True, text=True)
        assert run.stderr == ""
        return run.stdout.replace(address, "https://transit.example")

    (tmp_path / "watch.sh").write_text(SCRIPT)
    command("lshdedup", f'exec "{sys.executable}" -m lshdedup "$@"')
    with serving(site) as address:
        yield day


def listed(mail):
    """Each change in a mail, without its time and host."""
    lines = re.findall(r"^\d+-\d+-\d+ [\d:]+ +(.*)", mail.replace("https://transit.example", ""), re.MULTILINE)
    return sorted(" ".join(line.split()) for line in lines)


def test_the_mail_that_the_guide_shows(site, day):
    first = {
        "/fares.html": page("Fares", FARES.format(7)),
        "/lines.html": page("Lines", "Line one runs from the harbour to the university every ten minutes."),
        "/map.html": page("Map", "The map of the network can be had at every ticket office in town."),
        "/delays.html": page("Delays", "All trams run on time today, and no works are planned for this week."),
    }
    site |= first
    assert day(mail="exit 1") == ""

    site["/fares.html"] = page("Fares", FARES.format(8))
    site["/lines.html"] = first["/lines.html"].replace("Lines", "Lines and stops")
    site["/delays.html"], site["/map.html"] = (503, {}), (301, {"Location": "/lines.html"})
    mailed = day().splitlines()
    assert [line.split()[2] for line in mailed[:8:2]] == ["new"] * 4  # which the failed mail had held
    assert words("\n".join(mailed[8:])) == words(SHOWN)

    site["/delays.html"] = first["/delays.html"]
    assert day(mail="echo sent") == ""


def test_urls_that_never_were_pages(site, day):
    files = {"/a.pdf": "application/pdf", "/a.json": "application/json", "/feed": "application/rss+xml"}
    site |= {path: (200, {"Content-Type": kind}, b"first") for path, kind in files.items()}
    site |= {f"/{status}": (status, {}) for status in (401, 403, 404, 503)}
    site |= {f"/{status}": (status, {"Location": "/a.pdf"}) for status in (301, 302)}
    assert listed(day()) == [
        "gone /404",
        "moved /301 -> /a.pdf",
        *(f"new {path}" for path in sorted(files)),
        "unreachable /302 -> /a.pdf (answers 302)",
        *(f"unreachable /{status} (answers {status})" for status in (401, 403, 503)),
    ]
    assert day(mail="echo sent") == ""

    site |= {path: (200, {"Content-Type": kind}, b"later") for path, kind in files.items()}
    site |= {f"/{status}": (status, {"Location": "/feed"}) for status in (301, 302)}
    site["/503"] = page("Fares", FARES)
    site["/feed"] = (200, {"Content-Type": files["/feed"], "X-Robots-Tag": "noindex"}, b"first")
    assert listed(day()) == [
        "content /a.json",
        "content /a.pdf",
        "metadata /feed",
        "moved /301 -> /feed",
        "new /503",
        "unreachable /302 -> /feed (answers 302)",
    ]


def test_known_pages_that_answer_otherwise(site, day):
    whole = page("Fares", FARES)
    failing = {f"/{status}": (status, {}) for status in (400, 408, 451)}
    failing |= {f"/{status}": (status, {"Location": "/login"}) for status in (302, 307)}
    failing["/empty"] = (200, {}, b"")
    headers = {"/link": {"Link": '</fares>; rel="canonical"'}, "/robots": {"X-Robots-Tag": "noindex"}}
    prices = {
        "/least": '<script type="application/ld+json; charset=utf-8">{"minPrice": PRICE}</script>',
        "/sale": '<meta property="product:sale_price:amount" content="PRICE">',
    }
    site |= dict.fromkeys([*failing, *headers, "/login"], whole)
    site |= {path: markup.replace("PRICE", "5") + whole for path, markup in prices.items()}
    day()

    site |= {path: markup.replace("PRICE", "6") + whole for path, markup in prices.items()}
    site |= failing | {path: (200, sent, whole.encode()) for path, sent in headers.items()}
    assert listed(mail := day()) == [
        *(f"content {path}" for path in prices),
        "metadata /link",
        "metadata /robots",
        *(f"unreachable /{status} -> /login (answers {status})" for status in (302, 307)),
        *(f"unreachable /{status} (answers {status})" for status in (400, 408, 451)),
        "unreachable /empty (answers 200, but with no whole page)",
    ]
    assert "robots: {+noindex+}" in mail and "canonical_url: {+https://transit.example/fares+}" in mail
    assert day(mail="echo sent") == ""

    site |= dict.fromkeys([*failing, *headers], whole)
    assert listed(day()) == ["metadata /link", "metadata /robots"]


def test_a_dropped_connection_is_no_edit(site, day):
    whole = page("Fares", FARES).encode()
    size, half = len(whole), len(whole) // 2
    cut = (200, {"Content-Length": size}, whole[:half])
    chunk = (200, {"Content-Length": None, "Transfer-Encoding": "chunked"}, b"%x\r\n%s\r\n" % (half, whole[:half]))
    failing = {"/chunked": chunk, "/cut": cut, "/retried": [cut, (200, {}, whole)]}
    site |= dict.fromkeys(failing, (200, {}, whole))
    day()
    site |= failing
    assert listed(mail := day()) == ["unreachable /cut (answers 200, but with no whole page)"]
    assert re.findall("No whole answer from .*(/.*)", mail) == ["/chunked", "/cut"]  # wget stores nothing of the first
    site |= dict.fromkeys(failing, (200, {}, whole))
    assert day(mail="echo sent") == ""


def test_a_url_without_an_answer_is_named_every_day(site, day, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    site["/fares.html"] = page("Fares", FARES)
    site |= {f"/{status}": (status, {}) for status in (204, 304)}  # for which wget stores no answer, or no page
    with serving(site, tls) as untrusted:
        for _ in range(2):
            mail = day(f"{untrusted}/fares.html", "nonsense://fares")
            named = re.findall("No whole answer from (.*)", mail.replace("https://transit.example", ""))
            assert named == ["/204", "/304", f"{untrusted}/fares.html", "nonsense://fares"]
            assert "certificate" in mail
