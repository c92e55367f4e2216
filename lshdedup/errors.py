"""The exceptions that lshdedup raises."""


class LshdedupError(Exception):
    """A job could not run. The message is one plain sentence with the cause and a remedy."""


class PageError(LshdedupError):
    """One page could not be read. Bulk work turns it into an `error` row and goes on."""


class UnknownPageError(LshdedupError):
    """The index holds no page with that id."""


class IndexBusyError(LshdedupError):
    """Another program kept the database open for too long."""


class DamagedTablesError(LshdedupError):
    """An index's search tables hold a number that cannot be right."""

    def __str__(self) -> str:
        return "The index's search tables are damaged; delete its folder `search`, and the next command rebuilds them."
