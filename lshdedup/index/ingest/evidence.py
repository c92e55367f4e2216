"""The evidence of stored versions: as it was stored, or else made from their kept text."""

import numpy as np

from lshdedup.index.store.evidence import has_texts, read_evidence
from lshdedup.index.store.pages import read_regions
from lshdedup.index.store.versions import Numbers, Version, load_versions
from lshdedup.regions import roles as r
from lshdedup.regions.layout import Layout, lay_out_document
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.evidence import Evidence, laid_out_text
from lshdedup.sketches.evidence.packing import pack, restore_evidence
from lshdedup.sketches.evidence.page import HTML, LEAD_WORDS
from lshdedup.sql import Database
from lshdedup.tokens import tokenise

ZONES = (r.NAMED, r.EDGE, r.IN_MAIN, r.NAMED, r.EDGE)  # of each region; a header or an aside may be the content's own


def evidence_of(db: Database, serials: Numbers) -> dict[int, Evidence]:
    """For those of these versions that can be compared exactly."""
    found = {serial: restore_evidence(packed) for serial, packed in read_evidence(db, serials).items()}
    lacking = np.setdiff1d(serials, list(found)).astype(np.int32)
    versions = load_versions(db, lacking) if len(lacking) and has_texts(db) else []
    regions = read_regions(db, (number for each in versions for number in each.regions if number != NO_REGION))
    for page in versions:
        texts = [regions[number].text or "" if number in regions else "" for number in page.regions]
        if texts[MAIN] and not page.guard:  # text cannot replace a guard
            layout, flags = _layout(page, texts), np.array([HTML * (page.kind == "html")])
            text = laid_out_text(page.title or "", layout) if layout else texts[MAIN].encode()
            found[page.serial] = pack(tokenise([text]), np.zeros(1, np.int64), flags, [layout])[0]
    return found


def _layout(page: Version, texts: list[str]) -> Layout | None:
    """Text has lost its headings, links and pictures. A short first line of main is taken for its headline."""
    if page.kind != "html":
        return lay_out_document([page.title], texts[MAIN].encode()) if page.title else None
    blocks, roles = [], []
    for text, zone in zip(texts, ZONES, strict=True):
        lines = text.encode().replace(r.END, b" ").split(b"\n") if text else []
        opens = zone == r.IN_MAIN and len(lines) > 1 and len(lines[0].split()) < LEAD_WORDS
        blocks += lines
        roles += [zone | r.HEADING * (opens and number == 0) for number in range(len(lines))]
    return Layout(b"".join(block + r.END for block in blocks), np.array(roles, np.uint16), np.empty(0, np.int64))
