"""A visit to one URL, on its way to becoming a version, an outage or nothing."""

from dataclasses import dataclass

from lshdedup.index.store.versions import Version

RETRY_MICROSECONDS = 120 * 10**6


@dataclass(slots=True, eq=False)
class Capture(Version):
    timed: bool = False  # its time is its own or the user's word, and not the clock's
    watched: bool = False  # it counts even if the index knows no such page
    status: int | None = None  # of an answer that left the page unreachable
    error: str | None = None  # why it could not be read
    known: int | None = None  # the serial number of a stored version with the same bytes
    evidence: bytes = b""  # as it is stored
    shown: bytes = b""  # the text of all its blocks, if the index has pages that other rules have split
    settled: bool = False  # it is known to be no change, so no history takes it
    holder: Version | None = None  # once it is written, the version that holds it: itself, if it is a new one


def without_retried(captures: list[Capture]) -> list[Capture]:
    """Leave out each failure or redirect that the same crawl got past at once, by a retry or by taking a cookie."""
    reached: dict[tuple[str, str], int] = {}
    kept = []
    for capture in reversed(captures):
        place = capture.source, capture.id
        if capture.kind:
            reached[place] = capture.first_seen
        is_detour = not capture.kind and (capture.status or capture.location)
        if not (is_detour and place in reached and 0 <= reached[place] - capture.first_seen <= RETRY_MICROSECONDS):
            kept.append(capture)
    return kept[::-1]
