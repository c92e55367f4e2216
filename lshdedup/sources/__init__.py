"""Files, folders, dumps and Pages, as one stream of records."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lshdedup.sources.files import load
from lshdedup.sources.source import ReadOptions, Source

if TYPE_CHECKING:
    from lshdedup.sources.inputs import Input, Inputs, read_again

__all__ = ["Input", "Inputs", "ReadOptions", "Source", "load", "read_again"]


def __getattr__(name: str) -> Any:
    """The readers are loaded on first use, since a worker needs none of them."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("lshdedup.sources.inputs"), name)
