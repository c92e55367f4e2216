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
_HOMES = {"Limits": "settings", "LshdedupError": "errors", "Page": "pages"}  # the rest have a module each in api/


def __getattr__(name: str) -> Any:
    """Load a name on first use, so that `lshdedup --help` and the workers import only what they need."""
    if name not in __all__:
        raise AttributeError(f"module 'lshdedup' has no attribute {name!r}")
    return getattr(import_module("lshdedup." + _HOMES.get(name, f"api.{name.lower()}")), name)


def __dir__() -> list[str]:
    return __all__
