"""Claiming bodies, with the twins that `dedup` would find, and moving entries. Each request is one transaction."""

import logging
import os

import numpy as np

from lshdedup.batching import batched
from lshdedup.errors import LshdedupError
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.search.queries import QueryInputs
from lshdedup.index.search.similar import Search
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import evidence_of
from lshdedup.index.store.ledger import ENTRIES, read_bodies, read_entries, save_entry
from lshdedup.index.store.meta import read_meta
from lshdedup.index.store.pages import StoredPage, read_pages
from lshdedup.ledger.bodies import Forms, forms_of, looks_like_html, read_post
from lshdedup.ledger.states import (
    EDITABLE,
    PUBLISHED,
    Claim,
    Entry,
    Move,
    Outcome,
    SimilarEntry,
    check_state,
    objection,
)
from lshdedup.matching.verdict.pairs import judge
from lshdedup.pages import Page
from lshdedup.regions.rules import Rules, stored_rules
from lshdedup.results import Rows
from lshdedup.settings import DEFAULT_THRESHOLD, MAIN, SIGNATURE_LENGTH, Settings, check_threshold
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.minhash import shorten
from lshdedup.sql import Database, fetch_table, run

SIGNED_BYTES = 2**22  # of the bodies that get their signatures together
MARGIN = 0.2  # 4.5 standard errors of the estimate at its worst, so that chance hides no match
SIGNATURES = f"SELECT id, e.signature, t.signature FROM {ENTRIES} WHERE state <> 'cancelled'"  # as written, as seen


class Ledger:
    """The ledger of an index. Requests queue. A refusal is a result, and only a request that makes no sense raises."""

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


def similar_entries(db: Database, own: Forms, threshold: float) -> list[SimilarEntry]:
    """The twins among the entries. Either signature makes a candidate."""
    rules, entries = stored_rules(read_meta(db)["rules"]), run(db, SIGNATURES)
    if unsigned := [id for id, _, seen in entries if seen is None]:  # they are of format 1, or have been migrated
        for rows in batched(read_bodies(db, unsigned), lambda row: len(row[-1]), SIGNED_BYTES):
            sign_entries(db, {id: forms_of(body, looks_like_html(body), rules) for id, *_, body in rows})
        entries = run(db, SIGNATURES)
    pairs = [_signatures(own), *(entry[1:] for entry in entries)]
    packed = b"".join((each or b"").ljust(2 * SIGNATURE_LENGTH, b"\0") for pair in pairs for each in pair)
    values = np.frombuffer(packed, np.uint16).reshape(-1, 2, SIGNATURE_LENGTH)
    estimates = ((values[1:] == values[0]) & (values[0] > 0)).mean(axis=2).max(axis=1)
    found, candidates = [], [entries[row][0] for row in np.flatnonzero(estimates >= threshold - MARGIN)]
    for id, owner, state, html, body in read_bodies(db, candidates):
        other = forms_of(body, html, rules)
        first, second = (own.written, other.written) if own.written and other.written else (own.seen, other.seen)
        if similarity := _twin_similarity(first.evidence, second.evidence, threshold):
            found.append(SimilarEntry(id, owner, state, similarity))
    return found


def sign_entries(db: Database, entries: dict[str, Forms]) -> None:
    statements = """
        UPDATE ledger_entries e SET signature = written FROM given WHERE e.id = given.id;
        DELETE FROM store.ledger_texts WHERE id IN (SELECT id FROM given);
        INSERT INTO store.ledger_texts SELECT id, html, NULL, seen FROM given
    """
    written, seen = zip(*map(_signatures, entries.values()), strict=True)
    html = [forms.written is None for forms in entries.values()]
    run(db, statements, id=list(entries), html=html, written=written, seen=seen)


def similar_pages(archive: Store, body: str, html: bool, threshold: float) -> dict[SimilarEntry, Entry]:
    """The twins among the pages of an index, each also in the form that a refusal describes."""
    tables = CurrentTables(archive).get()
    best: dict[str, float] = {}
    for own in filter(None, forms_of(body, html, tables.rules)):  # it may hold either
        search = Search(tables, max(threshold - MARGIN, threshold / 2), None, MAIN)
        found = search.by_inputs(QueryInputs(Page("_", text=own.texts_of(0)["main"]), workers=1))
        matches = {tables.find_serial(match.id) or 0: match for match in found}
        with archive.read() as db:
            evidence = evidence_of(db, list(matches))
        for serial, match in matches.items():
            if serial in evidence:
                best[match.id] = max(_twin_similarity(own.evidence, evidence[serial], threshold), best.get(match.id, 0))
            elif match.similarity == 1:  # the same words
                best[match.id] = 1.0
            elif match.similarity >= threshold:
                advice = "lshdedup: %s looks alike, and has no evidence to confirm that; run `lshdedup migrate %s`."
                logging.getLogger("lshdedup").warning(advice, match.id, archive.name)
    pages = read_pages(archive, (id for id, similarity in best.items() if similarity))
    return {SimilarEntry(id, "", PUBLISHED, best[id]): _as_entry(page) for id, page in pages.items()}


def _signatures(forms: Forms) -> list[bytes]:
    """A form without words has an empty one."""
    return [shorten(form.signatures).tobytes() if form and form.words.any() else b"" for form in forms]


def _twin_similarity(first: Evidence, second: Evidence, threshold: float) -> float:
    """0 unless the pages are twins."""
    verdict = judge(first, second, threshold, False) if len(first) and len(second) else None
    return verdict.similarity if verdict and verdict.similarity >= threshold and not verdict.rule else 0


def _as_entry(page: StoredPage) -> Entry:
    hashed = (page.sha256 or b"").hex(), Settings().normalization
    return Entry(page.id, "", PUBLISHED, page.title or None, *hashed, [], None, None, page.at, page.last_seen)
