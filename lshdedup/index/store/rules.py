"""Which region rules a stored version must have been read by to be up to date."""

from functools import lru_cache

from lshdedup.regions.rules import Rules

stored_rules = lru_cache(8)(Rules.from_json)


def rules_version(rules: Rules, kind: str, site: str) -> str:
    return rules.version(site) if kind == "html" else rules.text_version(site)
