"""Listening for requests until told to stop."""

import socket
from collections.abc import Callable

from lshdedup.errors import LshdedupError
from lshdedup.index.store.database import Store
from lshdedup.settings import Clustering, Limits
from lshdedup.web.server.answers import LiveIndex

STOP_SECONDS = 2  # for requests in progress


def serve(
    path: str,
    clustering: Clustering,
    limits: Limits,
    host: str,
    port: int,
    token: str | None,
    ready: Callable[[str], None],
) -> None:
    """`ready` hears the server's address once it accepts requests."""
    try:
        import uvicorn

        from lshdedup.web.server.guard import PRIVATE_AND_INERT, check_access
        from lshdedup.web.server.routes import make_app
    except ModuleNotFoundError as error:
        raise LshdedupError(f"The server needs {error.name}; run `pip install 'lshdedup[serve]'`.") from error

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
    with _listen(host, port) as listener:
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise LshdedupError(f"Cannot listen on {host} port {port}: {cause}; give another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # inherited; else each answer waits 40 ms for an ACK
    return listener
