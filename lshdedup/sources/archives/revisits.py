"""Finding the capture that a revisit record refers to, in any archive of the run.

Nothing is done until the first revisit turns up. Then one pass notes what all the revisits ask for and another
collects it, in a temporary database, so that memory does not grow with the archives.
"""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from lshdedup.errors import LshdedupError
from lshdedup.settings import Limits
from lshdedup.sources.archives.frames import Fields, Frame, read_frames
from lshdedup.sources.archives.responses import STATUS, WHOLE_PAGE
from lshdedup.sources.compression import Stream
from lshdedup.sources.source import Place, Source
from lshdedup.sources.times import parse_time

if TYPE_CHECKING:
    from sqlite3 import Connection

SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE wanted (source TEXT, record INT, rank INT, key BLOB, PRIMARY KEY (source, record, rank));
    CREATE INDEX wanted_keys ON wanted (key);
    CREATE TABLE offered (key BLOB, revisit INT, source TEXT, record INT, PRIMARY KEY (key, revisit));
    CREATE TABLE unmodified (source TEXT, record INT, url BLOB, at INT, PRIMARY KEY (source, record));
    CREATE INDEX unmodified_urls ON unmodified (url, at);
    CREATE TABLE history (url BLOB, at INT, revisit INT, source TEXT, record INT);
    CREATE INDEX history_urls ON history (url, at);
    CREATE TABLE captures (source TEXT, record INT, frame BLOB, PRIMARY KEY (source, record));
"""
BEST_MATCH = """
    SELECT offered.source, offered.record FROM wanted JOIN offered USING (key)
    WHERE wanted.source = ?1 AND wanted.record = ?2 AND revisit = ?3 AND (offered.source, offered.record) != (?1, ?2)
    ORDER BY rank LIMIT 1
"""
LAST_CAPTURE = """
    SELECT history.source, history.record, revisit FROM unmodified JOIN history USING (url)
    WHERE unmodified.source = ? AND unmodified.record = ? AND history.at <= unmodified.at
    ORDER BY history.at DESC, history.rowid DESC LIMIT 1
"""
LONGEST_CHAIN = 32  # of revisits that refer to revisits


class Originals:
    """What the revisits in `sources` refer to among them. Sources of other formats are ignored."""

    def __init__(self, sources: Sequence[Source], limits: Limits) -> None:
        self._sources, self._limits = sources, limits
        self._database: Connection | None = None
        self.revisits = 0  # that readers have met, whether or not they were pages

    def find(self, path: str, number: int) -> Frame | None:
        """The capture with the bytes of the revisit at this place."""
        place: Place | None = path, number
        for _ in range(LONGEST_CHAIN):
            if place is None:
                break
            if capture := self._match(place, revisit=False):
                query = "SELECT frame FROM captures WHERE source = ? AND record = ?"
                frame: Frame = pickle.loads(self._index().execute(query, capture).fetchone()[0])
                return frame
            place = self._match(place, revisit=True)
        return None

    def references(self) -> Iterator[tuple[Place, Place]]:
        """The place of each revisit, with each place that it depends on."""
        for place in self._index().execute(
            "SELECT source, record FROM wanted UNION SELECT source, record FROM unmodified"
        ):
            for revisit in (False, True):
                if target := self._match(place, revisit=revisit):
                    yield place, target

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def __del__(self) -> None:
        self.close()

    def _match(self, place: Place, revisit: bool) -> Place | None:
        """The capture, or else the other revisit, that the revisit at this place refers to."""
        database = self._index()
        match: Place | None = database.execute(BEST_MATCH, (*place, revisit)).fetchone()
        if match or database.execute(BEST_MATCH, (*place, not revisit)).fetchone():
            return match
        last = database.execute(LAST_CAPTURE, place).fetchone()
        return last[:2] if last and last[2] == revisit else None

    def _index(self) -> "Connection":
        if self._database is None:
            import sqlite3

            database = sqlite3.connect("", check_same_thread=False)  # on disk, and gone when it is closed
            try:
                database.executescript(SCHEMA)
                if missing := self._note_revisits(database):
                    self._collect(database, missing)
            except sqlite3.OperationalError as error:
                raise LshdedupError(f"Cannot keep track of revisits ({error}); free space in TMPDIR.") from error
            self._database = database
        return self._database

    def _note_revisits(self, database: "Connection") -> int:
        """Returns how many different first choices they have. A URL's last capture is known only at the end."""
        unnamed = 0
        for path, frame in self._frames():
            if record_type(frame.fields) == b"revisit":
                wanted = [(path, frame.number, rank, key) for rank, key in enumerate(_wanted_keys(frame.fields))]
                database.executemany("INSERT INTO wanted VALUES (?, ?, ?, ?)", wanted)
                if _is_unmodified(frame.fields) and b"warc-refers-to-date" not in frame.fields:
                    row = path, frame.number, target_of(frame.fields), _time(frame.fields, unknown=2**62)
                    database.execute("INSERT INTO unmodified VALUES (?, ?, ?, ?)", row)
                    unnamed += not wanted
        return unnamed + int(database.execute("SELECT count(DISTINCT key) FROM wanted WHERE rank = 0").fetchone()[0])

    def _collect(self, database: "Connection", missing: int) -> None:
        for path, frame in self._frames():
            revisit = record_type(frame.fields) == b"revisit"
            if frame.problem or not (revisit or record_type(frame.fields) in (b"response", b"resource")):
                continue
            needed = False
            for key in _offered_keys(frame.fields, revisit):
                (rank,) = database.execute("SELECT min(rank) FROM wanted WHERE key = ?", (key,)).fetchone()
                offer = key, revisit, path, frame.number
                if (
                    rank is not None
                    and database.execute("INSERT OR IGNORE INTO offered VALUES (?,?,?,?)", offer).rowcount
                ):
                    needed = not revisit
                    missing -= needed and rank == 0
            if self._note_history(database, path, frame, revisit):
                needed = not revisit
            if needed:
                database.execute("INSERT INTO captures VALUES (?, ?, ?)", (path, frame.number, pickle.dumps(frame)))
            if not missing:
                return

    def _note_history(self, database: "Connection", path: str, frame: Frame, revisit: bool) -> bool:
        """Note a capture if a server later calls its URL not modified. It cannot mean an error page or a redirect."""
        url = target_of(frame.fields)
        (last,) = database.execute("SELECT max(at) FROM unmodified WHERE url = ?", (url,)).fetchone()
        if last is None or _is_unmodified(frame.fields) or (at := _time(frame.fields, unknown=0)) > last:
            return False
        if (status := STATUS.match(frame.block)) and int(status[1]) not in (100, *WHOLE_PAGE):
            return False
        database.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?)", (url, at, revisit, path, frame.number))
        return True

    def _frames(self) -> Iterator[tuple[str, Frame]]:
        for source in self._sources:
            if source.format == "archive" and (source.size is not None or source.spool):
                with suppress(OSError), source.open() as file:  # reading it for its pages reports the failure
                    for frame in read_frames(Stream(file), self._limits):
                        yield source.path, frame


def record_type(fields: Fields) -> bytes:
    return fields.get(b"warc-type", b"").lower()


def target_of(fields: Fields, name: bytes = b"warc-target-uri") -> bytes:
    value = fields.get(name, b"")
    return value[1:-1] if value.startswith(b"<") and value.endswith(b">") else value  # as wget writes it


def _is_unmodified(fields: Fields) -> bool:
    return b"/server-not-modified" in fields.get(b"warc-profile", b"").lower()


def _wanted_keys(fields: Fields) -> list[bytes]:
    """The ways in which a revisit names its capture, the surest first."""
    identity, digest = target_of(fields, b"warc-refers-to"), fields.get(b"warc-payload-digest", b"").lower()
    if _is_unmodified(fields):
        digest = b""  # it is often that of the answer's empty body, which any empty answer shares
    url = target_of(fields, b"warc-refers-to-target-uri") or target_of(fields)
    when = _second(fields.get(b"warc-refers-to-date", b""))
    keys = [identity, when and digest and b" ".join((url, when, digest)), digest and b" ".join((url, digest)), digest]
    return [key for key in (*keys, when and b" ".join((url, when))) if key]


def _offered_keys(fields: Fields, revisit: bool) -> list[bytes]:
    identity, digest = target_of(fields, b"warc-record-id"), fields.get(b"warc-payload-digest", b"").lower()
    url, when = target_of(fields), _second(fields.get(b"warc-date", b""))
    keys = [identity, b" ".join((url, when, digest)), b" ".join((url, when))]
    return [key for key in (keys if revisit else [*keys, b" ".join((url, digest)), digest]) if key]


def _time(fields: Fields, unknown: int) -> int:
    try:
        return parse_time(fields.get(b"warc-date", b"").decode("latin-1"))
    except LshdedupError:
        return unknown


def _second(date: bytes) -> bytes:
    try:
        return b"%d" % (parse_time(date.decode("latin-1")) // 10**6) if date else b""
    except LshdedupError:
        return date
