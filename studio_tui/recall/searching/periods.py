"""The days that a query names, such as "in May 2026", "14.01.2026" or "yesterday"."""

import re
from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from studio_tui.recall import english

_MONTHS = [name[:3] for name in english.MONTHS.split()]
_MONTH = rf"(?P<month>{'|'.join([*english.MONTHS.split(), *_MONTHS])})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The first pattern that gives a real day counts, so 3/4/2026 is in March and 23/4/2026 in April.
_DATES = [
    re.compile(rf"(?<![\w-]){pattern}", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b",
        rf"(?P<month>\d\d?)/(?P<day>\d\d?)/{_YEAR}",
        rf"(?P<day>\d\d?)[./-](?P<month>\d\d?)[./-]{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|of|during|last|early|late) {_MONTH}",
        rf"(?:in|of|during|summer|winter|spring|autumn|fall) {_YEAR}",
    )
]
_DAYS_BACK = {"yesterday": 1, "last week": 14, "last month": 62}


@dataclass(frozen=True, slots=True)
class AskedPeriod:
    label: str
    first: date
    last: date


def find_period(text: str, today: date) -> AskedPeriod | None:
    for pattern in _DATES:
        if found := pattern.search(text):
            with suppress(ValueError):  # There is no such day.
                return _period_of(found, today)
    for label, days in _DAYS_BACK.items():
        if label in text.lower():
            return AskedPeriod(label, today - timedelta(days), today - timedelta(1))
    return None


def _period_of(found: re.Match[str], today: date) -> AskedPeriod:
    label, parts = found[0], found.groupdict()
    if "month" not in parts:
        year = int(parts["year"])
        return AskedPeriod(label, date(year, 1, 1), date(year, 12, 31))
    name = parts["month"]
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3].lower()) + 1
    latest_year = today.year if month <= today.month else today.year - 1
    year = int(parts.get("year") or latest_year)
    if parts.get("day"):
        day = date(year, month, int(parts["day"]))
        return AskedPeriod(label, day, day)
    return AskedPeriod(label, date(year, month, 1), date(year, month, monthrange(year, month)[1]))
