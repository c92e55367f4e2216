"""Who may ask the server, and how much they may send."""

import base64
import hmac
import ipaddress
import re
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lshdedup.errors import LshdedupError
from lshdedup.settings import format_size
from lshdedup.web.document import content_policy, render_refusal

HOST = re.compile(r"([\w.-]+|\[[\w:.]+\])(?::\d*)?")  # a header's name or address, and its port


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_access(host: str, token: str | None) -> None:
    if token is not None and not token.strip():
        raise LshdedupError(
            "The token is empty, as when a variable is not set; put a secret in --token or LSHDEDUP_TOKEN, "
            "or leave both out."
        )
    if token is None and not is_loopback(host):
        raise LshdedupError(
            f"Serving on {host or 'every address'} would open the index to the network; "
            "set LSHDEDUP_TOKEN or give --token."
        )


class Guard:
    """Refuses foreign, unauthorised and oversized requests, and marks every answer as private and inert."""

    def __init__(self, app: ASGIApp, host: str, token: str | None, page_bytes: int) -> None:
        self._app, self._local, self._token, self._page_bytes = app, is_loopback(host), token, page_bytes
        self._headers = {
            "Content-Security-Policy": f"{content_policy(live=True)}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:  # a chunked body declares no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._page_bytes:
                limit = format_size(self._page_bytes)
                raise HTTPException(413, f"The request is larger than the page limit of {limit}; see --page-bytes.")
            return message

        async def marking(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        headers = Headers(scope=scope)
        refusal = self._refusal(headers, scope["path"])
        await (_answer(refusal, headers) if refusal else self._app)(scope, counting, marking)

    def _refusal(self, headers: Headers, path: str) -> HTTPException | None:
        # A site can point its own name at 127.0.0.1 (DNS rebinding). On other addresses the token stops that.
        host = HOST.fullmatch(headers.get("host", ""))
        if self._local and not (host and is_loopback(host[1].strip("[]"))):
            return HTTPException(400, "The Host header does not name this machine; use 127.0.0.1 or localhost.")
        if path != "/" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return HTTPException(403, "Pages of other sites may not call this server.")
        if self._token and not hmac.compare_digest(_offered(headers.get("authorization", "")), self._token.encode()):
            return HTTPException(
                401,
                "This server needs its token: send `Authorization: Bearer TOKEN`, or give it as the password.",
                {"WWW-Authenticate": 'Basic realm="lshdedup", charset="UTF-8"'},
            )
        return None


def _answer(refusal: HTTPException, request: Headers) -> Response:
    """A page for a browser's window, and JSON for a program."""
    if "text/html" not in request.get("accept", ""):
        return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
    return HTMLResponse(render_refusal(refusal.status_code, refusal.detail), refusal.status_code, refusal.headers)


def _offered(header: str) -> bytes:
    """The token of a program, or the password that a browser asked its user for."""
    scheme, _, credentials = header.encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials if scheme.lower() == b"bearer" else b""
