"""The conversation as it is stored: Messages, Records and Ledger."""

import re
from collections.abc import Sequence

from rich.text import Text

from stores import jsontext
from stores.models.memory import Record
from studio_tui.core.usage.ledger import Response, response_of
from studio_tui.render import ledger, records
from studio_tui.render.pieces import Fold, Line, Piece, json_value
from studio_tui.render.text import MUTED, size
from studio_tui.render.transcript import invalid_pieces, record_heading
from studio_tui.render.wrapping import wrap
from studio_tui.ui.screens.memory.tab import RecordTab

HEAVY = 1_000_000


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

    def stored_part(self, text: str) -> str:
        """The JSON is laid out anew, so only its words are as they are stored."""
        return max(re.findall(r"\w+", text), key=len, default="")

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
    def header(self, width: int) -> Sequence[Text]:
        return [records.table_heading(records.COLUMNS, width)] if self.thread else []

    def record_pieces(self, index: int, record: Record) -> Sequence[Piece]:
        cells = records.record_cells(record, self.now)
        return [
            records.TableRow(columns=records.COLUMNS, cells=cells, body=lambda: json_value(record.body(), 4))
        ]


class LedgerTab(RecordTab):
    empty = "No assistant responses are stored."
    _header: tuple[int, list[Text]] = (0, [])

    def header(self, width: int) -> Sequence[Text]:
        if self._header[0] != width:
            self._header = width, self._draw_header(width)
        return self._header[1]

    def record_pieces(self, index: int, record: Record) -> Sequence[Piece]:
        survey = self.opened.survey
        responses = (
            [survey.ledger.response(record) if survey else response_of(record)] if record.is_response else []
        )
        if survey and index == len(self) - 1:
            responses += survey.ledger.other_responses(survey.past)
        return [self._row(response) for response in responses]

    def _row(self, response: Response) -> Piece:
        cells = ledger.response_cells(response, self.now)
        return ledger.ResponseRow(
            cells=cells, note=ledger.cache_drop_text(response), body=lambda: json_value(response.body(), 4)
        )

    def stored_part(self, text: str) -> str:
        return ""  # its figures, times and previews are all worded by us

    def texts(self, index: int, record: Record) -> Sequence[str]:
        return [piece.plain for piece in self.record_pieces(index, record)]

    def _draw_header(self, width: int) -> list[Text]:
        survey = self.opened.survey
        if survey and not survey.ledger.totals.responses:
            return []
        totals = [Text("Adding up…", MUTED)]
        if survey:
            prices = survey.ledger.prices
            totals = wrap(ledger.totals_text(survey.ledger.totals, prices.label() if prices else None), width)
        sparks = [
            text
            for one in ledger.input_sparkline(survey.ledger.inputs if survey else ())
            for text in one.lines(width)
        ]
        return [*totals, *sparks, Text(), records.table_heading(ledger.columns_for(width), width)]
