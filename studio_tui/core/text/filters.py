"""The filters of a search or of a question about usage, as they are typed on a screen."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from typing import Any

from stores import StoreError
from studio_tui.core.text.dates import parse_bounds
from studio_tui.core.text.zones import parse_zone


def parse_filters(typed: str, names: Sequence[str], now: datetime) -> dict[str, Any]:
    """The filters in a text such as `user:u_maya since:3 days ago`, by name."""
    stray, *pairs = re.split(r"(?:^|\s)([A-Za-z]+)[:=]", typed)
    hint = f"Write name:value, with {', '.join(names)}."
    if stray.strip():
        raise StoreError(repr(stray.strip()), "this is not a filter", hint)
    filters: dict[str, Any] = {}
    zone: tzinfo = UTC
    for name, value in zip(map(str.lower, pairs[::2]), pairs[1::2], strict=True):
        if name not in names:
            raise StoreError(name, "no such filter", hint)
        if name in filters or not value.strip():
            raise StoreError(name, "it needs exactly one value", hint)
        filters[name] = re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())
    if "role" in filters:
        filters["role"] = filters["role"].lower()
    if "tz" in filters:
        zone = filters["tz"] = parse_zone(filters["tz"])
    bounds = parse_bounds(filters.get("since"), filters.get("until"), now, zone)
    filters |= {name: bound for name, bound in zip(("since", "until"), bounds, strict=True) if bound}
    return filters
