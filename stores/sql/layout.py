"""Says in SQL where a format keeps each fact. What it does not keep is NULL."""

from dataclasses import dataclass

from stores.db.query import as_text
from stores.db.table import Table

NULL = "NULL"


@dataclass(frozen=True)
class SessionColumns:
    """SQL expressions over the alias `s`."""

    table: Table
    ref: str
    session_id: str
    created_at: str
    updated_at: str
    listed: tuple[str, ...]
    """The columns that filters and sorting read."""
    ref_type: str = "text"
    user: str = NULL
    agent: str = NULL
    metadata: str = NULL
    title: str = NULL
    scope_key: str = NULL
    checkpoint: str = NULL


@dataclass(frozen=True)
class MessageColumns:
    """SQL expressions over `source`, in which `table` has the alias `m`."""

    table: Table
    source: str
    owner: str
    position: str
    role: str
    message: str
    created_at: str = NULL
    run_id: str = NULL
    turn: str = NULL
    key: str = NULL


@dataclass(frozen=True)
class FailureColumns:
    """SQL expressions over the alias `f`."""

    table: Table
    owner: str
    run_id: str
    error: str
    created_at: str
    messages: str = NULL
    condition: str = "TRUE"

    @property
    def selected(self) -> str:
        """The columns that `SqlReader.failure` takes."""
        return f"{self.run_id}, {self.created_at}, {as_text(self.error)}, {as_text(self.messages)}"


@dataclass(frozen=True)
class Layout:
    kind: str
    sessions: SessionColumns
    messages: MessageColumns
    failures: FailureColumns | None
