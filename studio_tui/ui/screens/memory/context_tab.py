"""What the model gets next."""

from collections.abc import Container, Sequence

from rich.text import Text

from stores.models.record import Record
from studio_tui import render
from studio_tui.core.checks.rules.compaction import CompactionLoss
from studio_tui.core.context.find import find_fact
from studio_tui.core.context.next_history import Context, context_of
from studio_tui.core.context.sizes import ContextSizes, measure
from studio_tui.core.conversation.thread import SCAN
from studio_tui.core.search.texts import message_texts
from studio_tui.render.context import closing_pieces, context_pieces, overview_lines, verdict
from studio_tui.render.pieces import Piece
from studio_tui.ui.screens.memory.transcript_tab import TranscriptTab


class ContextTab(TranscriptTab):
    """Item for item the transcript's, so that changing tab keeps the message, even a summarised one."""

    empty = "No messages are stored, so the model gets only the next prompt."
    context: Context
    sizes: ContextSizes | None = None
    """The sizes of a long conversation come with its survey."""
    _verdict: tuple[str, str] | None = None

    async def prepare(self) -> None:
        self.context = await context_of(self.thread)
        if len(self.thread) <= SCAN:
            self.sizes = await measure(self.context)
        elif self.opened.survey:
            self.sizes = self.opened.survey.context_sizes

    def header(self, width: int) -> Sequence[Text]:
        return [*overview_lines(self.context, self.sizes, width), Text()]

    def pieces(self, index: int) -> Sequence[Piece] | None:
        return super().pieces(index) if self.thread else []

    def record_pieces(self, index: int, record: Record) -> Sequence[Piece]:
        pieces = context_pieces(index, self._lookup, self.context, self.now)
        for finding in self.opened.findings_at.get(index, ()):
            if finding.rule == CompactionLoss.name:
                below = 1 if index else 2  # the row, after the heading if it is the first
                pieces[below:below] = render.checks.finding_pieces(finding, indent=2)
        return pieces + closing_pieces(self.context, self.sizes) if index == len(self.thread) - 1 else pieces

    async def also_showing(self, text: str) -> Container[int]:
        return {self.context.start - 1}

    def texts(self, index: int, record: Record) -> Sequence[str]:
        summary = self.context.summary if index == self.context.start - 1 else None
        return [text for message in (record.message, summary) if message for text in message_texts(message)]

    async def find(self, text: str, after: int, step: int) -> int | None:
        if 0 <= after < self.context.start:  # here a result has a line of its own, apart from its call
            return await super(TranscriptTab, self).find(text, after, step)
        return await super().find(text, after, step)

    async def remark(self, text: str) -> str:
        if self._verdict is None or self._verdict[0] != text:
            self._verdict = text, verdict(await find_fact(self.context, text, enough=True)).plain
        return self._verdict[1]
