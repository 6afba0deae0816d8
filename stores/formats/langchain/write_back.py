"""An edited conversation as SQL for a history table.

Ids give the order and are shared by all sessions, so there is no room for a row in between. The messages
are therefore written into the session's rows in their new order, and rows are added or deleted at its end.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from stores.db.base import Database
from stores.db.query import Query, quote
from stores.db.table import Table
from stores.decoder import Decoder
from stores.editing import CannotRepair, Change, Rehearsal
from stores.errors import Overtaken, Remedy
from stores.formats.langchain.editor import LangChainEditor
from stores.formats.langchain.sessions import HistoryColumns
from stores.models.memory import History
from stores.sql.scripts import Block, Cell, ScriptDialect, SqliteScripts, json_cell
from stores.sql.write_back import SqlWriteBack

Cells = dict[str, Cell]
"""A row by its columns, less its id and its session."""


@dataclass
class HistoryTransition:
    """From one list of a session's rows to another. Both begin with the rows that have the `kept_ids`."""

    table: Table
    session: str
    kept_ids: Sequence[int]
    old: list[Cells]
    new: list[Cells]

    def reversed(self) -> "HistoryTransition":
        return replace(self, old=self.new, new=self.old)

    def block(self, dialect: ScriptDialect, notes: Sequence[str], refusal: str) -> Block:
        c, table, kept = HistoryColumns(self.table), self.table.sql, len(self.kept_ids)
        session = dialect.literal(self.session)
        owned = f"{c.session} = {session}"
        # An added row's id is not known here, so the last rows go by their order.
        last = f"{owned} AND {c.id} > {self.kept_ids[-1]}" if kept else owned
        ids = [str(row_id) for row_id in self.kept_ids]
        ids += (
            f"(SELECT {c.id} FROM {table} WHERE {last} ORDER BY {c.id} LIMIT 1 OFFSET {offset})"
            for offset in range(len(self.old) - kept)
        )
        changed = [at for at in range(kept) if self.old[at] != self.new[at]]
        guards = [f"(SELECT count(*) FROM {table} WHERE {last}) = {len(self.old) - kept}"]
        for at in range(max(0, min(changed, default=kept) - 1), len(self.old)):
            message = self.table.keys["message"]
            same = dialect.equals(
                c.message, self.table.columns[message], dialect.literal(self.old[at][message])
            )
            guards.append(f"EXISTS (SELECT 1 FROM {table} WHERE {c.id} = {ids[at]} AND {owned} AND {same})")
        statements = []
        for at in changed:
            cells = (f"{quote(name)} = {dialect.literal(cell)}" for name, cell in self.new[at].items())
            statements.append(f"UPDATE {table} SET {', '.join(cells)} WHERE {c.id} = {ids[at]}")
        if len(self.old) > kept:
            statements.append(f"DELETE FROM {table} WHERE {last}")
        for row in self.new[kept:]:
            names, values = ", ".join(map(quote, row)), ", ".join(map(dialect.literal, row.values()))
            statements.append(f"INSERT INTO {table} ({c.session}, {names}) VALUES ({session}, {values})")
        locks = [f"1 FROM {table} WHERE {c.id} IN ({', '.join(ids[:kept])}) FOR UPDATE"] if kept else []
        return Block(notes, locks, guards, refusal, statements)


class ChatHistoryWriteBack(SqlWriteBack):
    editor = LangChainEditor()
    max_conversations = 200
    """No index leads to a session's rows, so each may cost a pass over the table while the script runs."""

    def __init__(self, db: Database, format: Decoder, table: Table) -> None:
        super().__init__(db, table.label)
        self._format, self._table = format, table
        self._message = table.keys["message"]
        self._names = [name for key, name in table.keys.items() if key not in ("id", "sessionid")]

    async def rehearse(self, change: Change) -> Rehearsal:
        ref, ids = change.before.conversation.ref, [int(str(one.key)) for one in change.before.records]
        old = await self._read(change.before, ids)
        new = self._edited(old, change)
        transition = HistoryTransition(self._table, ref, ids[: len(new)], old, new)
        texts = self._try_on_copy(transition, ids)
        result = replace(
            change.after, records=[self._format.record(at, text) for at, text in enumerate(texts)]
        )
        forward, undo = (partial(one.block, self.dialect) for one in (transition, transition.reversed()))
        return Rehearsal(self.patch(change, forward, undo), result)

    def how_to_apply(self, file: str) -> list[str]:
        return [
            "LangChain takes no lock on a conversation, so a message that it saves while this runs could end "
            "up out of order. Pause the agent, and run:",
            f"  {self.dialect.shell_line(self.db, file)}",
        ]

    async def _read(self, history: History, ids: list[int]) -> list[Cells]:
        c, table = HistoryColumns(self._table), self._table
        cells = ", ".join(self.dialect.exact(quote(name), table.columns[name]) for name in self._names)

        def query(part: range) -> Query:
            q = Query()
            wanted = c.among(self.db, ids[part.start : part.stop], q)
            return q.of(f"SELECT {cells} FROM {table.sql} WHERE {wanted} ORDER BY {c.id}")

        found = await self.db.fetch_range(query, range(len(ids)))
        rows = [dict(zip(self._names, row, strict=True)) for row in found]
        if [_text(row[self._message]) for row in rows] != [record.stored_text for record in history.records]:
            cause = "this conversation changed while its repair was planned"
            raise Overtaken(history.conversation.ref, cause, Remedy.READ_AGAIN)
        return rows

    def _edited(self, old: list[Cells], change: Change) -> list[Cells]:
        """A message takes its other cells along. A new one has those of the row before it."""
        before = {one.position: (row, one) for row, one in zip(old, change.before.records, strict=True)}
        rows: list[Cells] = []
        for record, origin in zip(change.after.records, change.origins, strict=True):
            row, was = before[origin] if origin is not None else (rows[-1] if rows else old[0], None)
            if record.message and (was is None or record.message is not was.message):
                row = row | {self._message: json_cell(record.message.stored)}
            rows.append(row)
        return rows

    def _try_on_copy(self, transition: HistoryTransition, ids: list[int]) -> list[str]:
        """The messages that a copy in memory holds after the script. Postgres' runs in SQLite's dialect."""
        dialect, table = SqliteScripts(), replace(self._table, name="history", schema=None)
        transition, c = replace(transition, table=table), HistoryColumns(table)
        names = ", ".join(map(quote, self._names))

        def run(one: HistoryTransition) -> list[Cells]:
            db.executescript(
                dialect.script("", [], [dialect.block(one.block(dialect, [], "a guard failed"))], "")
            )
            rows = db.execute(f"SELECT {names} FROM history ORDER BY {c.id}")
            return [dict(zip(self._names, row, strict=True)) for row in rows]

        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
            try:
                db.execute(f"CREATE TABLE history ({c.id} INTEGER PRIMARY KEY, {c.session}, {names})")
                db.executemany(
                    f"INSERT INTO history VALUES (?, ?{', ?' * len(self._names)})",
                    [
                        (id, transition.session, *row.values())
                        for id, row in zip(ids, transition.old, strict=True)
                    ],
                )
                result, undone = run(transition), run(transition.reversed())
            except sqlite3.Error as error:
                raise CannotRepair(f"The script failed on a copy of the conversation: {error}.") from None
        if undone != transition.old:
            raise CannotRepair("On a copy of the conversation, undoing the script did not restore it.")
        return [_text(row[self._message]) for row in result]


def _text(cell: Cell) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell or "")
