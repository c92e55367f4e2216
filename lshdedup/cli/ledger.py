"""The `ledger` commands."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import lshdedup
from lshdedup.cli.options import IndexPath, Json, Threshold
from lshdedup.cli.output import print_json, print_rows, print_table, say
from lshdedup.ledger.states import MOVES
from lshdedup.settings import DEFAULT_THRESHOLD, Limits

if TYPE_CHECKING:
    from lshdedup.ledger.rows import Outcome

REFUSED = 3

commands = typer.Typer(name="ledger", help="Never accept the same body twice.", no_args_is_help=True)

EntryId = Annotated[str, Argument(metavar="ID", help="The entry.")]


@commands.command()
def claim(
    index: IndexPath,
    file: Annotated[str, Argument(metavar="FILE", help="A Markdown, text or HTML file, or - for standard input.")],
    id: Annotated[str, Option("--id", metavar="ID", help="The name of the entry.")],
    owner: Annotated[str, Option(metavar="NAME", help="Whose entry it is.")],
    threshold: Threshold = DEFAULT_THRESHOLD,
    refuse_similar: Annotated[bool, Option("--refuse-similar", help="Refuse a near-duplicate too.")] = False,
    against: Annotated[
        str | None, Option(metavar="INDEX", help="Also compare with this index's pages, such as those published.")
    ] = None,
    json: Json = False,
) -> None:
    """Enter a body, unless some entry holds it already. A refusal exits with 3."""
    post = lshdedup.Page("standard input", text=sys.stdin.buffer.read(Limits.page_bytes + 1)) if file == "-" else file
    ledger = lshdedup.Index(index).ledger
    result = ledger.claim(post, id, owner, threshold=threshold, refuse_similar=refuse_similar, against=against)
    _show(result, json)
    if result.similar and not json:
        rows = ((entry.similarity, entry.id, entry.owner, entry.state) for entry in result.similar)
        print_table(("similarity", "id", "owner", "state"), rows, "Similar entries")
    raise typer.Exit(0 if result else REFUSED)


@commands.command("set")
def move(
    index: IndexPath,
    id: EntryId,
    state: Annotated[str, Argument(metavar="STATE", help=f"One of {', '.join(MOVES)}.")],
    from_state: Annotated[str | None, Option("--from", metavar="STATE", help="Move only from this state.")] = None,
    json: Json = False,
) -> None:
    """Move an entry to another state. A refusal exits with 3."""
    result = lshdedup.Index(index).ledger.set(id, state, from_state)
    _show(result, json)
    raise typer.Exit(0 if result else REFUSED)


@commands.command("list")
def entries(
    index: IndexPath,
    state: Annotated[str | None, Option("--state", metavar="STATE", help="Only entries in this state.")] = None,
    owner: Annotated[str | None, Option(metavar="NAME", help="Only this owner's entries.")] = None,
    json: Json = False,
) -> None:
    """List the entries, in the order of their claims."""
    found = lshdedup.Index(index).ledger.list(state, owner)
    if json:
        print_rows(found)
    elif not found:
        say("No entries.")
    else:
        rows = ((e.id, e.owner, e.state, f"{e.updated_at:%F %T}", e.body_sha256[:12], e.title) for e in found)
        print_table(("id", "owner", "state", "since (UTC)", "body", "title"), rows)


@commands.command()
def history(index: IndexPath, id: EntryId, json: Json = False) -> None:
    """List an entry's moves, from its claim on."""
    moves = lshdedup.Index(index).ledger.history(id)
    if json:
        print_rows(moves)
    else:
        rows = ((f"{step.at:%F %T}", step.from_state, step.state, step.body_sha256[:12]) for step in moves)
        print_table(("at (UTC)", "from", "to", "body"), rows)


def _show(result: "Outcome", json: bool) -> None:
    if json:
        print_json([result])
    else:
        say(f"{result.id} is {result.state}." if result else f"Refused: {result.reason}")
