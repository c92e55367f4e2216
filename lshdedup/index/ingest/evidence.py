"""The evidence of stored versions: as it was stored, or else made from their kept text."""

import numpy as np
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.evidence import KeptText, Serials, read_evidence, read_kept_texts
from lshdedup.regions import roles as r
from lshdedup.regions.layout import Layout, lay_out_document
from lshdedup.settings import MAIN
from lshdedup.sketches.evidence import Evidence, laid_out_text
from lshdedup.sketches.evidence.packing import pack, restore_evidence
from lshdedup.sketches.evidence.page import HTML, LEAD_WORDS
from lshdedup.tokens import tokenise

ZONES = (r.NAMED, r.EDGE, r.IN_MAIN, r.NAMED, r.EDGE)  # of each region; a header or an aside may be the content's own


def evidence_of(db: Database, serials: Serials) -> dict[int, Evidence]:
    """For those of these versions that can be compared exactly."""
    found = {serial: restore_evidence(packed) for serial, packed in read_evidence(db, serials).items()}
    if kept := read_kept_texts(db, np.setdiff1d(serials, list(found))):
        layouts = list(map(_layout, kept))
        texts = [
            laid_out_text(page.title, layout) if layout else page.texts[MAIN].encode()
            for page, layout in zip(kept, layouts, strict=True)
        ]
        flags = np.array([HTML * page.is_html for page in kept], np.int64)
        evidence, offsets = pack(tokenise(texts), np.arange(len(kept)), flags, layouts)
        found.update(zip((page.serial for page in kept), np.split(evidence, offsets[1:-1]), strict=True))
    return found


def _layout(page: KeptText) -> Layout | None:
    """Text has lost its headings, links and pictures. A short first line of main is taken for its headline."""
    if not page.is_html:
        return lay_out_document([page.title], page.texts[MAIN].encode()) if page.title else None
    blocks, roles = [], []
    for text, zone in zip(page.texts, ZONES, strict=True):
        lines = text.encode().replace(r.END, b" ").split(b"\n") if text else []
        opens = zone == r.IN_MAIN and len(lines) > 1 and len(lines[0].split()) < LEAD_WORDS
        blocks += lines
        roles += [zone | r.HEADING * (opens and number == 0) for number in range(len(lines))]
    return Layout(b"".join(block + r.END for block in blocks), np.array(roles, np.uint16), np.empty(0, np.int64))
