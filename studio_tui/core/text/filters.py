"""The filters of a search or of a question about usage, as they are typed on a screen."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from stores import StoreError
from studio_tui.core.text.dates import check_order, parse_since, parse_until


def parse_filters(typed: str, names: Sequence[str], now: datetime) -> dict[str, Any]:
    """`user:u_maya since:3 days ago`, as arguments for a search or a question about usage."""
    stray, *pairs = re.split(r"(?:^|\s)([A-Za-z]+)[:=]", typed)
    hint = f"Write name:value, with {', '.join(names)}."
    if stray.strip():
        raise StoreError(repr(stray.strip()), "this is not a filter", hint)
    filters: dict[str, Any] = {}
    for name, value in zip(map(str.lower, pairs[::2]), pairs[1::2], strict=True):
        if name not in names:
            raise StoreError(name, "no such filter", hint)
        if name in filters or not value.strip():
            raise StoreError(name, "it needs exactly one value", hint)
        filters[name] = re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())
    if "role" in filters:
        filters["role"] = filters["role"].lower()
    for name, parse in (("since", parse_since), ("until", parse_until)):
        if name in filters:
            filters[name] = parse(filters[name], now, name)
    check_order(filters.get("since"), filters.get("until"))
    return filters


def is_within(moment: datetime | None, since: datetime | None, until: datetime | None) -> bool:
    """`until` itself is left out. An unknown time is within no bound."""
    if moment is None:
        return not (since or until)
    return (not since or moment >= since) and (not until or moment < until)
