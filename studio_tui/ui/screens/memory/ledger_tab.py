"""The tokens of each response."""

import calendar
import re
from collections.abc import Container, Sequence

from rich.text import Text

from stores.models.record import Record
from studio_tui.core.usage.ledger import Response, response_of
from studio_tui.render import ledger, records
from studio_tui.render.pieces import Piece, json_value
from studio_tui.render.text import MUTED
from studio_tui.render.wrapping import DOTTED, wrap
from studio_tui.ui.screens.memory.tab import RecordTab, rarest

_MONTHS = [name.casefold() for name in calendar.month_abbr[1:]]
_OWN_WORDS = f"{ledger.UNAVAILABLE} tool calls generated images assistant response {_MONTHS}".casefold()
"""What a row can say that its message does not."""
_WORD_OR_FIGURE = re.compile(r"[^\W\d_]{3,}|\d[\d,]+\d")
_COST = re.compile(r"\$[\d,.]*|[\d,]*\.\d+")
_POSITION = re.compile(r"(?<![\d,])\d{3,}")
_TIME = re.compile(
    rf"\d*(?:[:-]\d\d)+|\b20\d\d\b|(?P<month>{'|'.join(_MONTHS)}) (?P<day>\d\d)", re.IGNORECASE
)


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
            cells=cells,
            model=response.generation.model if response.generation else None,
            note=ledger.cache_drop_text(response),
            body=lambda: json_value(response.body(), 4),
        )

    def stored_texts(self, text: str) -> list[str]:
        """Models, previews and figures come from the message, but a figure is stored without its commas."""
        words = [
            word.replace(",", "") for word in _WORD_OR_FIGURE.findall(_COST.sub(" ", _TIME.sub(" ", text)))
        ]
        stored = rarest([word for word in words if word.casefold() not in _OWN_WORDS])
        return stored or [time[0] for time in _TIME.finditer(text)][:1]

    async def also_showing(self, text: str) -> Container[int]:
        """Times, positions, the errors of invalid rows and the other responses are in no message."""
        thread, found = self.thread, {len(self) - 1, *self.opened.findings_at}
        if times := [_as_stored(time) for time in _TIME.finditer(text)]:
            stamps = (one for one in await thread.stamps() if times[-1] in (one.created_at or ""))
            found |= {thread.index_of(one.position) for one in stamps}
        if digits := _POSITION.search(text):
            found |= {index for index, position in enumerate(thread.positions) if digits[0] in str(position)}
        return found

    def texts(self, index: int, record: Record) -> Sequence[str]:
        return [piece.plain for piece in self.record_pieces(index, record)]

    def _draw_header(self, width: int) -> list[Text]:
        survey = self.opened.survey
        if survey and not survey.ledger.totals.responses:
            return []
        totals = [Text("Adding up…", MUTED)]
        if survey:
            prices = survey.ledger.prices
            text = ledger.totals_text(survey.ledger.totals, prices.label() if prices else None)
            totals = wrap(text, width, units=DOTTED)
        sparks = [
            text
            for one in ledger.input_sparkline(survey.ledger.inputs if survey else ())
            for text in one.lines(width)
        ]
        return [*totals, *sparks, Text(), records.table_heading(ledger.columns_for(width), width)]


def _as_stored(time: re.Match[str]) -> str:
    """A part of a time as it is in ISO 8601: `Dec 17` is `-12-17`."""
    return f"-{_MONTHS.index(time['month'].casefold()) + 1:02}-{time['day']}" if time["month"] else time[0]
