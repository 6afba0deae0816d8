"""Every writer's time, in the one form that Studio answers with."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_QUARTER = timedelta(minutes=15)


def parse_time(value: object) -> datetime | None:
    """A stored time as UTC, or None if it is no time. A time without a zone is UTC."""
    try:
        if isinstance(value, int | float):
            return _EPOCH + timedelta(milliseconds=value)
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(moment, datetime):
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        pass
    return None


def quarter_of(moment: datetime | None) -> int | None:
    """Quarters of an hour since 1970. No zone's day or hour, and no provider's price, changes within one."""
    return (moment - _EPOCH) // _QUARTER if moment else None


def start_of_quarter(quarter: int | None) -> datetime | None:
    """None outside the years that every zone can show."""
    return _EPOCH + quarter * _QUARTER if quarter is not None and -3e7 < quarter < 2e8 else None


def is_within(moment: datetime | None, since: datetime | None, until: datetime | None) -> bool:
    """`until` itself is left out. An unknown time is within no bound."""
    if moment is None:
        return not (since or until)
    return (not since or moment >= since) and (not until or moment < until)


def iso(value: object) -> str:
    """`2026-08-03T09:15:02.481Z`. What is no time stays as it is stored, so that it can be shown."""
    if isinstance(value, str) and len(value) == 24 and value[-1] == "Z":
        return value
    if moment := parse_time(value):
        return f"{moment.isoformat(timespec='milliseconds')[:23]}Z"
    return "" if value is None else str(value)
