"""The commands for a browser: `report` and `serve`."""

import os
import sys
from typing import Annotated

import typer
from typer import Option

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import IndexPath, Json, Keep, Memory, Prefer, Threshold, Workers
from lshdedup.cli.output import print_json, printable, progress_bar, say
from lshdedup.settings import DEFAULT_THRESHOLD

commands = typer.Typer()


@commands.command()
def report(
    index: IndexPath,
    out: Annotated[str, Option(metavar="FILE", help="The HTML file to write.")],
    threshold: Threshold = DEFAULT_THRESHOLD,
    keep: Keep = "best",
    prefer: Prefer = None,
    workers: Workers = None,
    memory: Memory = None,
    json: Json = False,
) -> None:
    """Write one HTML file that shows an index's duplicates and changes."""
    with progress_bar() as progress:
        lshdedup.Index(index).report(
            out, threshold=threshold, keep=keep, prefer=prefer or (), workers=workers, memory=memory, progress=progress
        )
    if json:
        print_json([{"report": printable(out)}])
    else:
        say(f"Wrote {out}; open it in a browser.")


@commands.command()
def serve(
    index: IndexPath,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="The port; 0 takes any free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. All but loopback need a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option("--token", metavar="TOKEN", envvar="LSHDEDUP_TOKEN", help="The secret that requests must carry."),
    ] = None,
    threshold: Threshold = DEFAULT_THRESHOLD,
    keep: Keep = "best",
    prefer: Prefer = None,
    workers: Workers = None,
    memory: Memory = None,
    page_bytes: options.PageBytes = options.PAGE_BYTES,
    page_seconds: options.PageSeconds = options.PAGE_SECONDS,
    page_memory: options.PageMemory = options.PAGE_MEMORY,
    json: Json = False,
) -> None:
    """Search and browse an index from a browser or a JSON API."""
    from lshdedup.matching.options import Clustering
    from lshdedup.web.server import listening

    def ready(url: str) -> None:
        if json:
            print_json([{"url": url}])
        else:
            say(f"Serving {index} at {url} (Ctrl-C stops it)")
        sys.stdout.flush()

    if token is None:  # typer takes an empty variable for none, which would serve without a token
        token = os.environ.get("LSHDEDUP_TOKEN")
    clustering = Clustering.checked(threshold, keep, prefer or (), workers, memory)
    limits = options.limits(page_bytes, page_seconds, page_memory)
    listening.serve(index, clustering, limits, host, port, token, ready)
