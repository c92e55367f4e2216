"""An offered page, sketched just far enough for its verdict."""

from functools import cached_property

import numpy as np

from lshdedup.index.ingest.offers.rivals import Compared
from lshdedup.index.ingest.visits import now
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.files import KEPT
from lshdedup.index.store.details import details_key
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.summaries import Summary
from lshdedup.matching.mains import content_key
from lshdedup.pages import Record, content_hash, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence.page import read_headers
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.pages import evidence_of_text
from lshdedup.sketches.workers import sketch_page


class Offered:
    """A plain text has no `sketches` yet: most of their cost is the same for one text as for many, so they wait."""

    def __init__(self, record: Record, plan: Plan) -> None:
        self.record, self._plan, self.sha256 = record, plan, content_hash(record.content or "")
        self.rules, self.content = rules_version(plan.rules, record.kind, record.site), content_key(self.sha256)
        self.sketches: Sketches | None = None
        is_plain = record.kind == "text" and not plan.rules.has_patterns
        body = read_body(record.content or "", record.content_type) if is_plain else None
        if body and not body.front_matter:
            words, keys, values, *_ = sketch_texts([raw_bytes(body.text)], plan.settings)
            self._text, self.main, self.guard, self.label = body.text, 0, 0, 0
        else:
            page = self.sketches = sketch_page(record, plan)
            words, keys, values = page.words, page.keys, page.signatures
            self.main, self.guard = page.slots.item(0, MAIN), page.guards.item(0)
            self.label = read_headers(page.evidence, np.array([len(page.evidence)]))["title"].item()
        self.signatures = Signatures(shorten(values), keys, words)
        self.has_words = self.main != NO_REGION and words.item(self.main) > 0
        self.kept_row = np.array([(self.main, 0, 0, self.guard, self.label, self.content)], KEPT)

    def estimate(self, others: Signatures, main: int, guard: int, content: int) -> float:
        """Its similarity to a page with this main, guard and content."""
        if content == self.content:
            return 1.0
        return self.signatures.estimate(self.main, others, main) if guard == self.guard else 0.0

    @cached_property
    def compared(self) -> Compared:
        evidence = self.sketches.evidence if self.sketches else evidence_of_text(self._text)
        return Compared(self.record.id, self.signatures, self.main, evidence, self.guard, self.content)

    @cached_property
    def summary(self) -> Summary:
        page = self.sketches = self.sketches or sketch_page(self.record, self._plan)
        regions = [None if slot == NO_REGION else page.digests[slot] for slot in page.slots[0].tolist()]
        at, details = now() if self.record.at is None else self.record.at, details_key(raw_bytes(page.details[0]))
        shown = page.titles[0], page.descriptions[0], page.robots[0], page.canonical_urls[0]
        return Summary(regions, self.record.id, at, self.sha256, self.rules, details, *shown, self.guard)
