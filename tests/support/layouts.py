"""Every layout that Anvia writes, so that one test can put the same conversations into each."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sample_data.conversation import Conversation
from sample_data.studio_writing import StudioLayout, write_studio
from sample_data.writing import Layout, Values, cell, iso, quoted, write_memory
from tests.support.server import Server


def _jsonb(value: object) -> str | None:
    """Postgres refuses text that is not JSON, so there a broken cell is a JSON string."""
    if isinstance(value, str):
        try:
            json.loads(value)
        except ValueError:
            return json.dumps(value)
    return cell(value)


def _epoch_ms(time: datetime) -> int:
    return (time - datetime.fromtimestamp(0, UTC)) // timedelta(milliseconds=1)


def _camel(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


_JSON_COLUMNS = ("metadata", "compaction_state", "message", "error", "messages")
_OTHER_COLUMNS = (
    "scope_key",
    "session_id",
    "user_id",
    "created_at",
    "updated_at",
    "memory_session_id",
    "run_id",
)
_SNAKE = {f"{name}_json": name for name in _JSON_COLUMNS}
_CAMEL = {key: _camel(name) for key, name in (_SNAKE | {name: name for name in _OTHER_COLUMNS}).items()}

_PRISMA = Layout(
    *("AgentMemorySession", "AgentMemoryMessage", "AgentMemoryError"),
    columns=_CAMEL,
    json_type="JSONB",
    time_type="DATETIME",
    time=lambda time: iso(time).replace("Z", "+00:00"),
)
POSTGRES = Layout(
    columns=_SNAKE,
    id_type="uuid",
    json_type="jsonb",
    time_type="timestamptz",
    time=datetime.isoformat,
    json=_jsonb,
)


@dataclass(frozen=True)
class Adapter:
    """A named layout, and what it can hold."""

    name: str
    store_kind: str
    layout: Layout | StudioLayout
    on_postgres: bool = False

    @property
    def is_studio(self) -> bool:
        return isinstance(self.layout, StudioLayout)

    @property
    def has_checkpoint(self) -> bool:
        return isinstance(self.layout, Layout) and self.layout.has_checkpoint

    @property
    def has_failures(self) -> bool:
        return isinstance(self.layout, Layout) and self.layout.errors is not None

    @property
    def has_usage(self) -> bool:
        layout = self.layout
        return isinstance(layout, Layout) or layout.has_message_metadata or layout.has_inline_messages

    def ref(self, conversation: Conversation) -> str:
        return conversation.session_id if self.is_studio else conversation.ref

    def write_file(self, path: Path, conversations: Iterable[Conversation]) -> Path:
        if isinstance(self.layout, StudioLayout):
            return write_studio(path, conversations, layout=self.layout)
        return write_memory(path, conversations, self.layout)


SQLITE_MEMORY = [
    Adapter("sqlite", "sqlite", Layout(has_checkpoint=False)),
    Adapter("sqlite-checkpoint", "sqlite", Layout()),
    Adapter("sqlite-renamed", "sqlite", Layout("Group", "order", "Select")),
    Adapter("prisma-sqlite", "prisma", _PRISMA),
    Adapter("prisma-sqlite-epoch", "prisma", replace(_PRISMA, time=_epoch_ms, has_checkpoint=False)),
    Adapter(
        "prisma-sqlite-mapped",
        "prisma",
        replace(_PRISMA, sessions="threads", messages="thread_messages", errors=None, columns=_SNAKE),
    ),
]
POSTGRES_MEMORY = [
    Adapter(name, kind, layout, on_postgres=True)
    for name, kind, layout in (
        ("postgres", "postgres", POSTGRES),
        (
            "postgres-schemas",
            "postgres",
            replace(POSTGRES, sessions="Chat.user", messages="order.Table", errors="audit.failures"),
        ),
        (
            "drizzle",
            "drizzle",
            replace(
                POSTGRES,
                sessions="agent_memory_sessions",
                messages="agent_memory_messages",
                errors="agent_memory_errors",
                has_checkpoint=False,
            ),
        ),
        (
            "prisma-postgres",
            "prisma",
            replace(_PRISMA, time_type="timestamp(3)", time=lambda time: iso(time)[:-1], json=_jsonb),
        ),
    )
]
STUDIO = [
    Adapter("studio", "sqlite", StudioLayout()),
    Adapter("studio-no-metadata", "sqlite", StudioLayout(has_message_metadata=False)),
    Adapter("studio-runner", "sqlite", StudioLayout("runner_", has_message_metadata=False)),
    Adapter("studio-legacy", "sqlite", StudioLayout("runner_", False, has_inline_messages=True)),
]
ADAPTERS = {adapter.name: adapter for adapter in (*SQLITE_MEMORY, *POSTGRES_MEMORY, *STUDIO)}

_COPY_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def copy_script(table: str, rows: Iterable[Values]) -> str:
    lines = (
        "\t".join(r"\N" if value is None else str(value).translate(_COPY_ESCAPES) for value in row) + "\n"
        for row in rows
    )
    return f"COPY {table} FROM stdin;\n{''.join(lines)}\\.\n"


def write_postgres(
    server: Server, url: str, conversations: Iterable[Conversation], layout: Layout = POSTGRES
) -> str:
    """Add conversations to the database at `url`, making the tables if need be."""
    names = (layout.sessions, layout.messages, layout.errors or "")
    schemas = [f"CREATE SCHEMA IF NOT EXISTS {quoted(name.split('.')[0])}" for name in names if "." in name]
    script = [
        f"BEGIN; SELECT to_regclass('{layout.tables[0]}') IS NULL AS missing \\gset\n\\if :missing\n",
        *(f"{statement};\n" for statement in (*schemas, *layout.schema())),
        "\\endif\n",
    ]
    written = [layout.rows(conversation) for conversation in conversations]
    for number, table in enumerate(layout.tables):
        script.append(copy_script(table, (row for rows in written for row in rows[number])))
    server.sql("".join([*script, "COMMIT;"]), url)
    return url
