"""What a migration did, or would do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rebased:
    """A page that the new rules split differently."""

    id: str
    regions: list[str]  # those whose text differs
    similarity: float | None  # of main, to what the old rules made of it


@dataclass(frozen=True)
class Waiting:
    """A page that could not be recomputed. It stays in the index, and `add` reads it again on its next visit."""

    id: str
    reason: str


@dataclass(frozen=True)
class Collision:
    """Pages whose main texts, or ledger entries whose bodies, differed and are now the same."""

    kind: str  # "pages" or "ledger"
    ids: list[str]  # of entries, the first holds the body


@dataclass(frozen=True)
class Migration:
    dry_run: bool
    settings: dict[str, list[object]]  # those that changed, each with its old and its new value
    pages: int  # how many were recomputed
    entries: int  # likewise, in the ledger
    changed: list[Rebased]
    waiting: list[Waiting]
    collisions: list[Collision]
