"""The rules that split a page: the model's version and the user's selectors."""

import hashlib
import json
import os
import re
import tomllib
import warnings
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

from lshdedup.errors import LshdedupError
from lshdedup.regions.patterns import Patterns, compiled
from lshdedup.settings import KEYS, NO_SELECTORS, REGIONS, TARGETS, Selectors

# Raise it with any change to the weights or to this package that can move a word to another region.
MODEL_VERSION = 6


@dataclass(frozen=True)
class Rules:
    """CSS selectors for parts of pages, and patterns to ignore. `Rules()` leaves everything to the model."""

    everywhere: Selectors = NO_SELECTORS
    sites: tuple[tuple[str, Selectors], ...] = ()  # a site's name or a glob of names, and its selectors

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None) -> "Rules":
        """Read a TOML file, and check every key and selector in it."""
        if path is None:
            return cls()
        try:
            rules = cls._from_table(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
            for selectors in (rules.everywhere, *dict(rules.sites).values()):
                _check_syntax(selectors)
        except OSError as error:
            raise LshdedupError(f"Cannot read the config file {path}: {error.strerror}; check the path.") from None
        except UnicodeDecodeError:
            raise LshdedupError(f"The config file {path} is not UTF-8; save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise LshdedupError(
                f'The config file {path} is not valid TOML: {error}; write lines like main = "#content", '
                r"and patterns in single quotes, like ignore_text = '\d+ views'."
            ) from None
        except LshdedupError as error:
            raise LshdedupError(f"In the config file {path}, {error}") from None
        return rules

    def to_json(self) -> str:
        sites = {site: _table(selectors) for site, selectors in self.sites}
        return json.dumps(_table(self.everywhere) | ({"sites": sites} if sites else {}))

    @classmethod
    def from_json(cls, text: str) -> "Rules":
        return cls._from_table(json.loads(text))

    def selectors(self, site: str) -> Selectors:
        """What applies to one site. Its own selectors replace a region's general ones, and add to the other keys."""
        return _selectors_for(self, site) if self.sites else self.everywhere

    def patterns(self, site: str) -> Patterns:
        """Those of `ignore_text` that apply to one site."""
        return compiled(self.selectors(site)[-1])

    @property
    def has_patterns(self) -> bool:
        return any(selectors[-1] for selectors in (self.everywhere, *dict(self.sites).values()))

    def text_version(self, site: str) -> str:
        """As `version`, for text and Markdown, on which neither selectors nor the model bear."""
        patterns = self.selectors(site)[-1]
        return _digest((patterns,)) if patterns else ""

    def version(self, site: str) -> str:
        """A short name that changes whenever this site's pages might be split differently."""
        selectors = self.selectors(site)
        return str(MODEL_VERSION) if selectors == NO_SELECTORS else f"{MODEL_VERSION}-{_digest(selectors)}"

    @classmethod
    def _from_table(cls, table: dict[str, Any]) -> "Rules":
        sites = table.pop("sites", {})
        if not isinstance(sites, dict) or not all(isinstance(site, dict) for site in sites.values()):
            raise LshdedupError('sites must hold one table for each site, such as [sites."example.com"].')
        return cls(_selectors(table), tuple((site, _selectors(sites[site])) for site in sites))


def _selectors(table: dict[str, Any]) -> Selectors:
    found: dict[str, tuple[str, ...]] = {}
    for key, value in table.items():
        if key.lower() not in KEYS:
            raise LshdedupError(
                f"{key!r} is not a known key; use {', '.join(KEYS)}, "
                'at the top of the file or in a table with a quoted name such as [sites."example.com"].'
            )
        listed = value if isinstance(value, list) else [value]
        if not all(isinstance(selector, str) for selector in listed):
            kind = "CSS selector" if key.lower() in TARGETS else "regular expression"
            raise LshdedupError(f"{key} must be a {kind} in quotes, or a list of them.")
        found[key.lower()] = (*found.get(key.lower(), ()), *listed)
    return tuple(found.get(target, ()) for target in KEYS)


def _table(selectors: Selectors) -> dict[str, Any]:
    return {target: listed for target, listed in zip(KEYS, selectors, strict=True) if listed}


def _check_syntax(selectors: Selectors) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    for pattern in selectors[-1]:
        try:
            with warnings.catch_warnings(action="error"):  # `[[:digit:]]` only warns, and then matches something else
                re.compile(pattern)
        except (re.error, Warning, OverflowError, RecursionError) as error:
            raise LshdedupError(
                f"'{pattern}' for ignore_text is not a regular expression of Python's ({error}); correct or remove it."
            ) from None
    page = LexborHTMLParser("")
    for target, listed in zip(TARGETS, selectors, strict=False):
        for selector in listed:
            try:
                page.css(selector)
            except SelectolaxError:
                raise LshdedupError(f"{selector!r} for {target} is not a CSS selector; correct or remove it.") from None


@lru_cache(maxsize=1024)
def _selectors_for(rules: Rules, site: str) -> Selectors:
    name = _plain(site)
    globbed = [own for glob, own in rules.sites if _plain(glob) != name and fnmatchcase(site.lower(), glob.lower())]
    named = [own for other, own in rules.sites if _plain(other) == name]
    regions, others = list(rules.everywhere[: len(REGIONS)]), list(rules.everywhere[len(REGIONS) :])
    for selectors in globbed + named:
        own_regions, own_others = selectors[: len(REGIONS)], selectors[len(REGIONS) :]
        # A selector that the site gives to one region must not stay with another.
        taken = {selector for listed in own_regions for selector in listed}
        regions = [
            own or tuple(selector for selector in general if selector not in taken)
            for own, general in zip(own_regions, regions, strict=True)
        ]
        others = [general + own for general, own in zip(others, own_others, strict=True)]
    return (*regions, *others)


def _plain(site: str) -> str:
    return os.path.normpath(site).lower().removeprefix("www.")


@lru_cache(maxsize=1024)
def _digest(selectors: Selectors) -> str:
    described = json.dumps([sorted(set(listed)) for listed in selectors])
    return hashlib.sha256(described.encode()).hexdigest()[:12]


stored_rules = lru_cache(8)(Rules.from_json)


def rules_version(rules: Rules, kind: str, site: str) -> str:
    """What a stored version must have been read by to be up to date."""
    return rules.version(site) if kind == "html" else rules.text_version(site)
