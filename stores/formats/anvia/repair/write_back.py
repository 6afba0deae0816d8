"""An edited conversation as a script, for every adapter on SQLite and Postgres."""

import asyncio
import json
from dataclasses import replace
from uuid import NAMESPACE_OID, uuid5

from stores.db.query import Query, quote
from stores.editing import CannotRepair, Change, Rehearsal
from stores.errors import Overtaken, Remedy
from stores.formats.anvia.repair.editor import AnviaEditor
from stores.formats.anvia.repair.scratch import try_on_copy
from stores.formats.anvia.repair.statements import MemoryTables, StoredConversation, StoredRow, Transition
from stores.models.memory import History
from stores.models.record import Record
from stores.sql.reader import SqlReader
from stores.sql.scripts import Cell, json_cell
from stores.sql.write_back import SqlWriteBack

POSTGRES_CONVERSATIONS = 1000
"""Each takes a slot in the server's table of locks, which has 6,400 by default, and which the agent needs."""
_OWN_KEYS = ("id", "position", "role", "message")


class AnviaWriteBack(SqlWriteBack):
    editor = AnviaEditor()
    remarks = ("Prompts that were saved since do not matter.",)

    def __init__(self, reader: SqlReader) -> None:
        messages = reader.layout.messages
        if "id" not in messages.table.keys:
            raise CannotRepair("The table of messages has no id column, which Anvia's adapters have.")
        owner = next(name for name in messages.table.columns if messages.owner == f"m.{quote(name)}")
        super().__init__(reader.db, reader.tables_name)
        self._reader = reader
        self._tables = MemoryTables(reader.sessions.table, messages.table, owner)
        self._other_columns: list[str] = []
        self.max_conversations = POSTGRES_CONVERSATIONS if reader.db.kind == "postgres" else None

    async def rehearse(self, change: Change) -> Rehearsal:
        return await asyncio.to_thread(self._rehearse, await self._read(change.before), change)

    def _rehearse(self, old: StoredConversation, change: Change) -> Rehearsal:
        new = self._edited(old, change)
        result = self._history(try_on_copy(self._tables, old, new), change.after)
        forward = Transition(self._tables, self.dialect, old, new)
        undo = Transition(self._tables, self.dialect, new, old)
        return Rehearsal(self.patch(change, forward.block, undo.block), result)

    def how_to_apply(self, file: str) -> list[str]:
        shell = f"  {self.dialect.shell_line(self.db, file)}"
        if self.db.kind == "postgres":
            return [
                "The agent can keep running. Only the conversations that change are locked, as Anvia's "
                "adapters lock them. Use a role that may write:",
                shell,
            ]
        pause = [
            "A write by another process can make the agent fail to save. Pause the agent, and run:",
            shell,
        ]
        if self._reader.kind == "prisma":
            return pause
        return [
            *pause,
            "Or run it inside the agent, on the connection of its SqliteMemoryClient:",
            "  const db = await memoryClient.nativeClient();",
            f'  db.exec((await import("node:fs")).readFileSync({json.dumps(file)}, "utf8"));',
        ]

    async def _read(self, history: History) -> StoredConversation:
        """Every cell as it is stored: the model has neither microseconds nor an application's columns."""
        reader, table, ref = self._reader, self._tables.messages, history.conversation.ref
        others = self._other_columns = self._other_columns or await self._writable_columns()
        names = [*(table.keys[key] for key in _OWN_KEYS), *others]
        cells = ", ".join(self.dialect.exact(f"m.{quote(name)}", table.columns[name]) for name in names)

        def query(positions: range) -> Query:
            q = Query()
            return q.of(
                f"SELECT {cells} FROM {table.sql} AS m WHERE {reader.within_positions(ref, positions, q)}"
            )

        records = history.records
        span = range(records[0].position, records[-1].position + 1) if records else range(0)
        rows = [
            StoredRow(key, int(position), role, message, dict(zip(others, rest, strict=True)))
            for key, position, role, message, *rest in await self.db.fetch_range(query, span)
        ]
        rows.sort(key=lambda row: row.position)
        stored = StoredConversation(ref, await self._checkpoint_cell(ref), rows)
        is_same = len(rows) == len(records) and all(map(_is_row_of, rows, records))
        if not is_same or reader.checkpoint(_text(stored.checkpoint)) != history.checkpoint:
            raise Overtaken(ref, "this conversation changed while its repair was planned", Remedy.READ_AGAIN)
        await self._refuse_broken_text(stored)
        return stored

    async def _writable_columns(self) -> list[str]:
        """Those beside a row's key, position, role and message. SQLite lists no generated ones."""
        table, q = self._tables.messages, Query()
        left_out = [table.keys[key] for key in _OWN_KEYS]
        if self.db.kind == "postgres":
            generated = f"""
                SELECT attname FROM pg_attribute WHERE attrelid = {q.bind(table.sql)}::text::regclass
                AND (attgenerated <> '' OR attidentity = 'a')"""
            left_out += [name for (name,) in await self.db.fetch(q.of(generated))]
        return [name for name in table.columns if name not in left_out]

    async def _checkpoint_cell(self, ref: str) -> Cell:
        s, q = self._reader.sessions, Query()
        wanted = self.db.among(s.ref, s.ref_type, [ref], q)
        cell = self.dialect.exact(s.checkpoint, "")
        rows = await self.db.fetch(q.of(f"SELECT {cell} FROM {s.table.sql} AS s WHERE {wanted}"))
        return rows[0][0] if rows else None

    async def _refuse_broken_text(self, stored: StoredConversation) -> None:
        """SQLite text that is no UTF-8 is read with U+FFFD in it, so no guard could match it."""
        m = self._reader.layout.messages
        for row in stored.rows if self.db.kind == "sqlite" else ():
            if isinstance(row.message, str) and "\ufffd" in row.message:
                q = Query()
                at = self._reader.within_positions(stored.ref, range(row.position, row.position + 1), q)
                same = f"SELECT 1 FROM {m.source} WHERE {at} AND {m.message} = {q.bind(row.message)}"
                if not await self.db.fetch(q.of(same)):
                    raise CannotRepair(f"Row #{row.position} is not valid UTF-8. Correct it by hand first.")

    def _edited(self, old: StoredConversation, change: Change) -> StoredConversation:
        before = {
            row.position: (row, record) for row, record in zip(old.rows, change.before.records, strict=True)
        }
        rows: list[StoredRow] = []
        for record, origin in zip(change.after.records, change.origins, strict=True):
            if origin is None:
                rows.append(self._new_row(old.ref, record, beside=(rows or old.rows)[-1 if rows else 0]))
                continue
            row, was = before[origin]
            is_edited = record.message is not was.message
            message = json_cell(record.message.stored) if record.message and is_edited else row.message
            rows.append(replace(row, position=record.position, message=message))
        checkpoint = change.after.checkpoint
        if checkpoint == change.before.checkpoint:
            return StoredConversation(old.ref, old.checkpoint, rows)
        return StoredConversation(old.ref, json_cell(checkpoint.stored) if checkpoint else None, rows)

    def _new_row(self, ref: str, record: Record, beside: StoredRow) -> StoredRow:
        """It has the run, turn and time of its neighbour. Its key is the same each time it is planned."""
        assert record.message
        table, message = self._tables.messages, json_cell(record.message.stored)
        if "int" in table.columns[table.keys["id"]]:
            raise CannotRepair("A row must be added, and the ids of this table are numbers, unlike Anvia's.")
        copied = self._tables.owner, *(table.keys[key] for key in ("runid", "turn", "createdat"))
        key = str(uuid5(NAMESPACE_OID, ascii((ref, beside.key, record.position, message))))
        return StoredRow(
            key, record.position, record.role, message, {name: beside.others[name] for name in copied}
        )

    def _history(self, stored: StoredConversation, planned: History) -> History:
        format, keys = self._reader.format, self._tables.messages.keys
        records = []
        for row in stored.rows:
            run, turn, time = (row.others[keys[key]] for key in ("runid", "turn", "createdat"))
            turn = int(turn) if isinstance(turn, str) and turn.isdecimal() else turn
            records.append(
                format.record(row.position, _text(row.message) or "", row.role, run, turn, time, row.key)
            )
        return replace(planned, records=records, checkpoint=self._reader.checkpoint(_text(stored.checkpoint)))


def _text(cell: Cell) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return None if cell is None else str(cell)


def _is_row_of(row: StoredRow, record: Record) -> bool:
    return (row.position, _text(row.key), _text(row.message) or "") == (
        record.position,
        record.key,
        record.stored_text,
    )
