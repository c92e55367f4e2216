"""Finding the entries, and the pages of an index, that `dedup` would take for twins of a post."""

import logging

import numpy as np

from lshdedup.batching import batched
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.search.queries import NO_FIELDS
from lshdedup.index.search.similar import Search
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import evidence_of
from lshdedup.index.store.ledger import ENTRIES, read_bodies
from lshdedup.index.store.meta import read_meta
from lshdedup.index.store.pages import StoredPage, read_pages
from lshdedup.ledger.bodies import Forms, forms_of, looks_like_html
from lshdedup.ledger.states import PUBLISHED, Entry, SimilarEntry
from lshdedup.matching.verdict.pairs import judge
from lshdedup.pages import Page
from lshdedup.regions.rules import stored_rules
from lshdedup.settings import MAIN, SIGNATURE_LENGTH, Settings
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.minhash import shorten
from lshdedup.sql import Database, run

SIGNED_BYTES = 2**22  # of the bodies that get their signatures together
MARGIN = 0.2  # 4.5 standard errors of the estimate at its worst, so that chance hides no match
SIGNATURES = f"SELECT id, e.signature, t.signature FROM {ENTRIES} WHERE state <> 'cancelled'"  # as written, as seen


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
    for own in filter(None, forms_of(body, html, stored_rules(tables.manifest.meta["rules"]))):  # it may hold either
        search = Search(tables, max(threshold - MARGIN, threshold / 2), None, MAIN)
        found = search.by_inputs(Page("_", text=own.texts_of(0)["main"]), NO_FIELDS, None, 1)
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
