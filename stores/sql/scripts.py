"""SQL scripts for people to run. Each does all its work in one statement.

`sqlite3` and `psql` go on after an error, and a driver stops at one and leaves a transaction open. One
statement is atomic under all of them. It is made of blocks, and a block stops it unless its guards hold.
"""

import re
import shlex
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from hashlib import blake2b
from itertools import count
from typing import Any, NamedTuple

from stores import jsontext
from stores.db.base import Database
from stores.db.query import as_text

Cell = str | int | float | bytes | None

_WIDTH = 100
_NOTE_CHARS = 400
# These could end a comment or a line, act on a terminal, or make a reviewer see other text than runs.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufff9-\ufffb"
    "\U000e0000-\U000e007f]"
)


class Block(NamedTuple):
    """The change of one conversation."""

    notes: Sequence[str]
    locks: Sequence[str]
    """Queries that take locks, less their SELECT. Only Postgres runs them."""
    guards: Sequence[str]
    """Conditions that must all hold."""
    refusal: str
    """What is said if one does not."""
    statements: Sequence[str]


def json_cell(value: Any) -> str:
    """Compact JSON that holds no unsafe character: those are written as escapes."""
    return _spelled_out(jsontext.dumps(value))


def comment(text: str) -> str:
    return f"-- {_spelled_out(text)}".rstrip()


def _spelled_out(text: str) -> str:
    def escapes(found: re.Match[str]) -> str:
        units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in units)

    return _UNSAFE.sub(escapes, text)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class ScriptDialect(ABC):
    def script(self, title: str, how_to_apply: Sequence[str], blocks: Sequence[str], done: str) -> str:
        """`done` is what the script says when it has made its changes."""
        about = (
            "This is one transaction, with no COMMIT that an error could leave waiting. If a conversation is "
            "not as it was when this was written, nothing is changed, and an error says so."
        )
        header = [comment(title)]
        for paragraph in (about, *how_to_apply) if blocks else ():
            is_code = paragraph.startswith(" ")
            header += map(comment, [paragraph] if is_code else ["", *textwrap.wrap(paragraph, _WIDTH)])
        body = self._one_statement(blocks, done) if blocks else "SELECT 'There is nothing to change.';"
        return "\n".join([*header, "", body, ""])

    def block(self, block: Block) -> str:
        notes = [comment(note[:_NOTE_CHARS]) for note in block.notes]
        holds = "\n  AND ".join(block.guards)
        refusal = self.literal(_spelled_out(block.refusal))
        steps = [*self._guarding(block.locks, holds, refusal), *block.statements]
        return "\n".join([*notes, *(f"{step};" for step in steps)])

    @abstractmethod
    def literal(self, value: Cell) -> str:
        """SQL for exactly this value, on one line."""

    @abstractmethod
    def exact(self, column: str, declared_type: str) -> str:
        """SQL that reads a cell in the form from which `literal` restores it."""

    @abstractmethod
    def equals(self, column: str, declared_type: str, value: str) -> str:
        """SQL that is true if the column holds this text, or both are NULL."""

    @abstractmethod
    def later_time(self, column: str, declared_type: str) -> str:
        """SQL for now, or else just after the column's time, in the form that the column has."""

    @abstractmethod
    def shell_line(self, db: Database, file: str) -> str:
        """The command that runs a script."""

    @abstractmethod
    def _guarding(self, locks: Sequence[str], holds: str, refusal: str) -> list[str]: ...

    @abstractmethod
    def _one_statement(self, blocks: Sequence[str], done: str) -> str: ...


class SqliteScripts(ScriptDialect):
    """Each block is a temporary trigger, and one INSERT fires them all."""

    def literal(self, value: Cell) -> str:
        if isinstance(value, bytes):
            return f"X'{value.hex()}'"
        if isinstance(value, str):
            return f"CAST(X'{value.encode().hex()}' AS TEXT)" if _UNSAFE.search(value) else _quoted(value)
        return "NULL" if value is None else repr(value)

    def exact(self, column: str, declared_type: str) -> str:
        return column

    def equals(self, column: str, declared_type: str, value: str) -> str:
        return f"{column} IS {value}"

    def later_time(self, column: str, declared_type: str) -> str:
        milliseconds = "CAST(round((julianday('now') - julianday('1970-01-01')) * 86400000) AS INTEGER)"
        day = f"max(julianday('now'), coalesce(julianday({column}, '+0.001 seconds'), 0))"
        return (
            f"CASE WHEN typeof({column}) IN ('integer', 'real') THEN max({milliseconds}, {column} + 1)\n"
            f"  ELSE strftime('%Y-%m-%dT%H:%M:%f', {day})\n"
            f"    || CASE WHEN {column} LIKE '%+00:00' THEN '+00:00' ELSE 'Z' END END"
        )

    def shell_line(self, db: Database, file: str) -> str:
        return f"sqlite3 {shlex.quote(db.identity)} < {shlex.quote(file)}"

    def _guarding(self, locks: Sequence[str], holds: str, refusal: str) -> list[str]:
        return [f"SELECT RAISE(ABORT, {refusal})\nWHERE NOT ({holds})"]

    def _one_statement(self, blocks: Sequence[str], done: str) -> str:
        # The name is this script's own, so that it can never fire what a refused script left behind.
        table = "repair_" + blake2b("".join(blocks).encode(), digest_size=6).hexdigest()
        triggers = (
            f"CREATE TEMP TRIGGER {table}_{number} AFTER INSERT ON {table} BEGIN\n{block}\nEND;\n"
            for number, block in enumerate(blocks, 1)
        )
        is_whole = f"(SELECT count(*) FROM sqlite_temp_master WHERE tbl_name = '{table}') = {len(blocks) + 1}"
        lines = [
            f"DROP TABLE IF EXISTS temp.{table};",
            f"CREATE TEMP TABLE {table} (is_whole CHECK (is_whole));\n",
            *triggers,
            comment("Only this statement changes the database: it fires the triggers above."),
            f"INSERT INTO temp.{table} VALUES ({is_whole});",
            f"SELECT CASE WHEN count(*) THEN {self.literal(done)} ELSE 'Nothing was changed.' END"
            f" FROM temp.{table};",
            f"DROP TABLE temp.{table};",
        ]
        return "\n".join(lines)


class PostgresScripts(ScriptDialect):
    """The blocks are one DO statement."""

    def literal(self, value: Cell) -> str:
        if not isinstance(value, str):
            return "NULL" if value is None else repr(value)
        if "\\" not in value and not _UNSAFE.search(value):
            return _quoted(value)
        # An E string means the same whatever standard_conforming_strings is.
        return "E" + _quoted(
            _UNSAFE.sub(lambda found: f"\\U{ord(found[0]):08x}", value.replace("\\", "\\\\"))
        )

    def exact(self, column: str, declared_type: str) -> str:
        is_time = declared_type.startswith("timestamp")  # As JSON, it does not depend on DateStyle.
        return f"to_jsonb({column}) #>> '{{}}'" if is_time else as_text(column)

    def equals(self, column: str, declared_type: str, value: str) -> str:
        if declared_type == "jsonb":
            return f"{column} IS NOT DISTINCT FROM CAST({value} AS jsonb)"
        return f"{as_text(column)} IS NOT DISTINCT FROM {value}"

    def later_time(self, column: str, declared_type: str) -> str:
        zone = " AT TIME ZONE 'UTC'" if "without time zone" in declared_type else ""
        return f"greatest(clock_timestamp(){zone}, {column} + interval '1 millisecond')"

    def shell_line(self, db: Database, file: str) -> str:
        return f'psql "$DATABASE_URL" -v ON_ERROR_STOP=1 -f {shlex.quote(file)}'

    def _guarding(self, locks: Sequence[str], holds: str, refusal: str) -> list[str]:
        guard = f"IF NOT ({holds}) THEN\n  RAISE EXCEPTION USING MESSAGE = {refusal};\nEND IF"
        return [*(f"PERFORM {lock}" for lock in locks), guard]

    def _one_statement(self, blocks: Sequence[str], done: str) -> str:
        wait = "PERFORM set_config('lock_timeout', '5s', true);"
        body = "\n\n".join([wait, *blocks, f"RAISE NOTICE USING MESSAGE = {self.literal(done)};"])
        tag = next(tag for number in count() if (tag := f"$repair{number or ''}$") not in body)
        return f"SET client_encoding = 'UTF8';\nDO {tag} BEGIN\n{body}\nEND {tag};"


def dialect_of(db: Database) -> ScriptDialect:
    return SqliteScripts() if db.kind == "sqlite" else PostgresScripts()
