"""Finding the entries whose bodies are nearly a given one."""

from typing import TYPE_CHECKING

import numpy as np

from lshdedup.ledger.bodies import Post
from lshdedup.ledger.rows import SimilarEntry
from lshdedup.settings import SIGNATURE_LENGTH, Settings

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

MARGIN = 0.2  # 4.5 standard errors of the estimate at its worst, so that chance hides no match
BODIES_AT_ONCE = 256


def similar_entries(db: "Database", id: str, post: Post, threshold: float) -> list[SimilarEntry]:
    """Other entries at or above the threshold, best first. Signatures choose candidates, and bodies decide."""
    if not post.signature:
        return []
    others = db.execute("SELECT id, signature FROM ledger_entries WHERE id <> ? AND signature <> ''", [id]).fetchall()
    values = np.frombuffer(b"".join(signature for _, signature in others), np.uint16).reshape(-1, SIGNATURE_LENGTH)
    estimates = (values == np.frombuffer(post.signature, np.uint16)).mean(axis=1)
    candidates = [others[row][0] for row in np.flatnonzero(estimates >= threshold - MARGIN)]
    if not candidates:
        return []
    db.execute(
        "SELECT id, owner, state, body FROM ledger_entries WHERE id IN (SELECT unnest(?::VARCHAR[]))", [candidates]
    )
    own = _shingles(post.body)
    found = []
    while entries := db.fetchmany(BODIES_AT_ONCE):
        for other, owner, state, body in entries:
            theirs = _shingles(body)
            shared = len(np.intersect1d(own, theirs, assume_unique=True))
            found.append(SimilarEntry(other, owner, state, shared / (len(own) + len(theirs) - shared)))
    return sorted((e for e in found if e.similarity >= threshold), key=lambda entry: (-entry.similarity, entry.id))


def _shingles(body: str) -> np.ndarray:
    from lshdedup.sketches.minhash import sketch_texts

    return np.unique(sketch_texts([body.encode()], Settings())[3])
