"""Times as they are stored: microseconds since 1970, in UTC."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from lshdedup.errors import LshdedupError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
UNIX_TIME = re.compile(r"\d{9,19}(\.\d*)?")


def parse_time(value: datetime | str | float) -> int:
    """Read ISO 8601, an HTTP date, an archive's 14 digits or a Unix time. A time without a zone is UTC."""
    try:
        moment = value if isinstance(value, datetime) else _read(str(value).strip())
        return ((moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND
    except (ValueError, OverflowError):
        raise LshdedupError(
            f"{str(value)[:60]!r} is not a time; write it like 2025-03-31 or 2025-03-31T14:00:00Z."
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
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if not (day := YEAR_FIRST.match(text)):
            return parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
        clock = text[day.end() :].upper().removesuffix(" UTC")
        return datetime.fromisoformat(f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{clock}")
