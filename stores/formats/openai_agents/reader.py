"""Reads OpenAI Agents sessions. An advanced one also has branches, and the usage of each turn."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Row, as_text
from stores.db.table import Table
from stores.decoder import Decoder
from stores.formats.values import token_counts
from stores.models.base import value_at
from stores.models.generation import Generation
from stores.models.memory import Conversation, History
from stores.models.past import Branch, OtherUsage, Past
from stores.models.record import Record
from stores.sql.layout import SessionColumns
from stores.sql.whole import WholeConversationReader
from stores.times import iso

MESSAGES = {"id", "sessionid", "messagedata"}
SESSIONS = {"sessionid", "createdat", "updatedat"}
STRUCTURE = {"sessionid", "messageid", "branchid", "sequencenumber"}
TURN_USAGE = {"sessionid", "branchid", "userturnnumber", "inputtokensdetails"}

CURRENT_BRANCH = "main"
"""A session opens on this one, whichever branch was written last."""


def find_readers(db: Database, format: Decoder, tables: Sequence[Table]) -> "list[OpenAiAgentsReader]":
    readers = []
    for messages in (table for table in tables if table.has(MESSAGES)):
        if sessions := messages.companion(
            [
                one
                for one in tables
                if one.keys.keys() == SESSIONS or one.label in messages.references.values()
            ]
        ):
            # These two are never renamed, so only a foreign key tells whose they are.
            own = [one for one in tables if sessions.label in one.references.values()]
            structure, usage = (
                next((one for one in own if one.has(mark)), None) for mark in (STRUCTURE, TURN_USAGE)
            )
            readers.append(OpenAiAgentsReader(db, format, sessions, messages, structure, usage))
    return readers


class OpenAiAgentsReader(WholeConversationReader):
    def __init__(
        self,
        db: Database,
        format: Decoder,
        sessions: Table,
        messages: Table,
        structure: Table | None,
        usage: Table | None,
    ) -> None:
        columns = SessionColumns(
            table=sessions,
            ref="s.session_id",
            session_id="s.session_id",
            created_at="s.created_at",
            updated_at="s.updated_at",
            listed=("session_id", "updated_at"),
        )
        super().__init__(db, format, db.kind, columns)
        self._messages, self._structure, self._usage = messages, structure, usage
        self.tables = [table for table in (sessions, messages, structure, usage) if table]
        own = f"FROM {messages.sql} AS m WHERE m.session_id = s.session_id"
        self.count_sql = f"(SELECT count(*) {own})"
        self.prompt_sql = (
            f"""(SELECT m.message_data {own} AND m.message_data LIKE '%"user"%' ORDER BY m.id LIMIT 1)"""
        )
        if structure:
            placed = f"FROM {structure.sql} AS b WHERE b.session_id = s.session_id"
            current = f"(SELECT count(*) {placed} AND b.branch_id = '{CURRENT_BRANCH}')"
            self.count_sql = f"CASE WHEN EXISTS (SELECT 1 {placed}) THEN {current} ELSE {self.count_sql} END"

    async def generation(self) -> str:
        return "OpenAI Agents, advanced session" if self._structure else "OpenAI Agents"

    async def load(self, conversations: Sequence[Conversation]) -> list[History]:
        async def rows(table: Table | None, columns: str) -> dict[str, list[Row]]:
            belongs = "t.session_id = s.session_id"
            return await self.rows_of(conversations, columns, f"{table.sql} AS t", belongs) if table else {}

        # Messages are written before their places, so in this order every place has its message.
        places = await rows(
            self._structure, "t.sequence_number, t.branch_id, t.message_id, t.user_turn_number"
        )
        messages = await rows(self._messages, f"t.id, t.created_at, {self.limited('t.message_data')}")
        counters = f"t.input_tokens, t.output_tokens, t.total_tokens, {as_text('t.input_tokens_details')}"
        turns = await rows(self._usage, f"t.branch_id, t.user_turn_number, t.created_at, {counters}")
        return [
            self._history(one, messages[one.ref], places.get(one.ref, []), turns.get(one.ref, []))
            for one in conversations
        ]

    def _history(
        self, about: Conversation, messages: list[Row], places: list[Row], turns: list[Row]
    ) -> History:
        by_id = {row[0]: row for row in messages}
        branches: dict[str, list[Record]] = defaultdict(list)
        ordered = sorted(places, key=itemgetter(0)) or [(0, CURRENT_BRANCH, id, None) for id in sorted(by_id)]
        for _, branch, id, turn in ordered:
            if id in by_id:
                _, created_at, text, size = by_id[id]
                position = len(branches[branch])
                branches[branch].append(
                    self.record(position, text, size, turn=turn, created_at=created_at, key=id)
                )
        for records in branches.values():
            for record, following in pairwise(records):
                record.continues = record.role == following.role == "assistant"
        current = branches.pop(CURRENT_BRANCH, [])
        past = Past([_branch(name, records, current) for name, records in branches.items()])
        replies = defaultdict(list)
        for record in current:
            if record.role == "assistant":
                replies[CURRENT_BRANCH, record.turn].append(record)
        for branch, turn, created_at, read, written, total, details in turns:
            cache = jsontext.loads_or_text(details or "")
            cached, cache_writes = value_at(cache, "cached_tokens"), value_at(cache, "cache_write_tokens")
            usage = token_counts(read, written, total, cached, cache_writes)
            if reply := replies.get((branch, turn)):
                _charge(reply, usage)
            else:
                purpose = f"turn {turn}" if branch == CURRENT_BRANCH else f"branch {branch}"
                past.other_usage.append(OtherUsage(purpose, iso(created_at), Generation(None, None, usage)))
        return History(about, current, past=past)


def _branch(name: str, records: list[Record], current: list[Record]) -> Branch:
    """A branch shares its first rows with the one that it left."""
    shared = sum(own.key == other.key for own, other in zip(records, current, strict=False))
    return Branch(f"branch {name}", shared - 1 if shared else None, records[shared:])


def _charge(reply: list[Record], usage: dict[str, float]) -> None:
    """Usage is stored for a whole turn, so the turn counts as one response: its last row."""
    for record in reply:
        record.continues = record is not reply[-1]
    named = reply[-1].generation
    reply[-1].generation = Generation(None, named.model if named else None, usage)
