"""The context window, and what compaction does about it."""

from collections.abc import Iterator
from itertools import groupby

from stores.models.memory import Record
from studio_tui.core.checks.rows import Rows
from studio_tui.core.checks.rule import Finding, Rule, quoted
from studio_tui.core.context.next_history import checkpoint_problem, window_use
from studio_tui.core.text.identifiers import Identifiers

NAMED = 3


class BrokenCheckpoint(Rule):
    name = "broken-checkpoint"
    severity = "error"
    fix = "Set the conversation's compaction state to NULL. The rows are kept, and get compacted anew."

    def finish(self) -> Iterator[Finding]:
        if self.subject.checkpoint and not self.subject.summary:
            problem = checkpoint_problem(self.subject.checkpoint)
            yield self.found(None, f"{problem} An agent with compaction fails on every run.")


class ContextPressure(Rule):
    name = "context-pressure"
    severity = "warning"
    fix = "Turn compaction on or lower its threshold, or shorten the tool results that are kept."
    latest: Record | None = None

    def read(self, rows: Rows) -> tuple[()]:
        for record in reversed(rows.records):
            if record.role == "assistant":
                self.latest = record
                break
        return ()

    def finish(self) -> Iterator[Finding]:
        use = window_use(self.latest) if self.latest else None
        if use and use.is_nearly_full:
            yield self.found(
                use.position,
                f"The latest response used {use.used:,.0f} of the {use.size:,.0f} tokens in its context "
                f"window ({use.used / use.size:.0%}). The next turns may be refused or cut short.",
            )


class CompactionLoss(Rule):
    name = "compaction-loss"
    severity = "warning"
    fix = "Tell the summariser to keep identifiers word for word, or keep them outside the history."
    written: Identifiers | None = None

    def read(self, rows: Rows) -> tuple[()]:
        if self.subject.summary:
            self.written = self.written or Identifiers()
            for record in rows.summarised:
                if record.role == "user" and record.message:
                    self.written.collect(record.message.text, record.position)
            self.written.strike(rows.text)
        return ()

    def finish(self) -> Iterator[Finding]:
        if not (self.written and self.subject.summary):
            return
        self.written.strike(self.subject.summary.text)
        for position, group in groupby(self.written.left(), key=lambda found: found[0]):
            lost = [quoted(identifier) for _, identifier in group]
            more = f" and {len(lost) - NAMED:,} more" if len(lost) > NAMED else ""
            yield self.found(
                position,
                f"The user wrote {', '.join(lost[:NAMED])}{more} here. Neither the summary nor a later "
                f"message has {'it' if len(lost) == 1 else 'them'}, so the model no longer knows.",
            )
