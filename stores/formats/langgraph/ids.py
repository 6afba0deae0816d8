"""What a checkpoint's id tells. It is a version 6 UUID, which sorts by time and holds the graph's step."""

import re
from datetime import date
from functools import lru_cache

_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-6([0-9a-f]{3})-([0-9a-f]{4})-[0-9a-f]{12}")
_FIRST_DAY = date(1582, 10, 15).toordinal()
_TICKS_A_MILLISECOND = 10_000
_STEPS = 1 << 14
"""An id holds the step modulo this."""
_FIRST_STEP = -1


def time_of(checkpoint_id: str) -> str:
    """`2026-08-03T09:15:02.481Z`, or nothing for an id of another kind."""
    found = _ID.fullmatch(checkpoint_id)
    if not found:
        return ""
    seconds, milliseconds = divmod(int(found[1] + found[2] + found[3], 16) // _TICKS_A_MILLISECOND, 1000)
    minutes, second = divmod(seconds, 60)
    return f"{_minute(minutes)}:{second:02}.{milliseconds:03}Z"


def is_next_step(previous_id: str | None, checkpoint_id: str) -> bool:
    """False after steps that were not saved, at the start of a fork, and where the ids do not tell."""
    step = _step_of(checkpoint_id)
    previous = _FIRST_STEP - 1 if previous_id is None else _step_of(previous_id)
    return step is not None and previous is not None and (step - previous) % _STEPS == 1


def _step_of(checkpoint_id: str) -> int | None:
    found = _ID.fullmatch(checkpoint_id)
    return int(found[4], 16) if found else None


@lru_cache(maxsize=256)
def _minute(minutes: int) -> str:
    days, minute = divmod(minutes, 24 * 60)
    return f"{date.fromordinal(_FIRST_DAY + days)}T{minute // 60:02}:{minute % 60:02}"
