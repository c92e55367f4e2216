"""Finding the entries, and the pages of an index, that `dedup` would take for twins of a post."""

import logging
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.ingest.evidence import evidence_of
from lshdedup.index.store.database import Store
from lshdedup.index.store.ledger import bodies_without_text, put_texts, read_bodies, read_signatures, signatures_of
from lshdedup.index.store.meta import read_meta
from lshdedup.index.store.pages import StoredPage, read_pages
from lshdedup.index.store.rules import stored_rules
from lshdedup.ledger.bodies import Post
from lshdedup.ledger.rows import Entry, SimilarEntry
from lshdedup.ledger.states import PUBLISHED
from lshdedup.ledger.visible import Visible, looks_like_html, visible_texts
from lshdedup.matching.verdict.pairs import judge
from lshdedup.pages import Page
from lshdedup.settings import MAIN, SIGNATURE_LENGTH
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.pages import evidence_of_text

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

MARGIN = 0.2  # 4.5 standard errors of the estimate at its worst, so that chance hides no match


def similar_entries(db: "Database", id: str, post: Post, seen: Visible, threshold: float) -> list[SimilarEntry]:
    """The twins among the other entries. Signatures choose the candidates.

    Two Markdown posts are compared by their bodies. If either is HTML, both count as a reader sees them.
    """
    signatures = post.signature, signatures_of([seen.text])[0]
    others = [row for row in read_signatures(db, id, seen.html) if signatures[row[1]]]
    own = _values([signatures[visible] for _, visible, _ in others])
    estimates = (_values([signature for _, _, signature in others]) == own).mean(axis=1)
    candidates = [others[row][0] for row in np.flatnonzero(estimates >= threshold - MARGIN)]
    rules, as_written, found = stored_rules(read_meta(db)["rules"]), evidence_of_text(post.body), []
    for other, owner, state, html, body in read_bodies(db, candidates):
        if html or seen.html:
            similarity = _twin_similarity(seen.evidence, visible_texts([(body, html)], rules)[0].evidence, threshold)
        else:
            similarity = _twin_similarity(as_written, evidence_of_text(body), threshold)
        if similarity:
            found.append(SimilarEntry(other, owner, state, similarity))
    return found


def similar_pages(archive: Store, post: Post, threshold: float) -> dict[SimilarEntry, Entry]:
    """The twins among the pages of an index, each also in the form that a refusal describes."""
    from lshdedup.index.search.freshness import CurrentTables
    from lshdedup.index.search.queries import NO_FIELDS
    from lshdedup.index.search.similar import Search

    current = CurrentTables(archive)
    [seen] = visible_texts([(post.body, post.html)], current.rules)
    forms = {seen.text: seen.evidence}
    if not post.html:  # the archive may hold HTML or Markdown
        forms[post.body] = evidence_of_text(post.body)
    tables = current.get()
    search = Search(tables, max(threshold - MARGIN, threshold / 2), None, MAIN)
    best: dict[str, float] = {}
    for text, own in forms.items():
        matches = {tables.find_serial(m.id) or 0: m for m in search.by_inputs(Page("_", text=text), NO_FIELDS, None, 1)}
        with archive.read() as db:
            evidence = evidence_of(db, list(matches))
        for serial, match in matches.items():
            if serial in evidence:
                best[match.id] = max(_twin_similarity(own, evidence[serial], threshold), best.get(match.id, 0))
            elif match.similarity == 1:  # the same words
                best[match.id] = 1.0
            elif match.similarity >= threshold:
                advice = "lshdedup: %s looks alike, and has no evidence to confirm that; run `lshdedup migrate %s`."
                logging.getLogger("lshdedup").warning(advice, match.id, archive.name)
    pages = read_pages(archive, (id for id, similarity in best.items() if similarity))
    return {
        SimilarEntry(id, "", PUBLISHED, best[id]): _as_entry(page, post.normalization) for id, page in pages.items()
    }


def _twin_similarity(first: Evidence, second: Evidence, threshold: float) -> float:
    """0 unless the pages are twins."""
    if not len(first) or not len(second):
        return 0
    verdict = judge(first, second, threshold, False)
    return verdict.similarity if verdict.similarity >= threshold and not verdict.rule else 0


def _as_entry(page: StoredPage, normalization: int) -> Entry:
    sha256 = (page.sha256 or b"").hex()
    return Entry(
        page.id, "", PUBLISHED, page.title or None, sha256, normalization, [], None, None, page.at, page.last_seen
    )


def store_visible(db: "Database", ids: list[str], seen: list[Visible]) -> None:
    """Keep the signature of what a reader sees of these entries."""
    put_texts(db, ids, [each.html for each in seen], signatures_of([each.text for each in seen]))


def complete_visible(db: "Database") -> None:
    """Entries lack that signature after an upgrade from format 1, and after a migration to other settings."""
    while bodies := bodies_without_text(db):
        rules = stored_rules(read_meta(db)["rules"])
        seen = visible_texts([(body, looks_like_html(body)) for _, body in bodies], rules)
        store_visible(db, [id for id, _ in bodies], seen)


def _values(signatures: list[bytes]) -> NDArray[np.uint16]:
    return np.frombuffer(b"".join(signatures), np.uint16).reshape(-1, SIGNATURE_LENGTH)
