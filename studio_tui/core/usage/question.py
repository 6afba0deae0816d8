"""What is asked about usage: how it is grouped, and what narrows it."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import Literal, get_args

from stores import StoreError
from stores.models.memory import Filter
from stores.scans import UsageFilter
from studio_tui.core.text.dates import parse_bounds
from studio_tui.core.text.zones import parse_zone

By = Literal["model", "user", "conversation", "day", "hour", "tenant", "agent"]
GROUPINGS: tuple[By, ...] = get_args(By)
BY_OWNER = ("user", "conversation", "tenant", "agent")
"""The groupings that follow from a response's conversation."""
BY_TIME = ("day", "hour")
FILTERS = ("user", "model", "since", "until", "tz")


@dataclass(frozen=True)
class UsageQuestion:
    """`until` itself is left out."""

    by: tuple[By, ...] = ("model",)
    user: str | None = None
    model: str | None = None
    day: str | None = None
    hour: str | None = None
    tenant: str | None = None
    agent: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    tz: tzinfo = UTC
    """The zone of days and hours."""

    @property
    def is_by_owner(self) -> bool:
        return any(by in BY_OWNER for by in self.by)

    def filter(self) -> UsageFilter:
        with_refs = self.is_by_owner or self.tenant is not None or self.agent is not None
        return UsageFilter(Filter(self.user), self.since, self.until, with_refs, "user" in self.by)

    def behind(self, keys: tuple[str, ...]) -> "UsageQuestion":
        """The question about the conversations behind one group of the answer."""
        narrowed = dict(zip(self.by, keys, strict=True))
        return replace(self, by=("conversation",), **narrowed)  # type: ignore[arg-type]


def usage_question(
    now: datetime,
    by: str = "model",
    user: str | None = None,
    model: str | None = None,
    since: str | None = None,
    until: str | None = None,
    tz: str | None = None,
) -> UsageQuestion:
    """From what was typed."""
    zone = UTC if tz is None else parse_zone(tz)
    start, end = parse_bounds(since, until, now, zone)
    return UsageQuestion(_parse_grouping(by), user, model, since=start, until=end, tz=zone)


def _parse_grouping(typed: str) -> tuple[By, ...]:
    """From `user` or `user,model`."""
    names = [name.strip() for name in typed.lower().split(",")]
    known = tuple(by for name in names for by in GROUPINGS if by == name)
    if len(known) < len(names) or len(set(known)) < len(known) or len(known) > 2:
        hint = f"Give one of {', '.join(GROUPINGS)}, or two of them, as in user,model."
        raise StoreError(f"by {typed[:60]!r}", "this is no grouping", hint)
    return known
