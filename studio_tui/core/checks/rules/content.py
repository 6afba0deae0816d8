"""Messages, texts and results that say nothing."""

from stores.models.messages import Message, Reasoning, Text
from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.providers import Provider
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import Rule


class EmptyContent(Rule):
    name = "empty-content"
    fix = "Delete the row or give it some text, and do not save empty prompts or replies."

    def read(self, batch: RowBatch) -> None:
        format = self.checked.format
        doubt = "" if format.name == "anvia" else f"that depends on what {format.title} sends of it"
        for record in batch.without_parts:
            if fault := {"user": Fault.EMPTY_PROMPT, "assistant": Fault.EMPTY_REPLY}.get(record.role):
                problem = f"The {record.role} message has no content."
                self.report_refused(fault, Place(record.position), problem, doubt=doubt)
        for blank in batch.blank_texts:
            role = blank.message.role
            if role not in ("user", "assistant"):
                continue
            if _is_all_blank(blank.message):
                problem = f"The {role} message has only blank text."
                self.report_refused(Fault.BLANK_MESSAGE, blank.place, problem, doubt=doubt)
            elif format.name == "anvia":
                problem = f"The {role} message has a blank text beside its other parts."
                self.report_refused(Fault.BLANK_TEXT, blank.place, problem, fix="Remove the blank text part.")
        if self.checked.profile.provider is Provider.ANTHROPIC and format.name == "anvia":
            self._read_unsent_reasoning(batch)

    def _read_unsent_reasoning(self, batch: RowBatch) -> None:
        """The adapter drops reasoning that has no items, and may leave nothing of the message."""
        for reasoning in batch.reasoning:
            parts = reasoning.message.parts
            if reasoning.place.part == 0 and all(type(one) is Reasoning and not one.items for one in parts):
                problem = "The assistant message has only reasoning that is not sent, which leaves it empty."
                self.report_refused(Fault.EMPTY_REPLY, Place(reasoning.place.position), problem)


class EmptyErrorResult(Rule):
    name = "empty-error-result"
    formats = ("anvia",)
    fix = "Give the result a text, such as that the tool failed and gave no reason."

    def read(self, batch: RowBatch) -> None:
        for result in batch.results:
            if result.part.outcome != "ok" and result.part.content == [Text("")]:
                problem = f"The result for {quoted(result.place.call_id or '')} is an error without any text."
                self.report_refused(Fault.EMPTY_ERROR_RESULT, result.place, problem)


def _is_all_blank(message: Message) -> bool:
    return all(type(part) is Text and not part.text.strip() for part in message.parts)
