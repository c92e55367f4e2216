"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from lshdedup.settings import DEFAULT_MEMORY, Limits, parse_size

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Files, folders, or - for JSON Lines on standard input.")
]
IndexPath = Annotated[str, Argument(metavar="INDEX", help="The index folder.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines and nothing else.")]
Threshold = Annotated[float, Option(metavar="T", help="The least similarity that counts, from 0.5 to 1.")]
Keep = Annotated[
    str, Option(metavar="RULE", help="Which page of a cluster stays: best, first, oldest, newest or longest.")
]
Prefer = Annotated[
    list[str] | None,
    Option(metavar="GLOB", help="Keep pages whose id matches, before others. Repeat it, strongest first."),
]
Config = Annotated[
    str | None, Option(metavar="FILE", help="TOML file of selectors for regions, and of what to ignore or to watch.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Worker processes.  [default: one for each core at hand]")]
Memory = Annotated[
    str | None, Option(metavar="SIZE", help=f"Memory to use before spilling to disk.  [default: {DEFAULT_MEMORY}]")
]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="Name each file by this URL and its path below INPUT.")]
HtmlField = Annotated[str | None, Option(metavar="NAME", help="The column of a table that holds HTML.")]
TextField = Annotated[
    list[str] | None, Option(metavar="NAME", help="The column of a table that holds text. Repeat it to join several.")
]
IdField = Annotated[str | None, Option(metavar="NAME", help="The column of a table that names each page.")]
PageBytes = Annotated[str, Option("--page-bytes", metavar="SIZE", help="The largest page, after decompression.")]
PageSeconds = Annotated[float, Option(metavar="S", help="The processor time that one page may take.")]
PageMemory = Annotated[str, Option(metavar="SIZE", help="The memory that one page may take.")]

PAGE_BYTES = f"{Limits.page_bytes >> 20}MB"
PAGE_SECONDS = Limits.page_seconds
PAGE_MEMORY = f"{Limits.page_memory >> 20}MB"


def limits(page_bytes: str, page_seconds: float, page_memory: str) -> Limits:
    return Limits(parse_size(page_bytes), page_seconds, parse_size(page_memory))
