"""A conversation to be written, with everything that is not given filled in as Anvia would."""

import uuid
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sample_data.messages import Json, compact

Cell = Json | str  # a string is stored as it is: the way to write a broken row
Time = datetime | str  # likewise

START = datetime(2026, 12, 1, 9, tzinfo=UTC)


def moment(**offset: float) -> datetime:
    """`moment(hours=2)` is two hours after START."""
    return START + timedelta(**offset)


def stable_id(*seed: object) -> str:
    """A UUID that is the same on every run."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, compact(seed)))


@dataclass(frozen=True)
class Row:
    """A message with some of its record's fields chosen. Later rows go on from them."""

    message: Cell
    _: KW_ONLY
    position: int | None = None
    run_id: str | None = None
    turn: int | None = None
    at: Time | None = None


class Record(NamedTuple):
    run_id: str
    turn: int
    position: int
    role: str
    message: Cell
    at: Time


@dataclass(frozen=True)
class Failure:
    """A failed run. By default it has a run id of its own and follows the last message."""

    error: Cell
    messages: Sequence[Json] | str = ()
    _: KW_ONLY
    run_id: str | None = None
    at: Time | None = None


@dataclass
class Conversation:
    """`ref` must be a UUID for the `postgres` and `drizzle` layouts; the default is one."""

    session_id: str
    messages: Sequence[Row | Cell] = ()
    _: KW_ONLY
    user_id: str | None = None
    metadata: Cell = field(default_factory=dict)
    tenant: str | None = None  # goes into the scope key and, as `tenantId`, the metadata
    scope_key: str = ""
    ref: str = ""
    checkpoint: Cell | None = None
    failures: Sequence[Failure] = ()
    at: datetime = START
    pace: timedelta = timedelta(seconds=1)  # from one row to the next
    updated_at: Time | None = None
    agent_id: str = "support"  # only Studio stores this and the title
    title: str | None = None

    def __post_init__(self) -> None:
        scope = [self.session_id, self.user_id, *([self.tenant] if self.tenant else [])]
        self.scope_key = self.scope_key or compact(scope)
        self.ref = self.ref or stable_id(self.scope_key)
        if self.tenant and isinstance(self.metadata, dict):
            self.metadata = {"tenantId": self.tenant} | self.metadata

    def records(self) -> list[Record]:
        """A prompt, or the response to an approval or question, starts a run; a tool result ends a turn."""
        records: list[Record] = []
        run_id, turn, position, clock = stable_id(self.ref, 0), 1, 0, self.at
        for item in self.messages:
            row = item if isinstance(item, Row) else Row(item)
            role = "user" if isinstance(row.message, str) else str(row.message.get("role"))
            if records and _starts_run(row.message):
                run_id, turn = stable_id(self.ref, len(records)), 1
            elif records and role == "assistant" and records[-1].role == "tool":
                turn += 1
            run_id = row.run_id or run_id
            turn = turn if row.turn is None else row.turn
            position = position if row.position is None else row.position
            clock = row.at if isinstance(row.at, datetime) else clock
            records.append(Record(run_id, turn, position, role, row.message, row.at or clock))
            position, clock = position + 1, clock + self.pace
        return records

    def timed_failures(self, records: Sequence[Record]) -> list[tuple[Failure, Time]]:
        end = self._latest([record.at for record in records])
        return [(each, each.at or end + self.pace * n) for n, each in enumerate(self.failures, 1)]

    def last_update(self, records: Sequence[Record]) -> Time:
        times = [record.at for record in records] + [at for _, at in self.timed_failures(records)]
        return self.updated_at or self._latest(times)

    def _latest(self, times: Sequence[Time]) -> datetime:
        return max((time for time in times if isinstance(time, datetime)), default=self.at)


def _starts_run(message: Cell) -> bool:
    match message:
        case {"role": "user"} | {"content": [{"interactionId": _}, *_]}:
            return True
    return False
