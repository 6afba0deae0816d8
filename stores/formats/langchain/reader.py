"""Reads a chat history table. A session is a conversation, and its id is the ref."""

from bisect import bisect_left
from collections.abc import AsyncIterator, Hashable, Iterable, Iterator, Sequence

from stores import jsontext
from stores.cells import make_conversation, preview_of
from stores.db.base import Database
from stores.db.query import Query, Row, as_text
from stores.db.table import Table
from stores.decoder import Decoder
from stores.editing import WriteBack
from stores.formats.langchain.sessions import HistoryColumns, HistorySession, Sessions
from stores.listed import EntryReader
from stores.models.memory import Conversation, History, Outline
from stores.models.record import Record
from stores.reader import Size
from stores.scans import Candidate, ConversationBatch, Owner, ScanPart, SearchHints

_ROWS_A_READ = 1000
_PREVIEW_ROWS, _PREVIEW_CHARACTERS = 3, 2000


class ChatHistoryReader(EntryReader):
    def __init__(self, db: Database, format: Decoder, table: Table) -> None:
        self.db = db
        self.format = format
        self.kind = db.kind
        self.tables_name = table.label
        self.identity = f"{db.identity}#{self.tables_name}"
        self.columns = HistoryColumns(table)
        self._sessions = Sessions(db, self.columns)

    async def version(self) -> Hashable:
        return await self.db.version()

    async def entries(self) -> Sequence[HistorySession]:
        return await self._sessions.all()

    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        return await self._described(await self._sessions.named(refs))

    async def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        for sessions in _batches(await self._sessions.named(refs)):
            conversations = await self._described(sessions)
            rows = await self._rows([row_id for one in sessions for row_id in one.ids[:_ROWS_A_READ]])
            for session, conversation in zip(sessions, conversations, strict=True):
                yield History(conversation, self._records(session, range(_ROWS_A_READ), rows))
                for start in range(_ROWS_A_READ, len(session.ids), _ROWS_A_READ):
                    yield History(conversation, await self._read(session, range(start, start + _ROWS_A_READ)))

    async def outline(self, ref: str) -> Outline | None:
        for conversation in await self.conversations([ref]):
            return Outline(conversation, range(conversation.message_count), [], None)
        return None

    async def records(self, ref: str, positions: range, *, media: bool = True) -> list[Record]:
        for session in await self._sessions.named([ref]):
            return await self._read(session, range(max(positions.start, 0), max(positions.stop, 0)))
        return []

    async def candidates(self, hints: SearchHints, part: ScanPart) -> AsyncIterator[Iterable[Candidate]]:
        assert isinstance(part, ConversationBatch)
        texts = [text for text in (hints.text, *hints.also) if text]
        sessions = await self._sessions.named(part.refs)
        owners = {one.ref: Owner(one.ref, one.ref, one.user_id, one.updated_at, None) for one in sessions}
        yield map(Candidate, owners.values())
        by_ref, ids = {one.ref: one.ids for one in sessions}, [at for one in sessions for at in one.ids]
        for start in range(0, len(ids), _ROWS_A_READ):
            rows = await self._rows(ids[start : start + _ROWS_A_READ], holding=texts)
            yield (
                Candidate(owners[row[1]], self._record(bisect_left(by_ref[row[1]], row_id), row))
                for row_id, row in rows.items()
                if row[1] in owners
            )

    async def size(self) -> Size:
        sessions = await self.entries()
        messages = sum(len(session.ids) for session in sessions)
        return Size(len(sessions), messages, await self.db.size([self.columns.table]))

    async def generation(self) -> str:
        return self.format.title

    def write_back(self) -> WriteBack:
        from stores.formats.langchain.write_back import ChatHistoryWriteBack

        return ChatHistoryWriteBack(self.db, self.format, self.columns.table)

    async def _described(self, sessions: list[HistorySession]) -> list[Conversation]:
        start = f"substr({as_text(self.columns.message)}, 1, {_PREVIEW_CHARACTERS})"
        rows = await self._rows([row_id for one in sessions for row_id in one.ids[:_PREVIEW_ROWS]], start)
        conversations = []
        for session in sessions:
            first = [rows[row_id] for row_id in session.ids[:_PREVIEW_ROWS] if row_id in rows]
            conversation = make_conversation(
                ref=session.ref,
                session_id=session.ref,
                user_id=None,
                title=None,
                scope_key=None,
                metadata=None,
                created_at=first[0][2] if first else None,
                updated_at=session.last_time,
                agent_ids=self.agents_of(None),
                message_count=len(session.ids),
                preview=preview_of(self._begun(row[3]) for row in first),
            )
            conversations.append(conversation)
        return conversations

    def _begun(self, start: str | None) -> Record:
        """As much of a message as the start of its cell holds."""
        return self.format.fill(Record(0, "unknown"), jsontext.loads_start(start or ""))

    async def _read(self, session: HistorySession, positions: range) -> list[Record]:
        return self._records(
            session, positions, await self._rows(session.ids[positions.start : positions.stop])
        )

    def _records(self, session: HistorySession, positions: range, rows: dict[int, Row]) -> list[Record]:
        """A row that has been deleted meanwhile is left out, also if another session now has its id."""
        ids = session.ids[positions.start : positions.stop]
        return [
            self._record(position, row)
            for position, row in zip(positions, map(rows.get, ids), strict=False)
            if row and row[1] == session.ref
        ]

    def _record(self, position: int, row: Row) -> Record:
        row_id, _, time, text, size = row
        record = self.format.record(position, text or "", created_at=time, key=row_id)
        return record.unloaded(size) if text is None and size else record

    async def _rows(
        self, ids: Sequence[int], cell: str | None = None, holding: Sequence[str] = ()
    ) -> dict[int, Row]:
        """By id: the id, session, time and message, of the rows that may be `holding` these texts."""
        c = self.columns

        def query(part: range) -> Query:
            q = Query()
            terms = [c.among(self.db, ids[part.start : part.stop], q)]
            terms += (self._may_hold(text, q) for text in holding)
            return q.of(f"SELECT {self._selected(cell)} FROM {c.table.sql} WHERE {' AND '.join(terms)}")

        return {row[0]: row for row in await self.db.fetch_range(query, range(len(ids)))}

    def _may_hold(self, text: str, q: Query) -> str:
        from stores.db.prefilter import Prefilter

        return self.db.scanning.may_hold(self.columns.message, Prefilter(text), q)

    def _selected(self, cell: str | None = None) -> str:
        c = self.columns
        size = self.db.byte_length(c.message)
        cell = cell or f"CASE WHEN {size} <= {jsontext.MAX_BYTES} THEN {as_text(c.message)} END, {size}"
        return f"{c.id}, {as_text(c.session)}, {c.time}, {cell}"


def _batches(sessions: list[HistorySession]) -> Iterator[list[HistorySession]]:
    batch, rows = [], 0
    for session in sessions:
        batch.append(session)
        rows += len(session.ids)
        if rows >= _ROWS_A_READ or session is sessions[-1]:
            yield batch
            batch, rows = [], 0
