"""An offered page, sketched just far enough for its verdict."""

from functools import cached_property

import numpy as np

from lshdedup.index.ingest.visits import now
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.store.details import details_key
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.summaries import Summary
from lshdedup.pages import Record, content_hash, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.packing import pack
from lshdedup.sketches.evidence.page import THIN_WORDS, read_headers
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.pages import region_digest
from lshdedup.sketches.workers import sketch_page
from lshdedup.tokens import tokenise

_FIRST = np.zeros(1, np.int64)


class Offered:
    """A plain text has no `sketches` yet: most of their cost is the same for one text as for many, so they wait.

    `main` has one signature, of so many `words`. `guard` and `label` are as in matching/mains.pxd.
    """

    def __init__(self, record: Record, plan: Plan) -> None:
        self.record, self._rules = record, plan.rules
        self.sketches: Sketches | None = None
        self.error: str | None = None
        self.words = self.guard = self.label = 0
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
            self.guard = sketches.guards.item(0) if self.words < THIN_WORDS else 0
            self.label = read_headers(self.evidence, np.array([len(self.evidence)]))["title"].item()

    @cached_property
    def evidence(self) -> Evidence:
        return self.sketches.evidence if self.sketches else evidence_of_text(self._text)

    @property
    def sha256(self) -> bytes:
        return self.sketches.sha256[0] or b"" if self.sketches else content_hash(self.record.content or "")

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


def evidence_of_text(text: str) -> Evidence:
    return pack(tokenise([raw_bytes(text)]), _FIRST, _FIRST, [None])[0]
