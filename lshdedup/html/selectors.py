"""The user's CSS selectors for one site."""

from lshdedup.settings import REGIONS

TARGETS = (*REGIONS, "ignore", "watch")  # the keys of a config file that take CSS selectors
KEYS = (*TARGETS, "ignore_text")

Selectors = tuple[tuple[str, ...], ...]  # for each of KEYS
NO_SELECTORS: Selectors = ((),) * len(KEYS)
