"""The exceptions that lshdedup raises."""


class LshdedupError(Exception):
    """A job could not run. The message is one plain sentence with the cause and a remedy."""


class PageError(LshdedupError):
    """One page could not be read. Bulk work turns it into an `error` row and goes on."""


class UnknownPageError(LshdedupError):
    """The index holds no page with that id."""


class IndexBusyError(LshdedupError):
    """Another program kept the database open for too long."""
