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

# Of equally similar pages, one of the earlier kind is named. A commit turns pending pages into stored ones, so a kind
# between those two would make the canonical depend on when the commit came.
STORED, PENDING, ADDED = range(3)


class Candidate(NamedTuple):
    estimate: float
    same_label: bool
    kind: int
    number: int  # among those of its kind, in order of arrival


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


def likeliest_first(candidate: Candidate) -> tuple[float, bool, int, int]:
    return -candidate.estimate, not candidate.same_label, candidate.kind, candidate.number


def mains_of(pages: Sequence[Compared]) -> Mains:
    evidence = np.concatenate([page.evidence for page in pages])
    lengths = np.array([len(page.evidence) for page in pages])
    profiles = np.zeros(len(pages), PROFILE)
    profiles["key"] = [page.signatures.keys[page.main] for page in pages]
    profiles["words"] = [page.signatures.words[page.main] for page in pages]
    for name in ("guard", "content", "text"):
        profiles[name] = [getattr(page, name) for page in pages]
    profiles["is_html"] = read_headers(evidence, lengths)["flags"] & HTML
    values = np.array([page.signatures.values[page.main] for page in pages])
    return Mains(values, profiles, evidence, np.append(0, lengths.cumsum()), exact=True, cross_check=False)


def choose_twin(mains: Mains, candidates: Sequence[Candidate], threshold: float) -> tuple[int, float] | None:
    """The place of the twin and its similarity. `mains` holds the candidates, then the page, and then any others."""
    ranks = np.array([each.kind << 32 | each.number for each in candidates])
    estimates, places = np.array([each.estimate for each in candidates]), np.arange(len(candidates))
    found = Matches.none(len(mains.profiles) - len(candidates))
    best_twins(mains, ranks, np.zeros_like(places), places, estimates, threshold, found)
    return (found.partner.item(0), found.similarity.item(0)) if found.has_twin[0] else None
