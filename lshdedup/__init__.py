"""A near-duplicate index for web pages that compares each page's own content."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lshdedup.api.compare import compare
    from lshdedup.api.dedup import dedup
    from lshdedup.api.evaluate import evaluate
    from lshdedup.api.fingerprint import fingerprint
    from lshdedup.api.index import Index
    from lshdedup.errors import LshdedupError
    from lshdedup.pages import Page
    from lshdedup.settings import Limits

__all__ = ["Index", "Limits", "LshdedupError", "Page", "compare", "dedup", "evaluate", "fingerprint"]

# Loaded on first use, so that `lshdedup --help` and the workers import only what they need.
_MODULES = {
    "Index": "api.index",
    "Limits": "settings",
    "LshdedupError": "errors",
    "Page": "pages",
    "compare": "api.compare",
    "dedup": "api.dedup",
    "evaluate": "api.evaluate",
    "fingerprint": "api.fingerprint",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lshdedup' has no attribute {name!r}")
    return getattr(import_module(f"lshdedup.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
