"""The kept pages that an offered one may duplicate, laid out for the loop by which `--against` chooses a twin."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lshdedup.index.search.band_lookup import Signatures
from lshdedup.matching.clustering import best_twins
from lshdedup.matching.greedy import Matches
from lshdedup.matching.mains import PROFILE, Mains
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import HTML, read_headers

# A rank is one of these plus a page's number. Of equally similar pages, that of the lower rank is named. A commit turns
# pending pages into stored ones, so a kind between those two would make the canonical depend on when the commit came.
STORED, PENDING, ADDED = (kind << 32 for kind in range(3))

Candidate = tuple[float, bool, int]  # its estimate, whether it has the page's title, and its rank


class Compared(NamedTuple):
    """What a comparison needs of one page. `guard`, `content` and `text` are as in matching/mains.pxd."""

    id: str
    signatures: Signatures
    main: int  # its row there
    evidence: Evidence
    guard: int
    content: int
    text: int = 0
    serial: int | None = None  # if it is stored


def mains_of(pages: Sequence[Compared]) -> Mains:
    evidence, lengths = np.concatenate([p.evidence for p in pages]), np.array([len(p.evidence) for p in pages])
    rows = [(p.signatures.keys[p.main], p.signatures.words[p.main], p.guard, 0, p.content, p.text, 0, 0) for p in pages]
    profiles, values = np.array(rows, PROFILE), np.array([page.signatures.values[page.main] for page in pages])
    profiles["is_html"] = read_headers(evidence, lengths)["flags"] & HTML
    return Mains(values, profiles, evidence, np.append(0, lengths.cumsum()), exact=True, cross_check=False)


def choose_twin(mains: Mains, candidates: Sequence[Candidate], threshold: float) -> tuple[int, float] | None:
    """The place of the twin and its similarity. `mains` holds the candidates, then the page, and then any others."""
    estimates, _, ranks = map(np.array, zip(*candidates, strict=True))
    places, found = np.arange(len(ranks)), Matches.none(len(mains.profiles) - len(ranks))
    best_twins(mains, ranks, np.zeros_like(places), places, estimates, threshold, found)
    return (found.partner.item(0), found.similarity.item(0)) if found.has_twin[0] else None
