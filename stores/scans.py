"""What a scan of a whole source asks of a reader, and what it gets back. All of it pickles."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from stores.models.memory import EVERYTHING, Checkpoint, Conversation, Failure, Filter
from stores.models.record import Record


@dataclass(frozen=True)
class ScanPart:
    """A share of a source that can be read by itself, in any process."""

    size: int
    """Its weight beside the other parts, for showing progress."""


@dataclass(frozen=True)
class ConversationBatch(ScanPart):
    """The kind of part that every reader can read: some conversations, whole."""

    refs: list[str]


@dataclass
class SearchHints:
    """What lets a reader pass over a row. The search judges every candidate again, so they can be ignored."""

    text: str = ""
    also: tuple[str, ...] = ()
    """Further texts that a message must hold."""
    where: Filter = EVERYTHING
    role: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    has_enough: bool = False
    """The search has moved `since` on, because it has all the hits that it needs from then or later."""


class Owner(NamedTuple):
    """The conversation that a candidate belongs to."""

    ref: str
    session_id: str
    user_id: str
    updated_at: str
    title: str | None

    @classmethod
    def of(cls, about: Conversation) -> "Owner":
        return cls(about.ref, about.session_id, about.user_id, about.updated_at, about.title)


class Candidate(NamedTuple):
    """Something that may be a hit. Without an item, that is the conversation's own session id."""

    owner: Owner
    item: Record | Failure | Checkpoint | None = None


@dataclass(frozen=True)
class UsageFilter:
    """Which responses count. `until` itself is left out."""

    where: Filter = EVERYTHING
    since: datetime | None = None
    until: datetime | None = None
    with_refs: bool = True
    """Without them, a database has far fewer groups to send."""
    with_users: bool = False


class Responses(NamedTuple):
    """Some responses of one conversation, quarter of an hour and model."""

    ref: str | None
    quarter: int | None
    """As `times.quarter_of` gives it."""
    provider: str | None
    model: str | None
    """None for responses without usage."""
    counters: list[tuple[Any, ...]]
    """The COUNTERS of each response, in their order. A response without usage has none."""


class Deletion(NamedTuple):
    """A compaction deleted rows of this conversation, and their usage with them."""

    ref: str
    quarter: int | None


@dataclass
class PartUsage:
    responses: list[Responses] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    """Whatever their time."""
    users: dict[str, str] = field(default_factory=dict)
    """By the refs of the responses. It may be empty unless the filter asks for it."""
