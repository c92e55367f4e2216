"""The command that sets two pages side by side."""

from typing import Annotated

import typer
from typer import Argument

from lshdedup.cli import options
from lshdedup.cli.output import print_diff, print_json, print_table, say
from lshdedup.settings import REGIONS

JSON_FIELDS = ("similarity", "a_in_b", "b_in_a", "regions", "too_thin")

commands = typer.Typer()


@commands.command()
def compare(
    a: Annotated[str, Argument(metavar="A", help="A page.")],
    b: Annotated[str, Argument(metavar="B", help="Another page.")],
    config: options.Config = None,
    page_bytes: options.PageBytes = options.PAGE_BYTES,
    page_seconds: options.PageSeconds = options.PAGE_SECONDS,
    page_memory: options.PageMemory = options.PAGE_MEMORY,
    json: options.Json = False,
) -> None:
    """Show how alike two pages are, and what differs."""
    import lshdedup

    result = lshdedup.compare(a, b, config=config, limits=options.limits(page_bytes, page_seconds, page_memory))
    if json:
        print_json([{name: getattr(result, name) for name in JSON_FIELDS}])
        return
    rows = [(name, result.regions[name] if any(result.words[name]) else None, *result.words[name]) for name in REGIONS]
    print_table(("region", "similarity", "words in A", "words in B"), rows)
    say()
    if all(result.words["main"]) and result.similarity < 1:
        say(f"B has {_percent(result.a_in_b)} of A's main text, and A has {_percent(result.b_in_a)} of B's.")
    if result.too_thin:
        say("The pages differ in more than their words, as in headlines, pictures or symbols, so dedup keeps both.")
    if any(piece.kind in ("added", "removed") for piece in result.diff):
        print_diff(result.diff)
    else:
        say("The main text is the same." if any(result.words["main"]) else "Neither page has any words.")


def _percent(share: float) -> str:
    return f"{min(share, 0.999) if share < 1 else share:.1%}"  # only the whole shows as 100.0%
