"""The states of an entry and the moves between them."""

from lshdedup.errors import LshdedupError

# Nothing leads from `submitted` back to `queued`: a body that may be public goes out again only after `failed`.
MOVES = {
    "queued": ("draft", "submitted", "approved", "failed", "unknown", "cancelled"),
    "draft": ("queued", "submitted", "approved", "failed", "unknown", "cancelled"),
    "submitted": ("approved", "failed", "unknown"),
    "approved": (),
    "failed": ("queued", "unknown", "cancelled"),
    "unknown": ("queued", "draft", "submitted", "approved", "failed"),
    "cancelled": (),
}
EDITABLE = ("queued", "draft")
PUBLISHED = "published"  # no entry has this state: it marks a page of the index that `against` names


def check_state(state: str) -> str:
    if state not in MOVES:
        raise LshdedupError(f"{state!r} is not a state; choose one of {', '.join(MOVES)}.")
    return state


def objection(id: str, state: str, target: str, expected: str | None) -> str | None:
    """Why an entry in `state` may not move to `target`, if it may not."""
    if expected not in (None, state):
        return f"{id} is {state}, not {expected}."
    if target == state:
        return f"{id} is already {state}."
    if not MOVES[state]:
        return f"{id} is {state}, which is final."
    if target not in MOVES[state]:
        return f"{id} is {state}, so it can only become {' or '.join(MOVES[state])}."
    return None
