"""Records, one a line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from rich.text import Text

from stores.models.record import Record
from studio_tui.render.pieces import Fold
from studio_tui.render.table import Column, heading, row
from studio_tui.render.text import BAD, MUTED, ROLES, line, when
from studio_tui.render.transcript import record_text

COLUMNS = [
    Column("#", 5, right=True),
    Column("Role", 9),
    Column("Run", 8, optional=2),
    Column("Turn", 4, right=True, optional=3),
    Column("Time (UTC)", 15, optional=1),
    Column("Preview", 16, flexible=True),
]


@dataclass
class TableRow(Fold):
    """A row of a table that Enter opens."""

    columns: Sequence[Column] = ()
    cells: Sequence[Text] = ()

    def draw(self, width: int) -> list[Text]:
        return [Text.assemble(("▾ " if self.open else "▸ ", MUTED), row(self.columns, self.cells, width - 2))]

    @property
    def plain(self) -> str:
        return "  ".join(cell.plain for cell in self.cells)


def table_heading(columns: Sequence[Column], width: int) -> Text:
    """The line of column titles above `TableRow`s."""
    return Text.assemble("  ", heading(columns, width - 2))


def columns_for(records: Sequence[Record]) -> list[Column]:
    """A store that keeps no runs, turns or times gives their room to the preview."""
    is_stored = {
        "Run": any(one.run_id for one in records),
        "Turn": any(one.turn is not None for one in records),
        "Time (UTC)": any(one.created_at for one in records),
    }
    return [column for column in COLUMNS if is_stored.get(column.title, True)]


def record_cells(record: Record, now: datetime, columns: Sequence[Column]) -> list[Text]:
    cells = [
        Text(str(record.position), MUTED),
        line(record.role, ROLES.get(record.role, "")),
        line((record.run_id or "")[:8], MUTED),
        Text("" if record.turn is None else str(record.turn), MUTED),
        when(record.created_at, now),
        line(record_text(record.message)) if record.message else line(f"✗ {record.error}", BAD),
    ]
    return [cell for cell, column in zip(cells, COLUMNS, strict=True) if column in columns]
