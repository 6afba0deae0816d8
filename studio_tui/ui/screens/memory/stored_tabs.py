"""The conversation as it is stored: the Messages and Records tabs."""

import re
from collections.abc import Sequence

from rich.text import Text

from stores import jsontext
from stores.models.record import Record
from studio_tui.render import records
from studio_tui.render.pieces import Fold, Line, Piece, json_value
from studio_tui.render.table import Column
from studio_tui.render.text import MUTED, size
from studio_tui.render.transcript import invalid_pieces, record_heading
from studio_tui.ui.screens.memory.tab import RecordTab, rarest

HEAVY = 1_000_000
"""A message of more characters than this is folded in the Messages tab."""
SAMPLED = 20
"""How many of the latest records tell which columns the Records tab needs."""


class MessagesTab(RecordTab):
    def record_pieces(self, index: int, record: Record) -> Sequence[Piece]:
        message = record.message
        if message is None:
            body = invalid_pieces(record)
        elif (length := sum(map(len, super().texts(index, record)))) < HEAVY:
            body = json_value(message.stored, 2)
        else:  # written out only when it is asked for
            head = Text(f"message ({size(length)})", MUTED)
            body = [Fold(head, body=lambda: json_value(message.stored, 2), indent=2)]
        return [*([Line()] if index else []), Line(record_heading(record, self.now)), *body]

    def stored_texts(self, text: str) -> list[str]:
        """The JSON is laid out anew, so only its words are as they are stored."""
        return rarest(re.findall(r"\w+", text))

    def texts(self, index: int, record: Record) -> Sequence[str]:
        """The JSON is on show here, so its keys are found too, unless that means copying megabytes."""
        texts = super().texts(index, record)
        if record.message and sum(map(len, texts)) < HEAVY:
            return [jsontext.pretty(record.message.stored), *texts]
        return [record.stored_text or "", *texts]

    async def copy(self, index: int) -> str:
        (record,) = await self.thread.read(index, index + 1, media=True)
        return jsontext.pretty(record.message.stored) if record.message else record.stored_text or ""


class RecordsTab(RecordTab):
    _columns: Sequence[Column] = records.COLUMNS

    async def prepare(self) -> None:
        latest = await self.thread.read(max(0, len(self) - SAMPLED), len(self))
        self._columns = records.columns_for(latest)

    def header(self, width: int) -> Sequence[Text]:
        return [records.table_heading(self._columns, width)] if self.thread else []

    def record_pieces(self, index: int, record: Record) -> Sequence[Piece]:
        cells = records.record_cells(record, self.now, self._columns)
        return [
            records.TableRow(columns=self._columns, cells=cells, body=lambda: json_value(record.body(), 4))
        ]
