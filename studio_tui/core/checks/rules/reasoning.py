"""Reasoning that a provider does not take back."""

import re

from stores.models.messages import Message, Text, ToolCall
from studio_tui.core.checks.findings import Fault, quoted
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import Rule

_ANTHROPIC_HOSTS = re.compile("bedrock|vertex", re.I)


class StrandedReasoning(Rule):
    name = "stranded-reasoning"
    formats = ("anvia",)
    fix = "Remove the reasoning part, or its id."

    def read(self, batch: RowBatch) -> None:
        for reasoning in batch.reasoning:
            if id := reasoning.part.id:
                later = reasoning.message.parts[reasoning.place.part :]
                if not any(
                    type(one) is ToolCall or (type(one) is Text and one.text.strip()) for one in later
                ):
                    problem = f"The reasoning {quoted(id)} has no text or call after it."
                    self.report_refused(Fault.STRANDED_REASONING, reasoning.place, problem)


class UnsignedReasoning(Rule):
    name = "unsigned-reasoning"
    formats = ("anvia",)
    fix = "Remove the reasoning that has no signature, or upgrade Anvia."

    def read(self, batch: RowBatch) -> None:
        for reasoning in batch.reasoning:
            for index, item in enumerate(reasoning.part.items):
                if item.get("type") in ("text", "summary") and not item.get("signature"):
                    place = reasoning.place._replace(item=index)
                    self.report_refused(
                        Fault.UNSIGNED_REASONING, place, "The reasoning text has no signature."
                    )


class ForeignSignature(Rule):
    name = "foreign-signature"
    formats = ("anvia",)
    fix = "Remove the other provider's reasoning, or upgrade Anvia."

    def read(self, batch: RowBatch) -> None:
        for reasoning in batch.reasoning:
            for index, item in enumerate(reasoning.part.items):
                if item.get("signature") and (signer := _other_provider(reasoning.message)):
                    problem = f"The reasoning was signed under {quoted(signer)}, which others cannot verify."
                    self.report_refused(
                        Fault.FOREIGN_SIGNATURE, reasoning.place._replace(item=index), problem
                    )


def _other_provider(message: Message) -> str | None:
    """Who wrote the message, if that is stored and is not Anthropic, whose models others host too."""
    if not (message.generation and (provider := message.generation.provider)):
        return None
    is_hosted = "claude" in (message.generation.model or "").lower() and _ANTHROPIC_HOSTS.search(provider)
    return None if is_hosted or "anthropic" in provider.lower() else provider
