"""What a watcher should see of a page besides its text, as lines of `kind<TAB>value`."""

import re
from collections.abc import Iterator
from html import unescape

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.addresses import document_name, picture_name, resolved
from lshdedup.html.outline import Outline
from lshdedup.html.scanner import scan
from lshdedup.html.vocabulary import ALT_TARGET, JSON_FACT, LINK_TARGET, MEDIA_TARGET, PROPERTY_FACT, WATCHED_FACT
from lshdedup.regions.patterns import Patterns, without_matches

Detail = tuple[str, str]

# The properties of schema.org, with or without a prefix, and those that Open Graph has for the same.
OFFER = r"price|lowPrice|highPrice|minPrice|maxPrice|priceCurrency|availability"
PROPERTY = re.compile(
    rf'(?:itemprop|property)="(?:[^"]*[ :/])?({OFFER}|(?:sale_)?price:(?:amount|currency))[ "]', re.IGNORECASE
)
PROPERTY_VALUE = re.compile(r' (?:content|href|value|resource)="([^"]*)"')
JSON_PROPERTY = re.compile(
    rf'"(?:schema:)?({OFFER})"\s*:\s*(?:\{{\s*"@(?:id|value)"\s*:\s*|\[\s*)?(?:"([^"]*)"|([\d.]+))'
)
SCHEMA_PREFIX = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)")
PROPERTY_BYTES = 4096  # of an element that gives a price; they may be nested


def read_details(markup: bytes, outline: Outline, chosen: NDArray[np.bool_], url: str | None, ignored: Patterns) -> str:
    """`chosen` marks the targets of main."""
    details = [
        *_targets_of_main(markup, outline.targets.compress(chosen), url, ignored),
        *_offers(markup, outline.facts),
        *_watched(markup, outline.facts, url, ignored),
    ]
    return "".join(f"{kind}\t{' '.join(words)}\n" for kind, value in details if (words := value.split()))


def _targets_of_main(markup: bytes, targets: NDArray[np.void], url: str | None, ignored: Patterns) -> list[Detail]:
    """Each once and sorted, since lazy loaders and `srcset` name one picture any number of times."""
    found = set()
    for kind, value in set(_values(markup, targets)):
        if kind == LINK_TARGET:
            found.add(("link", document_name(value, url)))
        elif kind == MEDIA_TARGET:
            found.add(("image", picture_name(value)))
        elif kind == ALT_TARGET:
            found.add(("alt", without_matches(value, ignored)))
    return sorted(found)


def _offers(markup: bytes, facts: NDArray[np.void]) -> Iterator[Detail]:
    """JSON-LD is searched and not parsed, since much of it is not valid JSON."""
    for kind, start, stop, _ in facts.tolist():
        pairs = []
        if kind & JSON_FACT:
            script = markup[start:stop].decode(errors="replace")
            pairs = [(name, text.replace("\\/", "/") or number) for name, text, number in JSON_PROPERTY.findall(script)]
        elif kind & PROPERTY_FACT:
            element = markup[start : min(stop, start + PROPERTY_BYTES)]
            tag = element.partition(b">")[0].decode(errors="replace")
            if named := PROPERTY.search(tag):
                given = PROPERTY_VALUE.search(tag)
                pairs = [(named[1], unescape(given[1]) if given else _text(scan(element)))]
        for name, value in pairs:
            yield "availability" if name.lower() == "availability" else "price", SCHEMA_PREFIX.sub("", value)


def _watched(markup: bytes, facts: NDArray[np.void], url: str | None, ignored: Patterns) -> Iterator[Detail]:
    end = 0
    for kind, start, stop, _ in facts.tolist():
        if kind & WATCHED_FACT and start >= end:  # a match inside another has been read with it
            element, end = markup[start:stop], stop
            outline = scan(element)
            yield "watch", without_matches(_text(outline), ignored)
            for target, value in _values(element, outline.targets):
                if target in (LINK_TARGET, MEDIA_TARGET):
                    address = without_matches(resolved(value, url), ignored)
                    yield "link" if target == LINK_TARGET else "image", address


def _values(markup: bytes, targets: NDArray[np.void]) -> Iterator[tuple[int, str]]:
    for kind, _, _, start, stop in targets.tolist():
        yield kind, unescape(markup[start:stop].decode(errors="replace"))


def _text(outline: Outline) -> str:
    return outline.text.tobytes().decode(errors="replace").replace("\0", "\n")
