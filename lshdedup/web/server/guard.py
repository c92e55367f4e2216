"""Who may ask the server, and how much they may send."""

import base64
import hmac
import ipaddress
import re
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lshdedup.errors import LshdedupError
from lshdedup.settings import format_size
from lshdedup.web.document import content_policy, render

HOST = re.compile(r"([\w.-]+|\[[\w:.]+\])(?::\d*)?")  # a header's name or address, and its port
PRIVATE_AND_INERT = [  # the headers of every answer
    ("Content-Security-Policy", f"{content_policy(live=True)}; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_access(host: str, token: str | None) -> None:
    if token is not None and not token.strip():
        raise LshdedupError("The token is empty, as when a variable is not set; give a secret, or no token at all.")
    if token is None and not is_loopback(host):
        raise LshdedupError(f"Serving on {host or 'every address'} needs a token; set LSHDEDUP_TOKEN or give --token.")


class Guard:
    """Refuses foreign, unauthorised and oversized requests: with a page in a browser's window, and else with JSON."""

    def __init__(self, app: ASGIApp, host: str, token: str | None, page_bytes: int) -> None:
        self._app, self._local, self._token, self._page_bytes = app, is_loopback(host), token, page_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received, headers = 0, Headers(scope=scope)

        async def counting() -> Message:  # a chunked body declares no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._page_bytes:
                limit = format_size(self._page_bytes)
                raise HTTPException(413, f"The request is larger than the page limit of {limit}; see --page-bytes.")
            return message

        if not (refusal := self._refusal(headers, scope["path"])):
            return await self._app(scope, counting, send)
        status, detail = refusal
        challenge = {"WWW-Authenticate": 'Basic realm="lshdedup", charset="UTF-8"'} if status == 401 else None
        if "text/html" in headers.get("accept", ""):
            page = render("refusal.html", live=True, status=status, detail=detail)
            return await HTMLResponse(page, status, challenge)(scope, receive, send)
        return await JSONResponse({"detail": detail}, status, challenge)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> tuple[int, str] | None:
        # A site can point its own name at 127.0.0.1 (DNS rebinding). On other addresses the token stops that.
        host = HOST.fullmatch(headers.get("host", ""))
        if self._local and not (host and is_loopback(host[1].strip("[]"))):
            return 400, "The Host header does not name this machine; use 127.0.0.1 or localhost."
        if path != "/" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return 403, "Pages of other sites may not call this server."
        if self._token and not hmac.compare_digest(_offered(headers.get("authorization", "")), self._token.encode()):
            return 401, "This server needs its token: send `Authorization: Bearer TOKEN`, or give it as the password."
        return None


def _offered(header: str) -> bytes:
    """The token of a program, or the password that a browser asked its user for."""
    scheme, _, credentials = header.encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials if scheme.lower() == b"bearer" else b""
