"""Times as they are stored: microseconds since 1970, in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from lshdedup.errors import LshdedupError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)")
CLOCK = re.compile(r"(?:,? +|T)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*(?:([AP])M)?\s*(?:UTC|GMT)?\s*(Z|[+-][\d:]+)?")
TWO_READINGS = ", since either number may be the month"
UNIX_TIME = re.compile(r"\d{9,19}(\.\d*)?")
UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
AGO = re.compile(rf"(\d+(?:\.\d+)?) ?([{''.join(UNITS)}])")


def parse_time(value: datetime | str | float) -> int:
    """Read ISO 8601, an HTTP date, an archive's 14 digits, a Unix time, or a date that has only one reading.

    A time without a zone is UTC.
    """
    try:
        moment = value if isinstance(value, datetime) else _read(str(value).strip())
        return ((moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND
    except (ValueError, OverflowError) as error:
        cause = TWO_READINGS if str(error) == TWO_READINGS else ""
        raise LshdedupError(
            f"{str(value)[:60]!r} is not a time{cause}; write it like 2025-03-31 or 2025-03-31T14:00:00Z."
        ) from None


def to_datetime(microseconds: int) -> datetime:
    return EPOCH + microseconds * MICROSECOND


def _read(text: str) -> datetime:
    if len(text) == 14 and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:]}")
    if UNIX_TIME.fullmatch(text):
        seconds = float(text)
        while seconds > 1e11:  # past the year 5000, so it counts milli-, micro- or nanoseconds
            seconds /= 1000
        return EPOCH + timedelta(seconds=seconds)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if found := YEAR_FIRST.match(text):
        year, month, day = map(int, found.groups())
    elif found := YEAR_LAST.match(text):
        year, (month, day) = int(found[4]), sorted((int(found[1]), int(found[3])))
        if month != day <= 12:
            raise ValueError(TWO_READINGS)
    else:
        return parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}{_clock(text[found.end() :].upper())}")


def _clock(text: str) -> str:
    """What follows a date, as ISO 8601 has it."""
    if not (found := CLOCK.fullmatch(text)):
        return text.removesuffix(" UTC")
    hour, rest, half, zone = found.groups("")
    return f"T{int(hour) % 12 + 12 * (half == 'P') if half else int(hour):02}{rest}{zone}"


def stored_time(time: datetime | str | None) -> datetime | None:
    """A user's time as the store holds times: in UTC, without a zone. `90m`, `24h` and `7d` count back from now."""
    if isinstance(time, str) and (ago := AGO.fullmatch(time.strip().lower())):
        try:
            time = datetime.now(UTC) - float(ago[1]) * UNITS[ago[2]]
        except OverflowError:
            return datetime.min
    try:
        return None if time is None else to_datetime(parse_time(time)).replace(tzinfo=None)
    except LshdedupError as error:
        raise LshdedupError(f"{error} For a time ago, write 90m, 24h or 7d.") from None
