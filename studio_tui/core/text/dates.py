"""Times as people type them. A time that names no zone is in `zone`, which is UTC unless it is given."""

import re
from calendar import day_name
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any, NamedTuple

from stores import StoreError

_EXAMPLES = "Try 2h, 3d, yesterday, 2026-08-03 or 2026-08-03T09:15+02:00."
_DAY = timedelta(days=1)
_END_OF_TIME = datetime(9000, 1, 1, tzinfo=UTC)
"""This stands for any later time, such as 9999-12-31, and leaves room to count on from it."""
_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "wk", "week", "weeks"), 7 * 86400),
    **dict.fromkeys(("mo", "month", "months"), 30 * 86400),
    **dict.fromkeys(("y", "yr", "year", "years"), 365 * 86400),
}
_AMOUNT = r"(\d+(?:\.\d+)?) ?([a-z]+) ?"
_LONGEST = 60

# dateutil would guess at each of these.
_REFUSED = {
    r"\d ?M\b": ("M could be minutes or months", "Write min or mo."),
    r"^(?!20\d{6}$)\d+$": ("a number alone has no unit", _EXAMPLES),
    r"(?:^|[a-zA-Z],? )\d\d?[-/.]\d\d?(?:[-/.]\d\d?)?(?:$|[ ,tT])": (
        "the day, the month or the year could come first",
        "Write it as 2026-08-03.",
    ),
    r"(?i)(?<![\d:.])(?:0?0|1[3-9]|[2-9]\d)(?::\d\d)* ?[ap]m": ("there is no such time", _EXAMPLES),
}


class Period(NamedTuple):
    """The month, day, minute or instant that was typed. `end` is the first moment after it."""

    start: datetime
    end: datetime


class _UnclearTime(Exception):
    """Its arguments are a cause and a hint."""


def parse_bounds(
    since: str | None, until: str | None, now: datetime, zone: tzinfo = UTC
) -> tuple[datetime | None, datetime | None]:
    """The start of `since` and the end of `until`, in UTC. So a day is taken in whole by both."""
    start = None if since is None else parse_period(since, now, zone, "since").start
    end = None if until is None else parse_period(until, now, zone, "until").end
    if start is None or end is None or start < end:
        return start, end
    if start > end or parse_period(until or "", now, zone).start < start:
        raise StoreError("since and until", f"{since!r} is later than {until!r}", "Swap them.")
    if all("last" in (typed or "").lower() for typed in (since, until)):
        return start, now.astimezone(UTC)  # From last week to last week is all of that week.
    cause = f"both are {start:%Y-%m-%d %H:%M:%S} (UTC), so no time lies between them"
    raise StoreError("since and until", cause, "Leave one out, or give a day, such as yesterday.")


def parse_period(typed: str, now: datetime, zone: tzinfo = UTC, subject: str = "time") -> Period:
    try:
        start, end = _read(" ".join(typed.split()), now.astimezone(zone))
        if start.year < 1000:
            raise OverflowError
        return Period(start.astimezone(UTC), end.astimezone(UTC))
    except _UnclearTime as unclear:
        cause, hint = unclear.args
    except OverflowError:
        cause, hint = "this is too far away", _EXAMPLES
    except (ValueError, ArithmeticError) as error:
        is_out_of_range = re.search("out of range|must be in|^bad month", str(error))
        cause = "there is no such time" if is_out_of_range else "this is not a time that can be read"
        hint = _EXAMPLES
    raise StoreError(f"{subject} {typed[:_LONGEST]!r}", cause, hint)


def _read(typed: str, now: datetime) -> Period:
    text = typed.lower()
    if not 0 < len(text) <= _LONGEST:
        raise ValueError
    if re.fullmatch(r"\d{10}|\d{13}", text):  # These are from `date +%s` and from Date.now().
        moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(text.ljust(13, "0")))
        return Period(moment, moment + timedelta(milliseconds=1))
    _refuse_if_ambiguous(typed)
    if (age := _age(text)) is not None:
        moment = now.astimezone(UTC) - age
        return Period(moment, moment)
    return _on_the_calendar(text, now)


def _refuse_if_ambiguous(typed: str) -> None:
    for pattern, cause_and_hint in _REFUSED.items():
        if re.search(pattern, typed):
            raise _UnclearTime(*cause_and_hint)
    if date := re.search(r"\b(\d\d?)[-/. ](\d\d?)[-/. ](\d{4})", typed):
        first, second, year = map(int, date.groups())
        if first != second and {first, second} <= set(range(1, 13)):
            hint = f"Write {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}."
            raise _UnclearTime("the day or the month could come first", hint)


def _age(text: str) -> timedelta | None:
    """How long ago `now`, `2h`, `1d 12h`, `an hour ago` or `last week` is."""
    counted = re.sub(r"^(?:an?|last) (?=[a-z])", "1 ", "0s" if text == "now" else text.removesuffix(" ago"))
    amounts = re.findall(_AMOUNT, counted) if re.fullmatch(rf"-?(?:last )?(?:{_AMOUNT})+", counted) else []
    if amounts and all(unit in _SECONDS_IN for _, unit in amounts):
        return timedelta(seconds=sum(float(amount) * _SECONDS_IN[unit] for amount, unit in amounts))
    return None


def _on_the_calendar(text: str, now: datetime) -> Period:
    day_word, text = _split_day_word(text)
    given = _given_fields(text)
    zone = given.pop("tzinfo", None) or now.tzinfo
    today = now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    if given.keys() & {"year", "month", "day"}:
        start = today.replace(day=1, year=2000).replace(**given)
        if "year" not in given:  # It is the latest such day so far.
            is_ahead = (start.month, start.day) > (today.month, today.day)
            start = start.replace(year=today.year - is_ahead)
    else:
        start = (today - _days_back(day_word, today) * _DAY).replace(**given)
    start = min(start, _END_OF_TIME)
    if "hour" in given:
        seconds = 0.001 if re.search(r":\d\d[.,]\d", text) else 1 if "second" in given else 60
        start = start.astimezone(UTC).replace(microsecond=start.microsecond // 1000 * 1000)
        return Period(start, start + timedelta(seconds=seconds))
    is_month = "month" in given and "day" not in given
    return Period(start, (start + 31 * _DAY).replace(day=1) if is_month else start + _DAY)


def _split_day_word(text: str) -> tuple[str, str]:
    """A leading `today`, `yesterday`, `monday` or `last mon`, and what follows it."""
    found = re.match(r"((?:last )?([a-z]{3,})),? ?(.*)", text)
    if found and (found[1] in ("today", "yesterday") or _weekday(found[2]) is not None):
        return found[1], found[3]
    return "today", text


def _weekday(word: str) -> int | None:
    return next((number for number, name in enumerate(day_name) if name.lower().startswith(word)), None)


def _days_back(day_word: str, today: datetime) -> int:
    weekday = _weekday(day_word.removeprefix("last "))
    if weekday is None:
        return 1 if day_word == "yesterday" else 0
    return (today.weekday() - weekday) % 7 or (7 if day_word.startswith("last ") else 0)


def _given_fields(text: str) -> dict[str, Any]:
    """The fields of a datetime that the text gives: those that come out the same with any default."""
    from dateutil.parser import parse

    if not text:
        return {}
    # dateutil knows zones only in capitals, and reads GMT+2 as POSIX does: two hours behind.
    shouted = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text.upper())
    one, other = (
        parse(shouted, default=default, tzinfos=_named_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3, 1, 1, 1, 1))
    )
    names = ("year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo")
    given = {name: getattr(one, name) for name in names if getattr(one, name) == getattr(other, name)}
    date = " ".join(name for name in names[:3] if name in given)
    has_clock = bool(re.search(r"\d:\d|\d ?[ap]m|\dt\d", text))
    if has_clock != ("hour" in given) or date not in (
        "year month day",
        "month day",
        "" if has_clock else "year month",
    ):
        raise ValueError
    if "year" in given and f"{one.year:04}" not in text:
        raise _UnclearTime("the day or the year could come first", "Write the year in four digits.")
    return given


def _named_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name not in (None, "UTC", "GMT", "Z"):
        cause = f"{name} is not a zone that means the same everywhere"
        raise _UnclearTime(cause, "Give an offset, such as +02:00, or Z for UTC.")
    return None if offset is None else timezone(timedelta(seconds=offset))
