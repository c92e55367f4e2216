"""From a batch of records to its sketches."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import urljoin

import numpy as np

from lshdedup.errors import PageError
from lshdedup.pages import Record, content_hash
from lshdedup.regions.body import read_body
from lshdedup.settings import MAIN, REGIONS, format_size
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.minhash import sketch_texts
from lshdedup.sources import load
from lshdedup.tokens.forms import normalised

THIN_WORDS = 10  # an HTML page with fewer in main is judged by all that it shows


@dataclass(slots=True)
class _Reading:
    texts: Sequence[bytes] = (b"",) * len(REGIONS)
    error: str | None = None
    sha256: bytes | None = None
    body_sha256: bytes | None = None
    title: str = ""
    description: str = ""
    robots: str = ""
    canonical_url: str = ""
    is_html: bool = False
    images: bytes = b""
    fallback: bool = False


def sketch_records(records: list[Record], plan: Plan, starting: Callable[[int], None] | None = None) -> Sketches:
    """Sketch pages in this process. `starting` hears each page's place before it is read, then the batch's length."""
    pages = []
    for place, record in enumerate(records):
        if starting:
            starting(place)
        pages.append(_read(record, plan))
    if starting:
        starting(len(records))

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

    words, keys, signatures, shingles, offsets = sketch_texts([text for text, _ in regions], plan.settings)
    guards = [
        _guard(page) if page.is_html and (page.fallback or slot == NO_REGION or words[slot] < THIN_WORDS) else 0
        for page, slot in zip(pages, slots[:, MAIN].tolist(), strict=True)
    ]
    return Sketches(
        records=records,
        errors=[page.error for page in pages],
        sha256=[page.sha256 for page in pages],
        body_sha256=[page.body_sha256 for page in pages],
        titles=[page.title for page in pages],
        descriptions=[page.description for page in pages],
        robots=[page.robots for page in pages],
        canonical_urls=[page.canonical_url for page in pages],
        guards=np.array(guards, np.uint64),
        slots=slots,
        digests=[_digest(*region) for region in regions] if plan.digests else [],
        words=words,
        keys=keys,
        signatures=signatures,
        texts=[_shown(*region) for region in regions] if plan.text else [],
        shingles=shingles if plan.shingles else np.empty(0, np.uint64),
        offsets=offsets if plan.shingles else np.zeros_like(offsets),
    )


def _read(record: Record, plan: Plan) -> _Reading:
    if record.kind == "error":
        return _Reading(error=record.error)
    try:
        content = load(record, plan.limits)
        page = _read_html(content, record, plan) if record.kind == "html" else _read_text(content, record, plan)
    except PageError as error:
        return _Reading(error=str(error))
    except MemoryError:
        return _Reading(error=_too_much_memory(plan))
    if plan.digests:
        page.sha256 = content_hash(content)
    return page


def _too_much_memory(plan: Plan) -> str:
    return f"parsing needs more than {format_size(plan.limits.page_memory)} of memory (--page-memory)"


def _read_html(content: bytes | str, record: Record, plan: Plan) -> _Reading:
    from selectolax.lexbor import SelectolaxError

    from lshdedup.regions.html import split_html

    try:
        split = split_html(content, record.content_type, record.url, record.site, plan.rules)
    except SelectolaxError as error:  # any bytes are HTML, so only an allocation can have failed
        raise MemoryError from error
    return _Reading(
        split.texts,
        title=split.title,
        description=split.description,
        robots=split.robots,
        canonical_url=_resolved(split.canonical_url, record.url),
        is_html=True,
        images=split.images,
        fallback=split.fallback,
    )


def _resolved(link: str, base: str | None) -> str:
    try:
        return urljoin(base, link) if base and link else link
    except ValueError:
        return link


def _read_text(content: bytes | str, record: Record, plan: Plan) -> _Reading:
    body = read_body(content, record.content_type)
    data = body.text.encode("utf-8", "replace")
    page = _Reading((b"", b"", b"" if body.text.isspace() else data, b"", b""))
    if plan.digests:
        page.body_sha256 = hashlib.sha256(data).digest()
    if body.front_matter:
        page.title, page.description = body.field("title"), body.field("description")
    return page


def _digest(text: bytes, is_html: bool) -> bytes:
    text = text.replace(b"\0", b" ") if is_html else " ".join(text.decode().split()).encode()
    return hashlib.sha256(text if text.isascii() else normalised("NFC", text).encode()).digest()


def _shown(text: bytes, is_html: bool) -> str:
    lines = text.replace(b"\0", b"\n") if is_html else text.strip(b"\n")
    return normalised("NFC", lines)


def _guard(page: _Reading) -> int:
    shown = [page.title.encode("utf-8", "replace"), page.images, *(_digest(text, True) for text in page.texts)]
    return int.from_bytes(hashlib.sha256(b"\1".join(shown)).digest()[:8]) | 1
