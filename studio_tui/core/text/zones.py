"""Time zones as people type them."""

import re
from datetime import UTC, timedelta, timezone, tzinfo

from stores import StoreError

_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])([01]?\d)(?::?(00|15|30|45))?")


def parse_zone(typed: str) -> tzinfo:
    """`Europe/Berlin` in any case, `+02:00` or `UTC`."""
    from zoneinfo import ZoneInfo, available_timezones

    name = typed.strip().lower()
    if name in ("utc", "z", "gmt"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    for known in available_timezones():
        if known.lower() == name.replace(" ", "_"):
            return ZoneInfo(known)
    raise StoreError(f"zone {typed[:60]!r}", "no such time zone", "Try Europe/Berlin, +02:00 or UTC.")
