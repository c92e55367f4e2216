"""Files, folders, dumps and Pages, as one stream of records."""

from lshdedup.sources.files import load
from lshdedup.sources.inputs import Input, Inputs
from lshdedup.sources.reading import read_again
from lshdedup.sources.source import ReadOptions, Source

__all__ = ["Input", "Inputs", "ReadOptions", "Source", "load", "read_again"]
