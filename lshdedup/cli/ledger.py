"""The `ledger` commands."""

import sys
from typing import TYPE_CHECKING, Any

import click

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import argument, flag, option
from lshdedup.cli.output import answer, print_table, say
from lshdedup.ledger.states import MOVES
from lshdedup.settings import Limits

if TYPE_CHECKING:
    from lshdedup.ledger.states import Outcome

REFUSED = 3


@options.command()
@options.index
@argument("file", "FILE", "A Markdown, text or HTML file, or - for standard input.")
@option("--id", "ID", "The name of the entry.", required=True)
@option("--owner", "NAME", "Whose entry it is.", required=True)
@options.threshold
@flag("--refuse-similar", "Refuse a near-duplicate too.")
@option("--against", "INDEX", "Also compare with this index's pages, such as those published.")
def claim(index: str, file: str, json: bool, **arguments: Any) -> int:
    """Enter a body, unless some entry holds it already. A refusal exits with 3."""
    post = lshdedup.Page("standard input", text=sys.stdin.buffer.read(Limits.page_bytes + 1)) if file == "-" else file
    result = lshdedup.Index(index).ledger.claim(post, **arguments)
    status = _tell(json, result)
    if result.similar and not json:
        rows = ((entry.similarity, entry.id, entry.owner, entry.state) for entry in result.similar)
        print_table(("similarity", "id", "owner", "state"), rows, "Similar entries")
    return status


@options.command("set")
@options.index
@argument("id", "ID", "The entry.")
@argument("state", "STATE", f"One of {', '.join(MOVES)}.")
@click.option("--from", "from_state", metavar="STATE", help="Move only from this state.")
def move(index: str, id: str, state: str, from_state: str | None, json: bool) -> int:
    """Move an entry to another state. A refusal exits with 3."""
    return _tell(json, lshdedup.Index(index).ledger.set(id, state, from_state))


@options.command("list")
@options.index
@option("--state", "STATE", "Only entries in this state.")
@option("--owner", "NAME", "Only this owner's entries.")
def entries(index: str, state: str | None, owner: str | None, json: bool) -> None:
    """List the entries, in the order of their claims."""
    found = lshdedup.Index(index).ledger.list(state, owner)
    headings = ("id", "owner", "state", "since (UTC)", "body", "title")
    rows = ((e.id, e.owner, e.state, f"{e.updated_at:%F %T}", e.body_sha256[:12], e.title) for e in found)
    answer(json, found, lambda _: print_table(headings, rows) if found else say("No entries."))


@options.command()
@options.index
@argument("id", "ID", "The entry.")
def history(index: str, id: str, json: bool) -> None:
    """List an entry's moves, from its claim on."""
    moves = lshdedup.Index(index).ledger.history(id)
    rows = ((f"{step.at:%F %T}", step.from_state, step.state, step.body_sha256[:12]) for step in moves)
    answer(json, moves, lambda _: print_table(("at (UTC)", "from", "to", "body"), rows))


def _tell(json: bool, result: "Outcome") -> int:
    answer(json, result, lambda _: say(f"{result.id} is {result.state}." if result else f"Refused: {result.reason}"))
    return 0 if result else REFUSED
