"""The context window, and what compaction does about it."""

from itertools import groupby
from typing import TYPE_CHECKING

from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import Rule
from studio_tui.core.context.window_use import window_use
from studio_tui.core.search.texts import message_texts

if TYPE_CHECKING:
    from studio_tui.core.checks.lost_identifiers import LostIdentifiers

NAMED = 3


class BrokenCheckpoint(Rule):
    name = "broken-checkpoint"
    fix = "Set the conversation's compaction state to NULL. The rows are kept, and get compacted anew."

    def finish(self) -> None:
        if problem := self.checked.checkpoint_problem:
            message = f"{problem} An agent with compaction fails on every run."
            self.report(Fault.BROKEN_CHECKPOINT, "error", message)


class ContextPressure(Rule):
    name = "context-pressure"
    fix = "Turn compaction on or lower its threshold, or shorten the tool results that are kept."
    is_response_sent = False
    """False if a checkpoint has summarised the latest response, whose figures then say nothing."""

    def read(self, batch: RowBatch) -> None:
        if batch.records and (response := self.checked.last_success):
            self.is_response_sent |= batch.records[0].position <= response.position

    def finish(self) -> None:
        response = self.checked.last_success
        use = window_use(response) if response and self.is_response_sent else None
        if use and use.is_nearly_full:
            room = "that its model takes as input" if use.max_input else "in its context window"
            message = (
                f"The latest response used {use.used:,.0f} of the {use.limit:,.0f} tokens {room} "
                f"({use.used / use.limit:.0%}). The next turns may be refused or cut short."
            )
            self.report(Fault.CONTEXT_PRESSURE, "warning", message, Place(use.position), key="latest")


class CompactionLoss(Rule):
    name = "compaction-loss"
    fix = "Tell the summariser to keep identifiers word for word, or keep them outside the history."
    written: "LostIdentifiers | None" = None

    def read(self, batch: RowBatch) -> None:
        if self.checked.summary:
            # Its patterns take 20 ms to compile, and few conversations have a summary.
            from studio_tui.core.checks.lost_identifiers import LostIdentifiers

            self.written = self.written or LostIdentifiers()
            for record in batch.summarised:
                if record.role == "user" and record.message:
                    self.written.collect(record.message.text, record.position)
            self.written.strike("\n".join(text for _, one in batch.messages for text in message_texts(one)))

    def finish(self) -> None:
        if not (self.written and self.checked.summary):
            return
        self.written.strike(self.checked.summary.text)
        for position, group in groupby(self.written.left(), key=lambda found: found.position):
            lost = [quoted(identifier) for _, identifier in group]
            more = f" and {len(lost) - NAMED:,} more" if len(lost) > NAMED else ""
            message = (
                f"The user wrote {', '.join(lost[:NAMED])}{more} here. Neither the summary nor a later "
                f"message has {'it' if len(lost) == 1 else 'them'}, so the model no longer knows."
            )
            self.report(Fault.COMPACTION_LOSS, "warning", message, Place(position))
