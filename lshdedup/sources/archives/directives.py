"""What the headers of a response tell search engines, as `<meta name=robots>` and `<link rel=canonical>` do."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from lshdedup.sources.archives.frames import Fields

# A name before a colon is a crawler's, unless it is that of a rule with a value.
CRAWLER = re.compile(r"(?:^|,)\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:", re.IGNORECASE)
LINK = re.compile(r'<([^<>]*)>((?:[^,"<\n]|"[^"\n]*")*+)')
CANONICAL = re.compile(r""";\s*rel\s*=\s*(?:["'][^"';]*?\b)?canonical\b""", re.IGNORECASE)


def robots_rules(fields: Fields) -> str:
    """The rules of `X-Robots-Tag` that are meant for all crawlers or for Google's."""
    rules = []
    for line in fields.get(b"x-robots-tag", b"").decode("latin-1").splitlines():
        for_all, *named = CRAWLER.split(line)
        rules.append(for_all)
        rules += [rule for name, rule in zip(named[::2], named[1::2], strict=True) if name.lower() == "googlebot"]
    return ", ".join(filter(None, map(str.strip, rules)))


def canonical_link(fields: Fields, url: str | None) -> str:
    """The first canonical URL in `Link`, or ""."""
    for target, parameters in LINK.findall(fields.get(b"link", b"").decode("utf-8", "backslashreplace")):
        if CANONICAL.search(parameters):
            with suppress(ValueError):  # it is no URL
                return str(urljoin(url or "", target.strip()))
    return ""
