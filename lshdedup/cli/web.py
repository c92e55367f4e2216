"""The commands for a browser: `report` and `serve`."""

import os
from typing import Any

import click

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import option
from lshdedup.cli.output import answer, printable, say, with_progress
from lshdedup.settings import Clustering, Limits


@options.command()
@options.index
@option("--out", "FILE", "The HTML file to write.", required=True)
@options.clustering
@options.resources
def report(index: str, out: str, json: bool, **arguments: Any) -> None:
    """Write one HTML file that shows an index's duplicates and changes."""
    with_progress(lshdedup.Index(index).report, out=out, **arguments)
    answer(json, {"report": printable(out)}, lambda _: say(f"Wrote {out}; open it in a browser."))


@options.command()
@options.index
@option("--port", "N", "The port; 0 takes any free one.", default=8000, type=click.IntRange(0, 65535))
@option("--host", "ADDRESS", "Where to listen. All but loopback need a token.", default="127.0.0.1")
@option("--token", "TOKEN", "The secret that requests must carry.", envvar="LSHDEDUP_TOKEN", show_envvar=True)
@options.clustering
@options.resources
@options.limits
def serve(index: str, port: int, host: str, token: str | None, limits: Limits, json: bool, **clustering: Any) -> None:
    """Search and browse an index from a browser or a JSON API."""
    from lshdedup.web.server import listening

    def ready(url: str) -> None:
        answer(json, {"url": url}, lambda _: say(f"Serving {index} at {url} (Ctrl-C stops it)"))

    if token is None:  # click takes an empty variable for none, which would serve without a token
        token = os.environ.get("LSHDEDUP_TOKEN")
    listening.serve(index, Clustering.checked(**clustering), limits, host, port, token, ready)
