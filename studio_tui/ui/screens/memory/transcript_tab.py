"""The conversation as people read it."""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property

from stores.models.record import Record
from studio_tui import render
from studio_tui.core.conversation.exchange import REACH, exchange_at
from studio_tui.render.pieces import Line, Piece
from studio_tui.render.transcript import branch_pieces, entry_pieces
from studio_tui.ui.screens.memory.tab import RecordTab
from studio_tui.ui.widgets.document import Document


class TranscriptTab(RecordTab):
    reach = REACH + 1

    def __len__(self) -> int:
        return max(1, len(self.thread))  # a first run can fail before anything is saved

    def pieces(self, index: int) -> Sequence[Piece] | None:
        return super().pieces(index) if self.thread else self._entry(index)

    def record_pieces(self, index: int, record: Record) -> Sequence[Piece]:
        return self._entry(index)

    async def find(self, text: str, after: int, step: int) -> int | None:
        """A result is shown with its call, so going on starts past the whole exchange."""
        if not self.thread:
            return await Document.find(self, text, after, step)
        await self.load(after)
        exchange = exchange_at(after, self._lookup)
        found = await super().find(text, exchange.stop - 1 if step > 0 else exchange.start, step)
        return found if found is None else await self.item_showing(found)

    async def also_showing(self, text: str) -> Container[int]:
        thread = self.thread
        summaries = [thread.index_of(thread.checkpoint.through)] if thread.checkpoint else []
        return {0, *thread.failures_after, *summaries, *self._left_behind}

    @cached_property
    def _left_behind(self) -> dict[int, list[Record]]:
        """By the index of the record that their folds follow."""
        found: dict[int, list[Record]] = defaultdict(list)
        for branch in self.opened.survey.past.branches if self.opened.survey else ():
            found[0 if branch.after is None else self.thread.index_of(branch.after)] += branch.records
        return dict(found)

    def texts(self, index: int, record: Record) -> Sequence[str]:
        from studio_tui.core.search.texts import failure_texts, record_texts

        thread = self.thread
        places = (-1, 0) if index == 0 else (index,)
        failures = [failure for place in places for failure in thread.failures_after.get(place, ())]
        texts = [*super().texts(index, record), *(text for one in failures for text in failure_texts(one))]
        texts += (text for one in self._left_behind.get(index, ()) for text in record_texts(one))
        checkpoint = thread.checkpoint
        if checkpoint and checkpoint.summary and thread.index_of(checkpoint.through) == index:
            texts.append(checkpoint.summary.text)
        return texts

    async def item_showing(self, index: int) -> int:
        await self.load(index)
        return index if self.pieces(index) else exchange_at(index, self._lookup).start

    async def copy(self, index: int) -> str:
        record = self._lookup(index)
        text = record.message.text if record and record.message else ""
        return text if text.strip() else await Document.copy(self, index)

    def _entry(self, index: int) -> list[Piece]:
        pieces = entry_pieces(
            index, self._lookup, self.thread.failures_after, self.thread.checkpoint, self.now
        )
        for finding in self.opened.findings_at.get(index, ()):
            is_of_row = finding.position is not None
            pieces += [Line()] * (not is_of_row) + render.checks.finding_pieces(finding, 2 * is_of_row)
        if survey := self.opened.survey:
            pieces += branch_pieces(survey.past.branches, index, self._lookup(index), self.now)
        return pieces

    def _lookup(self, index: int) -> Record | None:
        return self.thread.get(index) if 0 <= index < len(self.thread) else None
