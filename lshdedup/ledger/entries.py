"""Claiming bodies and moving entries. Each request is one transaction, and requests queue."""

import os

from lshdedup.errors import LshdedupError
from lshdedup.index.store.database import Store
from lshdedup.index.store.ledger import read_entries, save_entry
from lshdedup.ledger.bodies import forms_of, read_post
from lshdedup.ledger.resemblance import sign_entries, similar_entries, similar_pages
from lshdedup.ledger.states import EDITABLE, Claim, Entry, Move, Outcome, check_state, objection
from lshdedup.pages import Page
from lshdedup.regions.rules import Rules
from lshdedup.results import Rows
from lshdedup.settings import DEFAULT_THRESHOLD, check_threshold
from lshdedup.sql import Database, fetch_table


class Ledger:
    """The ledger of an index. A refusal is a result, and only a request that makes no sense raises."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def claim(
        self,
        file: str | os.PathLike[str] | Page,
        id: str | None = None,
        owner: str = "",
        *,
        threshold: float = DEFAULT_THRESHOLD,
        refuse_similar: bool = False,
        against: str | os.PathLike[str] | None = None,
    ) -> Claim:
        """Enter a Markdown or HTML file's body under `id`, unless some entry holds it. A Page brings its own id.

        The pages of the index `against` count as similar entries too.
        """
        id = _check_name("id", file.id if id is None and isinstance(file, Page) else id)
        owner = _check_name("owner", owner)
        threshold = check_threshold(threshold)
        columns, html = read_post(file)
        rules = self._store.rules if html and self._store.exists() else Rules()
        forms = forms_of(columns["body"], html, rules)
        if error := forms.seen.errors[0]:
            raise LshdedupError(f"{id} cannot be claimed: {error}.")
        published = {} if against is None else similar_pages(Store(against), columns["body"], html, threshold)
        with self._store.write() as db:
            own = next(iter(Rows(Entry, read_entries(db, id=id))), None)
            holders = Rows(Entry, read_entries(db, body_sha256=columns["body_sha256"]))
            holder = next((entry for entry in holders if entry.state != "cancelled"), None)
            entries = similar_entries(db, forms, threshold)
            similar = [*(entry for entry in entries if entry.id not in (id, holder and holder.id)), *published]
            similar.sort(key=lambda entry: (-entry.similarity, entry.id))
            refusal = _refusal(own, holder, owner)
            if not refusal and refuse_similar and similar:
                nearest = published.get(similar[0]) or _get(db, similar[0].id)
                refusal = nearest, f"{_described(nearest)} is {similar[0].similarity:.3f} alike."
            if refusal:
                return Claim(**vars(refusal[0]), accepted=False, reason=refusal[1], similar=similar)
            columns["title"] = columns["title"] or forms.seen.titles[0] or None
            save_entry(db, id, owner=owner, state="draft" if own and own.state == "draft" else "queued", **columns)
            sign_entries(db, {id: forms})
            return Claim(**vars(_get(db, id)), accepted=True, reason=None, similar=similar)

    def set(self, id: str, state: str, from_state: str | None = None) -> Outcome:
        """Move an entry to `state`; with `from_state`, only if it is in that state now."""
        check_state(state)
        if from_state is not None:
            check_state(from_state)
        self._store.require()
        with self._store.write() as db:
            entry = _get(db, id)
            if reason := objection(id, entry.state, state, from_state):
                return Outcome(**vars(entry), accepted=False, reason=reason)
            save_entry(db, id, state=state)
            return Outcome(**vars(_get(db, id)), accepted=True, reason=None)

    def list(self, state: str | None = None, owner: str | None = None) -> Rows[Entry]:
        """The entries, in the order of their claims."""
        state = None if state is None else check_state(state)
        owner = None if owner is None else _check_name("owner", owner)
        with self._store.read() as db:
            return Rows(Entry, read_entries(db, state=state, owner=owner))

    def history(self, id: str) -> Rows[Move]:
        """Every move of an entry, from its claim on."""
        with self._store.read() as db:
            query = "SELECT * EXCLUDE (step) FROM ledger_moves WHERE id = ? ORDER BY step"
            return Rows(Move, fetch_table(db, query, _get(db, id).id))


def _refusal(own: Entry | None, holder: Entry | None, owner: str) -> tuple[Entry, str] | None:
    """The entry that stands in a claim's way and why, given those that have its id and its body."""
    if holder and holder != own:
        return holder, f"{_described(holder)} holds the same body."
    if not own:
        return None
    if own.owner != owner:
        return own, f"{_described(own)} belongs to another owner."
    if own.state == "cancelled":
        return own, f"{_described(own)} is final; claim the body under a new id."
    if holder and own.state == "unknown":
        return own, f"{_described(own)} may have been published; set its true state before a retry."
    if holder and own.state != "failed":
        return own, f"{_described(own)} holds this body already."
    if not holder and own.state not in EDITABLE:
        return own, f"{_described(own)} can change its body only while {' or '.join(EDITABLE)}."
    return None


def _described(entry: Entry) -> str:
    return f"{entry.id} ({', '.join(filter(None, (entry.owner, entry.state)))})"


def _get(db: Database, id: str) -> Entry:
    if not (entries := Rows(Entry, read_entries(db, id=_check_name("id", id)))):
        raise LshdedupError(f"The ledger has no entry {id!r}; `lshdedup ledger list` shows those that it has.")
    return entries[0]


def _check_name(what: str, name: str | None) -> str:
    if not isinstance(name, str) or not name.strip() or name != name.encode("utf-8", "replace").decode():
        raise LshdedupError(f"An entry's {what} must be some text in valid Unicode, not {name!r}.")
    return name
