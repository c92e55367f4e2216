"""The command that sets two pages side by side."""

from typing import Any

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import argument
from lshdedup.cli.output import print_diff, print_json, print_table, say
from lshdedup.matching.verdict.names import EXPLANATIONS
from lshdedup.settings import REGIONS

JSON_FIELDS = ("similarity", "a_in_b", "b_in_a", "regions", "too_thin", "kept_apart")


@options.command()
@argument("a", "A", "A page.")
@argument("b", "B", "Another page.")
@options.shingle
@options.config
@options.limits
def compare(json: bool, **arguments: Any) -> None:
    """Show how alike two pages are, and what differs."""
    result = lshdedup.compare(**arguments)
    if json:
        print_json({name: getattr(result, name) for name in JSON_FIELDS})
        return
    rows = [(name, result.regions[name] if any(result.words[name]) else None, *result.words[name]) for name in REGIONS]
    print_table(("region", "similarity", "words in A", "words in B"), rows)
    say()
    if all(result.words["main"]) and result.similarity < 1:
        say(f"B has {_percent(result.a_in_b)} of A's main text, and A has {_percent(result.b_in_a)} of B's.")
    if result.kept_apart:
        say(f"dedup keeps both, by the rule {result.kept_apart!r}. {EXPLANATIONS[result.kept_apart]}")
        for kind, in_a, in_b in result.grounds:
            say(f"  {kind:8}  A: {in_a or '(none of its own)'}")
            say(f"  {'':8}  B: {in_b or '(none of its own)'}")
        say()
    if any(piece.kind in ("added", "removed") for piece in result.diff):
        print_diff(result.diff)
    else:
        say("The main text is the same." if any(result.words["main"]) else "Neither page has any words.")


def _percent(share: float) -> str:
    return f"{min(share, 0.999) if share < 1 else share:.1%}"  # only the whole shows as 100.0%
