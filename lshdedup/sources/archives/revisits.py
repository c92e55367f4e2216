"""Finding the capture that a revisit record refers to, in any archive of the run.

Nothing is done until the first revisit turns up. Then one pass notes what all the revisits ask for and another
collects it, in a temporary database, so that memory does not grow with the archives.
"""

import pickle
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

from lshdedup.errors import LshdedupError
from lshdedup.settings import Limits
from lshdedup.sources.archives.frames import STATUS, WHOLE_PAGE, Frame, read_frames
from lshdedup.sources.compression import Stream
from lshdedup.sources.source import Place, Source
from lshdedup.sources.times import parse_time

# A revisit wants keys, and a record offers them. A key that names one record has the time NAMED. That of a URL's
# history has the time of its record, and the revisit takes the latest offer that is not after its own.
NAMED = 2**62
SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE wanted (key BLOB, at INT, rank INT, source TEXT, record INT, PRIMARY KEY (source, record, rank));
    CREATE INDEX wanted_keys ON wanted (key, at);
    CREATE TABLE offered (key BLOB, at INT, revisit INT, source TEXT, record INT, PRIMARY KEY (key, at, revisit));
    CREATE TABLE captures (source TEXT, record INT, frame BLOB, PRIMARY KEY (source, record));
"""
OFFER = "INSERT OR {} INTO offered SELECT ?1, ?2, ?3, ?4, ?5 FROM wanted WHERE key = ?1 AND at >= ?2 LIMIT 1"
BEST_MATCH = """
    SELECT offered.source, offered.record FROM wanted JOIN offered USING (key)
    WHERE (wanted.source, wanted.record) = (?1, ?2) AND (offered.source, offered.record) != (?1, ?2)
        AND offered.at <= wanted.at AND (NOT ?3 OR (revisit AND offered.at = ?4))
    ORDER BY offered.at DESC, revisit, rank LIMIT 1
"""
LONGEST_CHAIN = 32  # of revisits that refer to revisits


class Originals:
    """What the revisits in `sources` refer to among them. Sources of other formats are ignored."""

    def __init__(self, sources: Sequence[Source], limits: Limits) -> None:
        self._sources, self._limits = sources, limits
        self.revisits = 0  # that readers have met, whether or not they were pages

    def find(self, path: str, number: int) -> Frame | None:
        """The capture with the bytes of the revisit at this place."""
        place: Place | None = path, number
        for _ in range(LONGEST_CHAIN):
            if place is None or (place := self._match(place)) is None:
                break
            for (frame,) in self._database.execute("SELECT frame FROM captures WHERE (source, record) = (?, ?)", place):
                return cast(Frame, pickle.loads(frame))
        return None

    def references(self) -> Iterator[tuple[Place, Place]]:
        """The place of each revisit, with that of its best match, and of any other revisit that it names."""
        for place in self._database.execute("SELECT DISTINCT source, record FROM wanted"):
            for target in filter(None, {self._match(place), self._match(place, named_revisit=True)}):
                yield place, target

    def _match(self, place: Place, named_revisit: bool = False) -> Place | None:
        return cast(Place | None, self._database.execute(BEST_MATCH, (*place, named_revisit, NAMED)).fetchone())

    @cached_property
    def _database(self) -> Any:
        import sqlite3

        database = sqlite3.connect("", check_same_thread=False)  # on disk, and gone when it is closed
        weakref.finalize(self, database.close)
        try:
            database.executescript(SCHEMA)
            for path, frame in self._frames(b"revisit"):
                rows = [(*key, rank, path, frame.number) for rank, key in enumerate(_wanted_keys(frame))]
                database.executemany("INSERT INTO wanted VALUES (?, ?, ?, ?, ?)", rows)
            for path, frame in self._frames(b"revisit", b"response", b"resource"):
                place, revisit, taken = (path, frame.number), frame.type == b"revisit", 0
                for key, at in () if frame.problem else _offered_keys(frame):
                    offer = OFFER.format("IGNORE" if at == NAMED else "REPLACE")
                    taken += database.execute(offer, (key, at, revisit, *place)).rowcount
                if taken and not revisit:
                    database.execute("INSERT INTO captures VALUES (?, ?, ?)", (*place, pickle.dumps(frame)))
        except sqlite3.OperationalError as error:
            raise LshdedupError(f"Cannot keep track of revisits ({error}); free space in TMPDIR.") from error
        return database

    def _frames(self, *types: bytes) -> Iterator[tuple[str, Frame]]:
        for source in self._sources:
            if source.format == "archive" and (source.size is not None or source.spool):
                with suppress(OSError), source.open() as file:  # reading it for its pages reports the failure
                    frames = read_frames(Stream(file), self._limits)
                    yield from ((source.path, frame) for frame in frames if frame.type in types)


def _wanted_keys(frame: Frame) -> list[tuple[bytes, int]]:
    """The ways in which a revisit names its capture, the surest first."""
    url, date = frame.uri(b"warc-refers-to-target-uri") or frame.uri(), frame.fields.get(b"warc-refers-to-date", b"")
    # The digest of "not modified" is often that of the answer's empty body, which any empty answer shares.
    digest = b"" if _is_unmodified(frame) else frame.fields.get(b"warc-payload-digest", b"")
    keys = _names(frame.uri(b"warc-refers-to"), url, date, digest, by_digest=True)
    if _is_unmodified(frame) and not date:
        keys.append((b"history " + frame.uri(), time_of(frame.fields.get(b"warc-date")) or NAMED - 1))
    return keys


def _offered_keys(frame: Frame) -> list[tuple[bytes, int]]:
    date, digest = frame.fields.get(b"warc-date", b""), frame.fields.get(b"warc-payload-digest", b"")
    keys = _names(frame.uri(b"warc-record-id"), frame.uri(), date, digest, by_digest=frame.type != b"revisit")
    status = STATUS.match(frame.block)  # a server that says "not modified" cannot mean an error page or a redirect
    if not _is_unmodified(frame) and (not status or int(status[1]) in (100, *WHOLE_PAGE)):
        keys.append((b"history " + frame.uri(), time_of(date) or 0))
    return keys


def _names(identity: bytes, url: bytes, date: bytes, digest: bytes, by_digest: bool) -> list[tuple[bytes, int]]:
    second, digest = b"%d" % (at // 10**6) if (at := time_of(date)) else date, digest.lower()
    ways = [(identity,), (url, second, digest), *([(url, digest), (digest,)] if by_digest else []), (url, second)]
    return [(b" ".join(parts), NAMED) for parts in ways if all(parts)]


def _is_unmodified(frame: Frame) -> bool:
    return b"/server-not-modified" in frame.fields.get(b"warc-profile", b"").lower()


def time_of(date: bytes | None) -> int | None:
    with suppress(LshdedupError):
        return parse_time(date.decode("latin-1")) if date else None
    return None
