"""From a batch of records to its sketches."""

import hashlib
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lshdedup.pages import Record, raw_bytes
from lshdedup.regions.layout import laid_out_text
from lshdedup.regions.roles import IN_MAIN, ZONE
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.packing import pack
from lshdedup.sketches.evidence.page import THIN_WORDS
from lshdedup.sketches.exclusion import excluded_by
from lshdedup.sketches.minhash import sketch_words
from lshdedup.sketches.reading import PageText, read_batch, shown_text
from lshdedup.sketches.winnowing import winnow
from lshdedup.tokens import Tokens, tokenise
from lshdedup.tokens.forms import normalised

ESTIMATED_WORDS = 300  # comparing the symbols of longer texts would add a quarter to the time of `--estimate`


def sketch_records(records: list[Record], plan: Plan, may_build_tree: bool = True) -> Sketches:
    """Sketch pages in this process, with no limits."""
    return replace(sketch_pages(read_batch(records, plan, lambda place: None, may_build_tree), plan), records=records)


def sketch_pages(pages: list[PageText], plan: Plan) -> Sketches:
    """The result lacks their records, which a worker need not send back."""
    slots = np.full((len(pages), len(REGIONS)), NO_REGION, np.int32)
    regions: list[tuple[bytes, bool]] = []
    known: dict[tuple[bytes, bool], int] = {}
    for part in range(len(REGIONS)) if plan.all_regions else (MAIN,):
        column = []
        for page in pages:
            region = (page.texts[part], page.is_html)
            # Frames repeat and are worth looking up. Hashing every main to find a few copies costs more than it saves.
            slot = (
                NO_REGION if not region[0] else len(regions) if part == MAIN else known.setdefault(region, len(regions))
            )
            if slot == len(regions):
                regions.append(region)
            column.append(slot)
        slots[:, part] = column

    mains, texts = slots[:, MAIN].tolist(), [text for text, _ in regions]
    shown = mains.copy()  # for each page, which of the texts holds all that it shows
    if plan.evidence or plan.exclude:
        for place, page in enumerate(pages):
            if page.layout:
                shown[place] = len(texts)
                texts.append(laid_out_text(page.title, page.layout))
    tokens = tokenise(texts)
    evidence, offsets = _evidence(tokens, np.array(shown, np.int64), len(regions), pages, plan)
    excluded_by = _excluded_by(tokens, mains, shown, pages, plan)
    passages = [b""] * len(regions)
    for slot in set(mains) - {NO_REGION} if plan.passages else ():
        passages[slot] = winnow(tokens.words[tokens.offsets[slot] : tokens.offsets[slot + 1]])
    words, keys, signatures, *_ = sketch_words(tokens.words, tokens.offsets[: len(regions) + 1], plan.settings)
    counts = [*words.tolist(), 0]  # the last is that of NO_REGION
    return Sketches(
        records=[],
        errors=[page.error for page in pages],
        sha256=[page.sha256 for page in pages],
        body_sha256=[page.body_sha256 for page in pages],
        titles=[page.title for page in pages],
        descriptions=[page.description for page in pages],
        robots=[page.robots for page in pages],
        canonical_urls=[page.canonical_url for page in pages],
        details=[page.details for page in pages],
        excluded_by=excluded_by,
        markdown=[page.markdown for page in pages],
        pieces=[page.pieces for page in pages],
        spans=np.column_stack([offsets[:-1], offsets[1:]]),
        guards=np.array([_guard(page, counts[slot]) for page, slot in zip(pages, mains, strict=True)], np.uint64),
        slots=slots,
        digests=[region_digest(*region) for region in regions] if plan.digests else [],
        words=words,
        keys=keys,
        signatures=signatures,
        texts=[shown_text(*region) for region in regions] if plan.text else [],
        evidence=evidence,
        passages=passages,
    )


def _evidence(
    tokens: Tokens, shown: NDArray[np.int64], region_count: int, pages: list[PageText], plan: Plan
) -> tuple[Evidence, NDArray[np.int64]]:
    if not plan.evidence:
        return np.empty(0, np.int64), np.zeros(len(pages) + 1, np.int64)
    if plan.estimate:
        is_long = np.append(np.diff(tokens.offsets), 0)[shown] > ESTIMATED_WORDS
        shown[is_long & (shown < region_count)] = NO_REGION
    return pack(tokens, shown, np.array([page.flags for page in pages], np.int64), [page.layout for page in pages])


def evidence_of_text(text: str) -> Evidence:
    """That of one plain text, without its sketches."""
    first = np.zeros(1, np.int64)
    return pack(tokenise([raw_bytes(text)]), first, first, [None])[0]


def _excluded_by(
    tokens: Tokens, mains: list[int], shown: list[int], pages: list[PageText], plan: Plan
) -> list[str | None]:
    """A question is in the corpus even if it stands in a comment or a title, so all that a page shows is tested.

    So is main alone, in which a question is whole again if an advertisement stood in the middle of it.
    """
    if plan.exclude is None:
        return [None] * len(pages)
    wanted = {*shown, *(slot for slot, page in zip(mains, pages, strict=True) if _is_interrupted(page))} - {NO_REGION}
    found = excluded_by(plan.exclude, tokens.words, tokens.offsets, list(wanted))
    return [found.get(main) or found.get(whole) for main, whole in zip(mains, shown, strict=True)]


def _is_interrupted(page: PageText) -> bool:
    """Whether other blocks stand between those of main."""
    return page.layout is not None and b"\0" in (page.layout.roles & ZONE == IN_MAIN).tobytes().strip(b"\0")


def region_digest(text: bytes, is_html: bool) -> bytes:
    text = text.replace(b"\0", b" ") if is_html else " ".join(text.decode().split()).encode()
    return hashlib.sha256(text if text.isascii() else normalised("NFC", text).encode()).digest()


def _guard(page: PageText, words: int) -> int:
    """A hash of all that a page shows, if its main is too little to go by; otherwise 0."""
    if not page.layout or words >= THIN_WORDS:
        return 0
    text = region_digest(page.layout.text, True)
    shown = [page.title.encode("utf-8", "replace"), page.layout.targets.tobytes(), text]
    return int.from_bytes(hashlib.sha256(b"\1".join(shown)).digest()[:8]) | 1
