"""Reads ADK's sessions and events, and marks the events that the model no longer gets."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Query, Row, as_text
from stores.db.table import Table
from stores.decoder import Decoder
from stores.models.base import Json, is_count, present, text_at, value_at
from stores.models.memory import Conversation, Failure, History
from stores.models.messages import ToolPart
from stores.models.past import LongTermMemory, OtherUsage, Past
from stores.models.record import REWOUND, Record
from stores.sql.layout import SessionColumns
from stores.sql.whole import WholeConversationReader
from stores.times import iso

EVENTS = {"appname", "userid", "sessionid", "invocationid", "timestamp"}
STATES = {"appname", "state", "updatetime"}
"""Sessions, users and apps each have a table with a state."""
MARKS = (EVENTS, STATES)

_WAITS_FOR_A_PERSON = ("adk_request_confirmation", "adk_request_credential", "adk_request_input")
_V0_TEXTS = ("author", "branch", "error_code", "error_message")
_V0_JSON = ("content", "usage_metadata", "custom_metadata", "grounding_metadata", "citation_metadata")
_BELONGS = "e.app_name = s.app_name AND e.user_id = s.user_id AND e.session_id = s.id"


def find_readers(db: Database, format: Decoder, tables: Sequence[Table]) -> "list[AdkReader]":
    readers = []
    for events in tables:
        if events.has(EVENTS) and events.keys.keys() & {"eventdata", "actions"}:
            states = [one for one in tables if one.has(STATES) and one.schema == events.schema]
            if sessions := events.companion(
                [one for one in states if one.has({"id", "userid", "createtime"})]
            ):
                readers.append(
                    AdkReader(db, format, sessions, events, [one for one in states if "id" not in one.keys])
                )
    return readers


class AdkReader(WholeConversationReader):
    """A session's id is unique only within its app and user, so a ref is `app/user/id`."""

    def __init__(
        self, db: Database, format: Decoder, sessions: Table, events: Table, states: list[Table]
    ) -> None:
        columns = SessionColumns(
            table=sessions,
            ref=f"({_escaped('s.app_name')} || '/' || {_escaped('s.user_id')} || '/' || s.id)",
            session_id="s.id",
            user="s.user_id",
            agent="s.app_name",
            metadata="s.state",
            created_at=_time_sql(sessions, "s", "create_time"),
            updated_at=_time_sql(sessions, "s", "update_time"),
            listed=("app_name", "user_id", "id", "update_time"),
        )
        super().__init__(db, format, db.kind, columns)
        self._events, self._states, self._is_v0 = events, states, "event_data" not in events.columns
        self.tables = [sessions, events, *states]
        own = f"FROM {events.sql} AS e WHERE {_BELONGS}"
        self.count_sql = f"(SELECT count(*) {own})"
        event = f"""'{{"content":' || {as_text("e.content")}""" if self._is_v0 else "e.event_data"
        self.prompt_sql = f"(SELECT {event} {own} ORDER BY e.timestamp LIMIT 1)"

    async def generation(self) -> str:
        return "Google ADK, schema v0" if self._is_v0 else "Google ADK"

    def with_refs(self, refs: Sequence[str], q: Query) -> str:
        """The apps and users are named too, so that the table's key is used."""
        names = [[unquote(name) for name in f"{ref}/".split("/")[:2]] for ref in refs]
        apps = self.db.among("s.app_name", "text", sorted({app for app, _ in names}), q)
        users = self.db.among("s.user_id", "text", sorted({user for _, user in names}), q)
        return f"{apps} AND {users} AND {super().with_refs(refs, q)}"

    async def load(self, conversations: Sequence[Conversation]) -> list[History]:
        in_seconds = self._events.columns["timestamp"] == "real"
        tie = "e.rowid" if in_seconds else "e.id"
        event = self._v0_sql if self._is_v0 else self.limited("e.event_data")
        columns = f"e.timestamp, {tie}, e.id, e.invocation_id, {event}"
        rows = await self.rows_of(conversations, columns, f"{self._events.sql} AS e", _BELONGS)
        histories = []
        for about in conversations:
            ordered = sorted(
                rows[about.ref], key=lambda row: (row[0] if is_count(row[0]) else 0, str(row[0]), row[1])
            )
            histories.append(
                _history(about, [self._record(position, row) for position, row in enumerate(ordered)])
            )
        return histories

    async def memories(self, user: str | None = None) -> list[LongTermMemory]:
        found = []
        for table in self._states:
            owner = "t.user_id" if "user_id" in table.columns else "NULL"
            columns = f"{owner}, t.app_name, {as_text('t.state')}, {_time_sql(table, 't', 'update_time')}"
            for who, app, cell, time in await self.rows_of_user(table, columns, owner, user):
                state = jsontext.loads_or_text(cell or "{}")
                for key, value in state.items() if type(state) is dict else [("state", state)]:
                    kind = "app state" if who is None else "user state"
                    found.append(LongTermMemory(kind, who, f"{app}/{key}", value, iso(time)))
        return found

    @property
    def _v0_sql(self) -> str:
        """Only an event without content can be a rewind or a summary, so no other pickle is fetched."""
        has_no_content = f"coalesce({as_text('e.content')}, 'null') = 'null'"
        others = (
            as_text(f"e.{name}") if name in self._events.columns else "NULL"
            for name in (*_V0_TEXTS, *_V0_JSON[1:])
        )
        return ", ".join(
            [self.limited("e.content"), f"CASE WHEN {has_no_content} THEN e.actions END", *others]
        )

    def _record(self, position: int, row: Row) -> Record:
        time, _, key, invocation, text, size, *v0_cells = row
        created_at = 1000 * time if is_count(time) else time
        if not self._is_v0 or (text is None and size):
            record = self.record(position, text, size, run_id=invocation, created_at=created_at, key=key)
        else:
            record = Record(position, "unknown", invocation, created_at=iso(created_at), key=str(key))
            self.format.fill(record, _v0_event(text, *v0_cells))
        # The column may hold local time, and the event's own is always since the epoch.
        if record.message and is_count(seconds := record.message.stored.get("timestamp")):
            record.created_at = iso(1000 * seconds)
        return record


def _v0_event(content: str | None, pickled: Any, *cells: str | None) -> Json:
    from stores.formats.adk.pickled import actions_in

    event = dict(zip(("content", *_V0_TEXTS, *_V0_JSON[1:]), (content, *cells), strict=True))
    event |= {name: jsontext.loads_or_text(text) for name in _V0_JSON if (text := event[name])}
    return present(**event, actions=actions_in(pickled) if isinstance(pickled, bytes) else None)


def _history(about: Conversation, records: list[Record]) -> History:
    history = History(about, records, past=(past := Past()))
    rewound_to = None
    for record in reversed(records):
        event = record.message.stored if record.message else {}
        if rewound_to is not None and record.position >= rewound_to:
            record.left_out = REWOUND
        elif invocation := text_at(event, "actions", "rewind_before_invocation_id"):
            record.left_out = "a rewind"
            rewound_to = next((one.position for one in records if one.run_id == invocation), None)
    for record in records:
        if not (message := record.message):
            continue
        if message.is_summary and not record.left_out:
            _leave_out_summarised(record, value_at(message.stored, "actions", "compaction"), records)
        elif record.role == "system":
            record.left_out = record.left_out or "no message"
        elif all(isinstance(part, ToolPart) and part.name in _WAITS_FOR_A_PERSON for part in message.parts):
            record.left_out = record.left_out or "for a person to answer"
        if record.role != "assistant" and record.generation and record.generation.usage:
            purpose = "summary" if message.is_summary else f"event #{record.position}"
            past.other_usage.append(OtherUsage(purpose, record.created_at, record.generation))
        if error := present(
            code=message.stored.get("error_code"), message=message.stored.get("error_message")
        ):
            history.failures.append(Failure(record.run_id, record.created_at or "", error))
    return history


def _leave_out_summarised(summary: Record, compaction: Json, records: list[Record]) -> None:
    """An earlier summary gives way too, if this one covers all that it stood for."""
    start, end = _covered(compaction)
    for record in records[: summary.position]:
        first = last = record.created_at or ""
        if record.message and record.message.is_summary:
            first, last = _covered(value_at(record.message.stored, "actions", "compaction"))
        if start <= first and last <= end and not record.left_out:
            record.left_out = f"summarised in #{summary.position}"


def _covered(compaction: Json) -> tuple[str, str]:
    start, end = (compaction.get(name) for name in ("start_timestamp", "end_timestamp"))
    return (iso(1000 * start), iso(1000 * end)) if is_count(start) and is_count(end) else ("", "")


def _escaped(column: str) -> str:
    return f"replace(replace({column}, '%', '%25'), '/', '%2F')"


def _time_sql(table: Table, alias: str, column: str) -> str:
    """One layout keeps seconds since the epoch, and the others a date and time."""
    return (
        f"CAST({alias}.{column} * 1000 AS INTEGER)"
        if table.columns[column] == "real"
        else f"{alias}.{column}"
    )
