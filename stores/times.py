"""Every writer's time, in the one form that Studio answers with."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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


def iso(value: object) -> str:
    """`2026-08-03T09:15:02.481Z`. What is no time stays as it is stored, so that it can be shown."""
    if isinstance(value, str) and len(value) == 24 and value[-1] == "Z":
        return value
    moment = parse_time(value)
    return f"{moment.isoformat(timespec='milliseconds')[:23]}Z" if moment else str(value)
