from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stores import StoreError
from studio_tui.core.text.dates import parse_bounds
from studio_tui.core.text.filters import parse_filters

NOW = datetime(2026, 12, 18, 16, 45, tzinfo=UTC)


def parse_since(typed, now, zone=UTC):
    return parse_bounds(typed, None, now, zone)[0]


def parse_until(typed, now, zone=UTC):
    return parse_bounds(None, typed, now, zone)[1]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("moment", "spellings"),
    [
        ("2026-12-18 14:45", ["2h", " 2 H ", "2 hours ago", "-2h", "120m", "1h60min", "last 2 hours"]),
        ("2026-12-17 04:45", ["1.5d", "1d 12h"]),
        ("2026-12-17", ["yesterday", "Dec 17", "17th December"]),
        ("2025-12-19", ["19 Dec"]),
        ("2026-08-03", ["2026-08-03", "2026/8/3", "20260803", "3 Aug 2026", "August 3, 2026", "03-Aug-2026"]),
        ("2026-08-25", ["25.08.2026", "8/25/2026"]),
        ("2026-08-01", ["2026-08", "Aug 2026", "August, 2026"]),
        ("2026-12-18 15:45", ["an hour ago", "last hour"]),
        ("2026-12-11 16:45", ["last week", "a week ago"]),
        ("2026-12-14", ["monday", "Mon", "last Monday"]),
        ("2026-12-18", ["friday"]),
        ("2026-12-11", ["last friday"]),
        ("2026-12-14 09:00", ["monday 9am"]),
        ("2026-08-03 09:15:02", ["Mon, 03 Aug 2026 09:15:02 GMT", "Mon Aug 03 2026 11:15:02 GMT+0200"]),
        ("2026-08-03 09:15:02", ["Mon Aug  3 09:15:02 UTC 2026", "20260803T091502Z"]),
        ("2026-12-18 09:15", ["09:15", "9:15 am", "today 9:15", "Dec 18 09:15:00"]),
        ("2026-12-17 21:00", ["yesterday at 9pm"]),
        ("2026-12-18 15:30", ["00:30+09:00"]),
        ("2026-08-03 09:15:02.481", ["2026-08-03T09:15:02.481Z", "2026-08-03 09:15:02.481999+00"]),
        ("2026-08-03 09:15:02.481", ["1785748502481"]),
        ("2026-08-03 07:15", ["2026-08-03T09:15+02:00", "2026-08-03 09:15 +0200", "2026-08-03\xa007:15 UTC"]),
        ("2026-08-03 07:15", ["2026-08-03 09:15 GMT+2", "2026-08-03T01:45-05:30", "1785741300"]),
    ],
)
def test_times_as_people_type_them(moment, spellings):
    assert {typed: parse_since(typed, NOW) for typed in spellings} == dict.fromkeys(spellings, utc(moment))


@pytest.mark.parametrize(
    ("typed", "end"),
    [
        ("2026-08-03", "2026-08-04"),
        ("2026-12", "2027-01-01"),
        ("Aug 2026", "2026-09-01"),
        ("2026-08-03 09:15", "2026-08-03 09:16"),
        ("2026-08-03 09:15:02", "2026-08-03 09:15:03"),
        ("2h", "2026-12-18 14:45"),
    ],
)
def test_until_takes_in_all_of_what_was_typed(typed, end):
    assert parse_until(typed, NOW) == utc(end)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("03/08/2026", "Write 2026-08-03 or 2026-03-08"),
        ("3.8.26", "the year could come first"),
        ("3M", "minutes or months"),
        ("12", "no unit"),
        ("2026-08-03 09:15 CST", "CST is not a zone"),
        ("2026-02-30", "no such time"),
        ("13pm", "no such time"),
        ("99999999y", "too far away"),
        ("0001-01-01", "too far away"),
        ("03/08/2026 9:15", "the day or the month"),
        ("03 08 2026", "the day or the month"),
        ("3 Aug 26", "four digits"),
        ("3h30", "not a time"),
        ("2026-13-01", "no such time"),
        ("soon", "not a time"),
        ("", "not a time"),
    ],
)
def test_what_is_unclear_is_refused_with_the_cause(typed, cause):
    with pytest.raises(StoreError, match=f"since .*{cause}"):
        parse_since(typed, NOW)


@pytest.mark.parametrize("typed", ["9999-12-31", "9999-12", "9999-12-31T23:59:59-05:00"])
def test_the_end_of_time_is_later_than_anything_stored(typed):
    assert parse_until(typed, NOW).year >= 9000


def test_bounds_in_the_wrong_order_are_refused():
    assert parse_bounds("today", "today", NOW) == (utc("2026-12-18"), utc("2026-12-19"))
    with pytest.raises(StoreError, match="Swap them"):
        parse_bounds("1h", "2h", NOW)


def test_the_same_bound_twice_is_never_to_be_swapped():
    week = {"since": utc("2026-12-11 16:45"), "until": NOW}
    assert parse_bounds("last week", "Last  week", NOW) == tuple(week.values())
    assert parse_filters("since:last week until:last week", list(week), NOW) == week
    for since, until in [("2h", "120m"), ("now", "now"), ("a week ago", "7d")]:
        with pytest.raises(StoreError, match="no time lies between them"):
            parse_bounds(since, until, NOW)
    with pytest.raises(StoreError, match="Swap them"):
        parse_bounds("today", "yesterday", NOW)


@pytest.mark.parametrize(
    ("zone", "typed", "start", "end"),
    [
        ("Asia/Tokyo", "today", "2026-12-18 15:00", "2026-12-19 15:00"),
        ("Asia/Tokyo", "2026-08-03T09:15Z", "2026-08-03 09:15", "2026-08-03 09:16"),
        ("Asia/Tokyo", "2h", "2026-12-18 14:45", "2026-12-18 14:45"),
        ("Europe/Berlin", "2026-10-25", "2026-10-24 22:00", "2026-10-25 23:00"),
        ("Europe/Berlin", "2026-10-25 02:59", "2026-10-25 00:59", "2026-10-25 01:00"),
        ("Europe/Berlin", "Oct 2026", "2026-09-30 22:00", "2026-10-31 23:00"),
    ],
)
def test_days_and_hours_are_those_of_the_zone(zone, typed, start, end):
    assert parse_since(typed, NOW, ZoneInfo(zone)) == utc(start)
    assert parse_until(typed, NOW, ZoneInfo(zone)) == utc(end)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"0129-/.:+ tzhdm²٣", "2026", "12", "aug", "pm", "ago", "9" * 30])).map("".join)
)
def test_anything_typed_is_a_time_or_an_error(typed):
    try:
        assert parse_since(typed, NOW) <= parse_until(typed, NOW)
    except StoreError as error:
        assert error.hint


def test_filters_typed_on_a_screen():
    names = ("user", "since")
    typed = ' User:"Maya K"  since:2026-08-03 09:15 '
    assert parse_filters(typed, names, NOW) == {"user": "Maya K", "since": utc("2026-08-03 09:15")}
    assert parse_filters("role:Tool", ["role"], NOW) == {"role": "tool"}
    for wrong, cause in {
        "maya": "not a filter",
        "user:a rol:x": "no such filter",
        "user:": "one value",
    }.items():
        with pytest.raises(StoreError, match=cause):
            parse_filters(wrong, names, NOW)
