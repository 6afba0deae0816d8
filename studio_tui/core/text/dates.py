"""Times as people type them. Without a zone they are UTC, like every time that we show."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from stores import StoreError

Period = tuple[datetime, datetime]

_EXAMPLES = "Try 2h, 3d, yesterday, 2026-08-03 or 2026-08-03T09:15+02:00."
_DAY = timedelta(days=1)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NEVER = datetime(9000, 1, 1, tzinfo=UTC)
"""Stands for any later time, such as 9999-12-31, and leaves room to count on from it."""
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "wk", "week", "weeks"), 7 * 86400),
    **dict.fromkeys(("mo", "month", "months"), 30 * 86400),
    **dict.fromkeys(("y", "yr", "year", "years"), 365 * 86400),
}
_AMOUNT = r"(\d+(?:\.\d+)?) ?([a-z]+) ?"
_CLOCK = r"""(?x) (?P<date>.*?) (?:^|,?\ (?:at\ )?|(?<=\d)t)
    (?P<hour>\d\d?) (?=:|\ ?[ap]m) (?::(?P<minute>\d\d))? (?::(?P<second>\d\d) (?:[.,](?P<fraction>\d+))?)?
    \ ?(?P<half>[ap]m)? \ ?(?P<zone>[a-z]*(?:[+-][\d:]+)?)"""


def parse_since(typed: str, now: datetime, subject: str = "--since") -> datetime:
    """The start of the day, minute or instant that was typed."""
    return _period(typed, now, subject)[0]


def parse_until(typed: str, now: datetime, subject: str = "--until") -> datetime:
    """The first moment after it, so that `2026-08-03` takes in all of that day."""
    return _period(typed, now, subject)[1]


def parse_bounds(
    since: str | None, until: str | None, now: datetime
) -> tuple[datetime | None, datetime | None]:
    start = None if since is None else parse_since(since, now)
    end = None if until is None else parse_until(until, now)
    check_order(start, end)
    return start, end


def check_order(since: datetime | None, until: datetime | None) -> None:
    if since and until and since >= until:
        cause = f"{since:%Y-%m-%d %H:%M:%S} is not before {until:%Y-%m-%d %H:%M:%S} (UTC)"
        raise StoreError("since and until", cause, "Swap them.")


class _Unclear(Exception):
    """A cause and a hint."""


def _period(typed: str, now: datetime, subject: str) -> Period:
    try:
        period = _read(" ".join(typed.split()), now.astimezone(UTC))
        start, end = (moment.astimezone(UTC) for moment in period)
        if start.year < 1000:
            raise OverflowError
        return start, end
    except _Unclear as unclear:
        cause, hint = unclear.args
    except OverflowError:
        cause, hint = "this is too far away", _EXAMPLES
    except ValueError as error:
        cause, hint = f"there is no such time ({error})", _EXAMPLES
    raise StoreError(f"{subject} {typed[:60]!r}", cause, hint)


def _read(typed: str, now: datetime) -> Period:
    text = typed.lower()
    if re.search(r"\d ?M\b", typed):
        raise _Unclear("M could be minutes or months", "Write min or mo.")
    if text == "now":
        return now, now
    if re.fullmatch(r"\d{10}|\d{13}", text):  # as `date +%s` and Date.now() give them
        moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(text.ljust(13, "0")))
        return moment, moment + timedelta(milliseconds=1)
    counted = re.sub(r"^(?:an?|last) (?=[a-z])", "1 ", text.removesuffix(" ago"))
    if len(text) < 60 and re.fullmatch(rf"-?(?:last )?(?:{_AMOUNT})+", counted):
        amounts = re.findall(_AMOUNT, counted)
        if all(unit in _UNITS for _, unit in amounts):
            moment = now - timedelta(seconds=sum(float(amount) * _UNITS[unit] for amount, unit in amounts))
            return moment, moment
    if clock := re.fullmatch(_CLOCK, text[:200]):
        return _on_the_clock(clock, now)
    if month := _month(text):
        start = min(month, _NEVER)
        return start, (start + 31 * _DAY).replace(day=1)
    start = min(_day(text, now), _NEVER)
    return start, start + _DAY


def _month(text: str) -> datetime | None:
    if found := re.fullmatch(r"(\d{4})[-/](\d\d?)", text):
        return datetime(int(found[1]), int(found[2]), 1, tzinfo=UTC)
    found = re.fullmatch(r"([a-z]+)[.,]?[ -](\d{4})", text)
    month = found and _number_in(_MONTHS, found[1])
    return datetime(int(found[2]), month, 1, tzinfo=UTC) if found and month else None


def _number_in(names: tuple[str, ...], word: str) -> int | None:
    """From 1. Three letters are enough."""
    return next((n for n, name in enumerate(names, 1) if len(word) >= 3 and name.startswith(word)), None)


def _on_the_clock(clock: re.Match[str], now: datetime) -> Period:
    hour, fraction = int(clock["hour"]), clock["fraction"] or ""
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(f"{hour} {clock['half']}")
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    zone = re.fullmatch(r"(?:z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?", clock["zone"])
    if zone is None:
        cause = f"{clock['zone'].upper()} is not a zone that means the same everywhere"
        raise _Unclear(cause, "Give an offset, such as +02:00, or Z for UTC.")
    offset = f"{zone[1]}{zone[2]:0>2}{zone[3] or '00'}" if zone[1] else "Z"
    here = datetime.strptime(offset, "%z").tzinfo
    start = _day(clock["date"] or "today", now.astimezone(here)).replace(
        hour=hour,
        minute=int(clock["minute"] or 0),
        second=int(clock["second"] or 0),
        microsecond=int(fraction[:3].ljust(3, "0")) * 1000,
        tzinfo=here,
    )
    start = min(start, _NEVER)
    return start, start + timedelta(seconds=0.001 if fraction else 1 if clock["second"] else 60)


def _day(text: str, now: datetime) -> datetime:
    today = datetime(now.year, now.month, now.day, tzinfo=UTC)
    if text in ("today", "yesterday"):
        return today - _DAY * (text == "yesterday")
    named = re.fullmatch(r"(last )?([a-z]+)(?:,? (.*\d.*))?", text[:200])
    if named and (weekday := _number_in(_WEEKDAYS, named[2])):
        if named[3]:  # as in `Mon, 03 Aug 2026`
            return _day(named[3], now)
        return today - _DAY * ((today.isoweekday() - weekday) % 7 or (7 if named[1] else 0))
    if found := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(20\d\d)(\d\d)(\d\d)", text):
        year, month, day = map(int, filter(None, found.groups()))
        return datetime(year, month, day, tzinfo=UTC)
    if found := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", text):
        first, second, year = map(int, found.groups())
        if first != second and 1 <= min(first, second) <= max(first, second) <= 12:
            hint = f"Write {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}."
            raise _Unclear("the day or the month could come first", hint)
        return datetime(year, min(first, second), max(first, second), tzinfo=UTC)
    if re.fullmatch(r"\d\d?[-/.]\d\d?(?:[-/.]\d\d?)?", text):
        raise _Unclear("the day, the month or the year could come first", "Write it as 2026-08-03.")
    if text.isdigit():
        raise _Unclear("a number alone has no unit", _EXAMPLES)
    return _day_in_words(text, today)


def _day_in_words(text: str, today: datetime) -> datetime:
    """`3 Aug 2026` or `August 3rd`, which is the latest one so far."""
    number, name = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
    for order in (f"{number}[ -]?{name}", f"{name}[ -]?{number}"):
        found = re.fullmatch(rf"{order}(?:,?[ -](?P<year>\d{{4}}))?", text)
        if found and (month := _number_in(_MONTHS, found["month"])):
            if found["year"]:
                return datetime(int(found["year"]), month, int(found["day"]), tzinfo=UTC)
            with suppress(ValueError):  # 29 February
                if (day := today.replace(month=month, day=int(found["day"]))) <= today:
                    return day
            return datetime(today.year - 1, month, int(found["day"]), tzinfo=UTC)
    raise _Unclear("this is not a time that can be read", _EXAMPLES)
