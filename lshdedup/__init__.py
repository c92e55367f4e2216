"""A near-duplicate index for web pages that compares each page's own content."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lshdedup.comparison import compare
    from lshdedup.deduplication import dedup
    from lshdedup.errors import LshdedupError
    from lshdedup.fingerprints import fingerprint
    from lshdedup.index import Index
    from lshdedup.pages import Page
    from lshdedup.settings import Limits

__all__ = ["Index", "Limits", "LshdedupError", "Page", "compare", "dedup", "fingerprint"]

# Loaded on first use, so that `lshdedup --help` and the workers import only what they need.
_MODULES = {
    "Index": "index",
    "Limits": "settings",
    "LshdedupError": "errors",
    "Page": "pages",
    "compare": "comparison",
    "dedup": "deduplication",
    "fingerprint": "fingerprints",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lshdedup' has no attribute {name!r}")
    return getattr(import_module(f"lshdedup.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
