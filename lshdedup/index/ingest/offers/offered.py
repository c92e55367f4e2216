"""An offered page, sketched just far enough for its verdict."""

from functools import cached_property

import numpy as np

from lshdedup.index.ingest.offers.rivals import Compared
from lshdedup.index.ingest.visits import now
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.files import KEPT
from lshdedup.index.search.queries import Query
from lshdedup.index.store.details import details_key
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.summaries import Summary
from lshdedup.matching.mains import content_key
from lshdedup.pages import Record, content_hash, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence.page import read_headers
from lshdedup.sketches.minhash import shorten
from lshdedup.sketches.workers import sketch_page


class Offered:
    """A plain text has no `sketches` yet: most of their cost is the same for one text as for many, so they wait."""

    def __init__(self, record: Record, plan: Plan) -> None:
        self.record, self._plan, self.sha256 = record, plan, content_hash(record.content or "")
        self.rules = rules_version(plan.rules, record.kind, record.site)
        self.sketches: Sketches | None = None
        is_plain = record.kind == "text" and not plan.rules.has_patterns
        body = read_body(record.content or "", record.content_type) if is_plain else None
        if body and not body.front_matter:
            query = Query.of_text(record.id, body.text)
            signatures, main, evidence, guard, label = query.signatures, 0, query.evidence, 0, 0
        else:
            self.sketches = page = sketch_page(record, plan)
            signatures, main = Signatures(shorten(page.signatures), page.keys, page.words), page.slots.item(0, MAIN)
            evidence, guard = page.evidence, page.guards.item(0)
            label = read_headers(evidence, np.array([len(evidence)]))["title"].item()
        assert evidence is not None
        self.compared = Compared(record.id, signatures, main, evidence, guard, content_key(self.sha256))
        self.kept_row = np.array([(main, 0, 0, guard, label, self.compared.content)], KEPT)
        self.label, self.has_words = label, main != NO_REGION and signatures.words.item(main) > 0

    def estimate(self, others: Signatures, main: int, guard: int, content: int) -> float:
        """Its similarity to a page with this main, guard and content."""
        own = self.compared
        return 1.0 if content == own.content else own.signatures.estimate(own.main, others, main) * (guard == own.guard)

    @cached_property
    def summary(self) -> Summary:
        page = self.sketches = self.sketches or sketch_page(self.record, self._plan)
        regions = [None if slot == NO_REGION else page.digests[slot] for slot in page.slots[0].tolist()]
        at, details = now() if self.record.at is None else self.record.at, details_key(raw_bytes(page.details[0]))
        shown = page.titles[0], page.descriptions[0], page.robots[0], page.canonical_urls[0]
        return Summary(regions, self.record.id, at, self.sha256, self.rules, details, *shown, self.compared.guard)
