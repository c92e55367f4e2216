"""What a watcher should see of a page besides its text, as lines of `kind<TAB>value`."""

import re
from collections.abc import Iterator
from html import unescape

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.html import markup as m
from lshdedup.html import targets as g
from lshdedup.html import vocabulary as v
from lshdedup.html.addresses import document_name, picture_name, resolved
from lshdedup.html.blocks import ELEMENT, PARENT, WITHIN, scan
from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import Table
from lshdedup.regions import numba_zones as r
from lshdedup.regions.patterns import Patterns, without_matches

Detail = tuple[str, str]

# The properties of schema.org, with or without a prefix, and those that Open Graph has for the same.
OFFER = r"price|lowPrice|highPrice|priceCurrency|availability"
PROPERTY = re.compile(
    rf'(?:itemprop|property)="(?:[^"]*[ :/])?({OFFER}|price:amount|price:currency)[ "]', re.IGNORECASE
)
PROPERTY_VALUE = re.compile(r' (?:content|href|value|resource)="([^"]*)"')
JSON_PROPERTY = re.compile(
    rf'"(?:schema:)?({OFFER})"\s*:\s*(?:\{{\s*"@(?:id|value)"\s*:\s*|\[\s*)?(?:"([^"]*)"|([\d.]+))'
)
SCHEMA_PREFIX = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)")
PROPERTY_BYTES = 4096  # of an element that gives a price; they may be nested


def read_details(
    markup: bytes, outline: Outline, is_main: NDArray[np.bool_], url: str | None, ignored: Patterns
) -> str:
    details = [
        *_targets_of_main(markup, outline, is_main, url, ignored),
        *_offers(markup, outline.facts),
        *_watched(markup, outline.facts, url, ignored),
    ]
    return "".join(f"{kind}\t{' '.join(words)}\n" for kind, value in details if (words := value.split()))


def _targets_of_main(
    markup: bytes, outline: Outline, is_main: NDArray[np.bool_], url: str | None, ignored: Patterns
) -> list[Detail]:
    """Each once and sorted, since lazy loaders and `srcset` name one picture any number of times."""
    in_main = np.empty(len(outline.targets), np.bool_)
    _find_targets_of_main(outline.elements, outline.blocks, outline.targets, is_main, in_main)
    found = set()
    for kind, value in set(_values(markup, outline.targets[in_main])):
        if kind == g.LINK:
            found.add(("link", document_name(value, url)))
        elif kind == g.MEDIA:
            found.add(("image", picture_name(value)))
        elif kind == g.ALT:
            found.add(("alt", without_matches(value, ignored)))
    return sorted(found)


def _offers(markup: bytes, facts: Table) -> Iterator[Detail]:
    """JSON-LD is searched and not parsed, since much of it is not valid JSON."""
    for kind, start, stop, _ in facts.tolist():
        pairs = []
        if kind & m.JSON_FACT:
            script = markup[start:stop].decode(errors="replace")
            pairs = [(name, text.replace("\\/", "/") or number) for name, text, number in JSON_PROPERTY.findall(script)]
        elif kind & m.PROPERTY_FACT:
            element = markup[start : min(stop, start + PROPERTY_BYTES)]
            tag = element.partition(b">")[0].decode(errors="replace")
            if named := PROPERTY.search(tag):
                given = PROPERTY_VALUE.search(tag)
                pairs = [(named[1], unescape(given[1]) if given else _text(scan(element)))]
        for name, value in pairs:
            yield "availability" if name.lower() == "availability" else "price", SCHEMA_PREFIX.sub("", value)


def _watched(markup: bytes, facts: Table, url: str | None, ignored: Patterns) -> Iterator[Detail]:
    end = 0
    for kind, start, stop, _ in facts.tolist():
        if kind & m.WATCHED_FACT and start >= end:  # a match inside another has been read with it
            element, end = markup[start:stop], stop
            outline = scan(element)
            yield "watch", without_matches(_text(outline), ignored)
            for target, value in _values(element, outline.targets):
                if target in (g.LINK, g.MEDIA):
                    yield "link" if target == g.LINK else "image", without_matches(resolved(value, url), ignored)


def _values(markup: bytes, targets: Table) -> Iterator[tuple[int, str]]:
    for kind, _, _, start, stop in targets.tolist():
        yield kind, unescape(markup[start:stop].decode(errors="replace"))


def _text(outline: Outline) -> str:
    return outline.text.tobytes().decode(errors="replace").replace("\0", "\n")


@kernel
def _find_targets_of_main(
    elements: Table, blocks: Table, targets: Table, is_main: NDArray[np.bool_], in_main: NDArray[np.bool_]
) -> None:
    """A picture that stands in no text goes with the nearest element that has some, other than a figure's caption."""
    zones, has_text = r.find_zones(elements, blocks, is_main), np.zeros(len(elements), np.bool_)
    first, last = len(blocks), -1
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        has_text[element] |= not elements[element, WITHIN] & v.QUOTE
        first, last = (min(first, block), block) if is_main[block] else (first, last)
    for element in range(len(elements) - 1, 0, -1):
        has_text[elements[element, PARENT]] |= has_text[element]
    with_main = zones == r.IN_MAIN
    for element in range(1, len(elements)):
        if not has_text[element] and zones[element] == r.NEAR:
            with_main[element] = with_main[elements[element, PARENT]]
    for target in range(len(targets)):
        block, element = targets[target, g.BLOCK], targets[target, g.ELEMENT]
        if block < len(blocks) and blocks[block, ELEMENT] == element and element and has_text[element]:
            in_main[target] = is_main[block]
        else:
            is_near = first <= block <= last + 1 or elements[element, WITHIN] & v.MAIN_LANDMARK != 0
            in_main[target] = with_main[element] and is_near
        in_main[target] &= targets[target, g.KIND] != g.PLACEHOLDER
