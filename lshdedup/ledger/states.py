"""An entry, its states and the moves between them, as the ledger answers with them."""

from dataclasses import dataclass
from datetime import datetime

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


@dataclass(frozen=True)
class Entry:
    id: str
    owner: str
    state: str
    title: str | None
    body_sha256: str
    normalization: int
    tags: list[str]
    author: str | None
    date: str | None  # as the front matter writes it
    claimed_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class SimilarEntry:
    id: str
    owner: str
    state: str
    similarity: float


@dataclass(frozen=True)
class Outcome(Entry):
    """The answer to a request, and the entry as it now stands. It is true only if the request was accepted."""

    accepted: bool
    reason: str | None  # for a refusal

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Claim(Outcome):
    """A refused claim describes the entry that stands in its way."""

    similar: list[SimilarEntry]  # best first


@dataclass(frozen=True)
class Move:
    """One step in an entry's life: its claim, a new state or a new body."""

    id: str
    at: datetime
    from_state: str | None  # None for the claim
    state: str
    body_sha256: str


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
