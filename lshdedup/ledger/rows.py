"""What the ledger answers with."""

from dataclasses import dataclass
from datetime import datetime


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
