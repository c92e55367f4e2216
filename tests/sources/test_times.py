from datetime import UTC, datetime, timedelta, timezone

import pytest

from lshdedup.errors import LshdedupError
from lshdedup.sources.times import parse_time, to_datetime

MOMENT = datetime(2024, 5, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        MOMENT,
        MOMENT.replace(tzinfo=None),
        MOMENT.astimezone(timezone(timedelta(hours=9))),
        "2024-05-01T10:00:00Z",
        " 2024-05-01 12:00+02:00 ",
        "2024/5/1 10:00:00 UTC",
        "20240501100000",
        "Wed, 01 May 2024 10:00:00 GMT",
        1714557600,
        1714557600.0,
        "1714557600000",
        1714557600 * 10**9,
    ],
)
def test_spellings_of_one_moment(value):
    assert to_datetime(parse_time(value)) == MOMENT


@pytest.mark.parametrize(
    "value", ["", "yesterday", "01/02/2024", "2024", "2024-13-01", "0001-01-01T00:00+05:00", float("inf")]
)
def test_what_is_no_time_is_refused(value):
    with pytest.raises(LshdedupError, match="is not a time"):
        parse_time(value)


@pytest.mark.parametrize("day", ["20/02/2026", "2/20/2026", "20.02.2026", "20. 2. 2026", "20-2-2026"])
@pytest.mark.parametrize(("clock", "hour"), [("", 0), (" 14:00", 14), (", 2:00:00 pm", 14), (" 12:00 AM", 0)])
def test_a_date_with_one_reading_is_a_time(day, clock, hour):
    assert to_datetime(parse_time(day + clock)) == datetime(2026, 2, 20, hour, tzinfo=UTC)


def test_a_date_with_two_readings_is_refused_for_that():
    assert parse_time("02/02/2026") == parse_time("2026-02-02")
    with pytest.raises(LshdedupError, match="either number may be the month"):
        parse_time("01/02/2026")


@pytest.mark.parametrize("value", ["2024-05-01", "1 May 2024", "May 1, 2024"])
def test_a_day_starts_at_midnight(value):
    assert to_datetime(parse_time(value)) == MOMENT.replace(hour=0)
