"""An offered page, sketched just far enough for its verdict."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.ingest.offers.rivals import Compared
from lshdedup.index.ingest.visits import now
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.bands import Shape
from lshdedup.index.search.files import KEPT
from lshdedup.index.store.details import details_key
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.summaries import Summary
from lshdedup.matching.mains import content_key
from lshdedup.pages import Record, content_hash, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import read_headers
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.pages import evidence_of_text, region_digest
from lshdedup.sketches.workers import sketch_page


class Offered:
    """A plain text has no `sketches` yet: most of their cost is the same for one text as for many, so they wait.

    `main` has one signature, of so many `words`. `guard`, `label` and `content` are as in matching/mains.pxd.
    """

    def __init__(self, record: Record, plan: Plan) -> None:
        self.record, self._rules = record, plan.rules
        self.sketches: Sketches | None = None
        self.error: str | None = None
        self.words = self.guard = self.label = 0
        self.sha256 = content_hash(record.content or "")
        self.content = content_key(self.sha256)
        body = read_body(record.content or "") if record.kind == "text" and not plan.rules.has_patterns else None
        if body and not body.front_matter:
            self._text = body.text
            words, keys, signatures, _, _ = sketch_texts([raw_bytes(body.text)], plan.settings)
            self.main, self.words = Signatures(shorten(signatures), keys, words), words.item()
            return
        sketches = self.sketches = sketch_page(record, plan)
        self.error, main = sketches.errors[0], sketches.slots.item(0, MAIN)
        if main != NO_REGION:
            row, self.words = slice(main, main + 1), sketches.words.item(main)
            self.main = Signatures(shorten(sketches.signatures[row]), sketches.keys[row], sketches.words[row])
            self.guard = sketches.guards.item(0)
            self.label = read_headers(self.evidence, np.array([len(self.evidence)]))["title"].item()

    @cached_property
    def evidence(self) -> Evidence:
        return self.sketches.evidence if self.sketches else evidence_of_text(self._text)

    def compared(self, with_text: bool = False) -> Compared:
        text = self.summary.text_key if with_text else 0
        return Compared(self.record.id, self.main, 0, self.evidence, self.guard, self.content, text)

    @cached_property
    def frame(self) -> set[bytes]:
        """The digests of its regions other than main."""
        return {digest for part, digest in enumerate(self.summary.regions) if digest and part != MAIN}

    def kept_keys(self, shape: Shape) -> NDArray[np.uint64]:
        row = np.array([(0, 0, self.guard, self.label, self.content)], KEPT)
        return self.main.kept_keys([0], row, *shape).ravel()

    def estimate(self, others: Signatures, region: int, content: int) -> float:
        """Its similarity to a page with this main and content."""
        return 1.0 if content == self.content else self.main.estimate(0, others, region)

    @cached_property
    def summary(self) -> Summary:
        record, sketches = self.record, self.sketches
        at = now() if record.at is None else record.at
        if sketches is None:
            regions: list[bytes | None] = [None] * len(REGIONS)
            regions[MAIN] = None if self._text.isspace() else region_digest(raw_bytes(self._text), False)
            return Summary(at, self.sha256, "", regions, details_key(b""), "", "", "", "", 0)
        return Summary(
            at,
            self.sha256,
            rules_version(self._rules, record.kind, record.site),
            [None if slot == NO_REGION else sketches.digests[slot] for slot in sketches.slots[0].tolist()],
            details_key(raw_bytes(sketches.details[0])),
            sketches.titles[0],
            sketches.descriptions[0],
            sketches.robots[0],
            sketches.canonical_urls[0],
            sketches.guards.item(0),
        )
