"""The failures of an index that callers may want to tell apart."""

from lshdedup.errors import LshdedupError


class UnknownPageError(LshdedupError):
    """The index holds no page with that id."""


class IndexBusyError(LshdedupError):
    """Another program kept the database open for too long."""
