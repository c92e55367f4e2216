"""From a batch of records to its sketches."""

import hashlib
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lshdedup.pages import Record, raw_bytes
from lshdedup.regions.roles import IN_MAIN, ZONE
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.evidence import Evidence, laid_out_text
from lshdedup.sketches.evidence.packing import pack
from lshdedup.sketches.evidence.page import GUESS, HTML, LANGUAGE_SHIFT, SCRIPTED, THIN_WORDS
from lshdedup.sketches.exclusion import excluded_by
from lshdedup.sketches.minhash import sketch_words
from lshdedup.sketches.reading import PageText, read_batch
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

    laid_out = [
        laid_out_text(page.title, page.layout) for page in pages if page.layout and (plan.evidence or plan.exclude)
    ]
    tokens = tokenise([text for text, _ in regions] + laid_out)
    evidence, spans = _evidence(tokens, len(regions), slots[:, MAIN], pages, plan)
    hashed = tokens.words[: tokens.offsets[len(regions)]], tokens.offsets[: len(regions) + 1]
    passages, passage_offsets = _passages(*hashed, slots[:, MAIN], plan)
    excluded_by = _excluded_by(tokens, len(regions), slots[:, MAIN], pages, plan)
    words, keys, signatures, *_ = sketch_words(*hashed, plan.settings)
    guards = [
        _guard(page, 0 if slot == NO_REGION else int(words[slot]))
        for page, slot in zip(pages, slots[:, MAIN].tolist(), strict=True)
    ]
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
        markdown=[_markdown(page) for page in pages] if plan.markdown else [""] * len(pages),
        pieces=[page.pieces for page in pages],
        spans=spans,
        guards=np.array(guards, np.uint64),
        slots=slots,
        digests=[region_digest(*region) for region in regions] if plan.digests else [],
        words=words,
        keys=keys,
        signatures=signatures,
        texts=[_shown(*region) for region in regions] if plan.text else [],
        evidence=evidence,
        passages=passages,
        passage_offsets=passage_offsets,
    )


def _evidence(
    tokens: Tokens, first_laid_out: int, mains: NDArray[np.int32], pages: list[PageText], plan: Plan
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    if not plan.evidence:
        return np.empty(0, np.int64), np.zeros((len(pages), 2), np.int64)
    texts, flags = mains.astype(np.int64), np.zeros(len(pages), np.int64)
    if plan.estimate:
        texts[np.append(np.diff(tokens.offsets), 0)[texts] > ESTIMATED_WORDS] = NO_REGION
    laid_out = ((place, page, page.layout) for place, page in enumerate(pages) if page.layout)
    for text, (place, page, layout) in enumerate(laid_out, first_laid_out):
        kind = HTML * page.is_html | GUESS * page.guess | SCRIPTED * layout.scripted
        texts[place], flags[place] = text, kind | layout.language << LANGUAGE_SHIFT
    evidence, offsets = pack(tokens, texts, flags, [page.layout for page in pages])
    return evidence, np.column_stack([offsets[:-1], offsets[1:]])


def evidence_of_text(text: str) -> Evidence:
    """That of one plain text, without its sketches."""
    first = np.zeros(1, np.int64)
    return pack(tokenise([raw_bytes(text)]), first, first, [None])[0]


def _passages(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], mains: NDArray[np.int32], plan: Plan
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    if not plan.passages:
        return np.empty(0, np.uint8), np.zeros_like(offsets)
    wanted = np.zeros(len(offsets) - 1, np.bool_)
    wanted[mains[mains != NO_REGION]] = True
    return winnow(words, offsets, wanted)


def _excluded_by(
    tokens: Tokens, first_laid_out: int, mains: NDArray[np.int32], pages: list[PageText], plan: Plan
) -> list[str | None]:
    """A question is in the corpus even if it stands in a comment or a title, so all that a page shows is tested.

    So is main alone, in which a question is whole again if an advertisement stood in the middle of it.
    """
    if plan.exclude is None:
        return [None] * len(pages)
    wanted = [
        slot for slot, page in zip(mains.tolist(), pages, strict=True) if slot != NO_REGION and _has_own_runs(page)
    ]
    wanted += range(first_laid_out, len(tokens.offsets) - 1)
    found = excluded_by(plan.exclude, tokens.words, tokens.offsets, wanted)
    names = [found.get(slot) for slot in mains.tolist()]
    for text, place in enumerate((at for at, page in enumerate(pages) if page.layout), first_laid_out):
        names[place] = names[place] or found.get(text)
    return names


def _has_own_runs(page: PageText) -> bool:
    """Whether main has runs of words that no layout has, as when other blocks interrupt it."""
    return not page.layout or b"\0" in (page.layout.roles & ZONE == IN_MAIN).tobytes().strip(b"\0")


def region_digest(text: bytes, is_html: bool) -> bytes:
    text = text.replace(b"\0", b" ") if is_html else " ".join(text.decode().split()).encode()
    return hashlib.sha256(text if text.isascii() else normalised("NFC", text).encode()).digest()


def _shown(text: bytes, is_html: bool) -> str:
    lines = text.replace(b"\0", b"\n") if is_html else text.strip(b"\n")
    return normalised("NFC", lines)


def _markdown(page: PageText) -> str:
    """Text may be Markdown already, so it stays as it is."""
    return page.markdown if page.is_html else _shown(page.texts[MAIN], False)


def _guard(page: PageText, words: int) -> int:
    """A hash of all that a page shows, if its main is too little to go by; otherwise 0."""
    if not page.layout or words >= THIN_WORDS:
        return 0
    text = region_digest(page.layout.text, True)
    shown = [page.title.encode("utf-8", "replace"), page.layout.targets.tobytes(), text]
    return int.from_bytes(hashlib.sha256(b"\1".join(shown)).digest()[:8]) | 1
