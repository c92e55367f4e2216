"""Finding the entries, and the pages of an index, that are nearly a given post."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.store.database import Store
from lshdedup.index.store.ledger import bodies_without_text, put_texts, read_compared, read_signatures, signatures_of
from lshdedup.index.store.meta import read_meta
from lshdedup.index.store.pages import StoredPage, read_pages
from lshdedup.index.store.rules import stored_rules
from lshdedup.ledger.bodies import Post
from lshdedup.ledger.rows import Entry, SimilarEntry
from lshdedup.ledger.states import PUBLISHED
from lshdedup.ledger.visible import Visible, looks_like_html, visible_texts
from lshdedup.matching.comparing.exact import text_similarity
from lshdedup.pages import Page
from lshdedup.settings import MAIN, SIGNATURE_LENGTH

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

MARGIN = 0.2  # 4.5 standard errors of the estimate at its worst, so that chance hides no match


def similar_entries(db: "Database", id: str, post: Post, seen: Visible, threshold: float) -> list[SimilarEntry]:
    """Other entries at or above the threshold. Signatures choose candidates, and texts decide.

    Two Markdown posts are compared by their bodies. If either is HTML, both count as a reader sees them.
    """
    texts = post.body, seen.text
    signatures = post.signature, signatures_of([seen.text])[0]
    others = [row for row in read_signatures(db, id, seen.html) if signatures[row[1]]]
    own = _values([signatures[visible] for _, visible, _ in others])
    estimates = (_values([signature for _, _, signature in others]) == own).mean(axis=1)
    candidates = [others[row][0] for row in np.flatnonzero(estimates >= threshold - MARGIN)]
    found = (
        SimilarEntry(other, owner, state, text_similarity(texts[visible], text))
        for other, owner, state, visible, text in read_compared(db, candidates, seen.html)
    )
    return [entry for entry in found if entry.similarity >= threshold]


def similar_pages(archive: Store, post: Post, threshold: float) -> dict[SimilarEntry, Entry]:
    """The pages of an index at or above the threshold, each also in the form that a refusal describes.

    Similarity is exact where the index kept the text, and an estimate elsewhere.
    """
    from lshdedup.index.search.freshness import CurrentTables
    from lshdedup.index.search.queries import NO_FIELDS
    from lshdedup.index.search.similar import Search

    tables = CurrentTables(archive)
    [seen] = visible_texts([(post.body, post.html)], tables.rules)
    texts = {seen.text} if post.html else {seen.text, post.body}  # the archive may hold HTML or Markdown
    search = Search(tables.get(), max(threshold - MARGIN, threshold / 2), None, MAIN)
    matches = [(text, match) for text in texts for match in search.by_inputs(Page("_", text=text), NO_FIELDS, None, 1)]
    pages = read_pages(archive, (match.id for _, match in matches))
    best: dict[str, float] = {}
    for text, match in matches:
        if match.id in pages and (main := pages[match.id].regions.get("main")):  # unless it has just been removed
            similarity = match.similarity if main.text is None else text_similarity(text, main.text)
            best[match.id] = max(similarity, best.get(match.id, 0))
    alike = (SimilarEntry(id, "", PUBLISHED, similarity) for id, similarity in best.items() if similarity >= threshold)
    return {each: _as_entry(pages[each.id], post.normalization) for each in alike}


def _as_entry(page: StoredPage, normalization: int) -> Entry:
    sha256 = (page.sha256 or b"").hex()
    return Entry(
        page.id, "", PUBLISHED, page.title or None, sha256, normalization, [], None, None, page.at, page.last_seen
    )


def store_visible(db: "Database", bodies: list[tuple[str, str]], seen: list[Visible]) -> None:
    """Keep what a reader sees of these entries, which are given by id and body."""
    texts = [None if each.text == body else each.text for (_, body), each in zip(bodies, seen, strict=True)]
    signatures = signatures_of([each.text for each in seen])
    put_texts(db, [id for id, _ in bodies], [each.html for each in seen], texts, signatures)


def complete_visible(db: "Database") -> None:
    """Entries lack their visible text after an upgrade from format 1, and after a migration to other settings."""
    while bodies := bodies_without_text(db):
        rules = stored_rules(read_meta(db)["rules"])
        store_visible(db, bodies, visible_texts([(body, looks_like_html(body)) for _, body in bodies], rules))


def _values(signatures: list[bytes]) -> NDArray[np.uint16]:
    return np.frombuffer(b"".join(signatures), np.uint16).reshape(-1, SIGNATURE_LENGTH)
