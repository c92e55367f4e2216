"""Finding the entries whose bodies are nearly a given one."""

from typing import TYPE_CHECKING

import numpy as np

from lshdedup.ledger.bodies import Post
from lshdedup.ledger.rows import SimilarEntry
from lshdedup.settings import SIGNATURE_LENGTH
from lshdedup.store.ledger import read_bodies, read_signatures

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

MARGIN = 0.2  # 4.5 standard errors of the estimate at its worst, so that chance hides no match


def similar_entries(db: "Database", id: str, post: Post, threshold: float) -> list[SimilarEntry]:
    """Other entries at or above the threshold, best first. Signatures choose candidates, and bodies decide."""
    if not post.signature:
        return []
    others = read_signatures(db, without=id)
    values = np.frombuffer(b"".join(signature for _, signature in others), np.uint16).reshape(-1, SIGNATURE_LENGTH)
    estimates = (values == np.frombuffer(post.signature, np.uint16)).mean(axis=1)
    candidates = [others[row][0] for row in np.flatnonzero(estimates >= threshold - MARGIN)]
    if not candidates:
        return []
    from lshdedup.comparing.exact import text_similarity

    found = [
        SimilarEntry(other, owner, state, text_similarity(post.body, body))
        for other, owner, state, body in read_bodies(db, candidates)
    ]
    return sorted((e for e in found if e.similarity >= threshold), key=lambda entry: (-entry.similarity, entry.id))
