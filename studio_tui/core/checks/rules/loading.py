"""Rows that the agent cannot load."""

from array import array
from itertools import chain

from stores.models.messages import Message
from stores.models.record import Record
from studio_tui.core.checks.findings import Fault, Place, Severity
from studio_tui.core.checks.releases import NEW_DIALECT, OLD_DIALECT, StoreWriters
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import CheckedConversation, Rule


class InvalidRow(Rule):
    """Anvia 0.x loads what 1.x rejects, so a rejection is a fault only where 1.x is seen to run."""

    name = "invalid-row"
    fix = "Correct the row's JSON or delete the row, and find out what wrote it."

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._is_strict = checked.format.name != "anvia"
        """The loader that gives the format's verdicts is known to be the one that loads this conversation."""
        self._rejected: list[tuple[int, str]] = []
        self._old_rows = array("q")
        for failure in checked.failures:
            self._look_for_new_dialect(failure.messages[:1])

    def read(self, batch: RowBatch) -> None:
        for record in batch.invalid:
            if not record.unloaded_size:
                self._report_unreadable(record, str(record.error))
        if not self._is_strict:
            records = chain(batch.records, batch.summarised)
            self._look_for_new_dialect([record.message for record in records if record.message])
        if batch.is_whole and not self._is_strict and self.checked.store_writers is StoreWriters.UNKNOWN:
            return  # Nothing says that 1.x will ever load these rows.
        rejection = self.checked.format.rejection
        for record, message in batch.messages:
            if cause := rejection(message):
                self._note(record, message, cause)

    def finish(self) -> None:
        checked = self.checked
        if unplaced := checked.conversation.unplaced_count:
            message = f"The position of {unplaced:,} of its rows is no integer, so they have no order."
            fix = "Give each of those rows a whole number as its position, or delete it."
            self.report(Fault.UNPLACED_ROWS, "error", message, fix=fix)
        if self._is_strict:
            self._report_rejections("error", "so every run fails")
        elif not checked.needs_store_writers:
            return
        elif checked.store_writers is StoreWriters.UPGRADED:
            self._report_rejections("error", "and it now writes this store, so every run will fail")
        elif checked.store_writers is StoreWriters.BOTH:
            doubt = "but both 0.x and 1.x write this store, which does not tell the version of this agent"
            self._report_rejections("warning", doubt)

    def _look_for_new_dialect(self, messages: list[Message]) -> None:
        self._is_strict = self._is_strict or NEW_DIALECT in map(self.checked.format.dialect, messages)

    def _note(self, record: Record, message: Message, cause: str) -> None:
        checked = self.checked
        if checked.format.dialect(message) == OLD_DIALECT:
            self._old_rows.append(record.position)
        else:
            self._rejected.append((record.position, cause))
        # A conversation without a stored response may be a seed or an import that no agent here has run.
        has_agent = checked.is_provider_named or bool(
            checked.last_success and checked.last_success.generation
        )
        checked.needs_store_writers = has_agent and not self._is_strict

    def _report_unreadable(self, record: Record, cause: str) -> None:
        title = self.checked.format.title
        skips = self.checked.format.skips_invalid_rows
        effect = "goes on without what it said" if skips else "cannot load a conversation that has such a row"
        message = f"The row is no message ({cause}). {title} {effect}."
        self.report(Fault.UNREADABLE_ROW, "warning" if skips else "error", message, Place(record.position))

    def _report_rejections(self, severity: Severity, effect: str) -> None:
        format = self.checked.format
        loader = "Anvia 1.x" if format.name == "anvia" else format.title
        for position, cause in self._rejected:
            message = f"{loader} rejects this row ({cause}), {effect}."
            self.report(Fault.REJECTED_ROW, severity, message, Place(position))
        if self._old_rows:
            others = len(self._old_rows) - 1
            rows = f"This row and {others:,} more were" if others else "This row was"
            message = f"{rows} written by Anvia 0.x. {loader} rejects that shape, {effect}."
            fix = "Convert the 0.x rows to the 1.x shape: an upgrade of Anvia does not."
            self.report(Fault.OLD_DIALECT_ROWS, severity, message, *map(Place, self._old_rows), fix=fix)


class UncheckedRow(Rule):
    name = "unchecked-row"
    fix = "Read this conversation through the application, which can load it."
    is_reported = False

    def read(self, batch: RowBatch) -> None:
        if batch.placeholders and not self.is_reported:
            one = batch.placeholders[0]
            message = f"This row has not been checked, as it is {one.part.kind}."
            self.report(Fault.UNCHECKED_ROW, "warning", message, Place(one.place.position))
            self.is_reported = True
