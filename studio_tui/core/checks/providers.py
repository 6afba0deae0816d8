"""What one provider refuses and others accept. These rules run only when a provider is named."""

import re
from collections.abc import Iterator

from stores.models.messages import Message, Reasoning, ToolCall
from studio_tui.core.checks.rows import Rows, Subject
from studio_tui.core.checks.rule import Finding, Rule, quoted

OPENAI_ID_CHARS = 40
_MISTRAL_ID = re.compile(r"[A-Za-z0-9]{9}")


class UnsignedReasoning(Rule):
    name = "unsigned-reasoning"
    severity = "error"
    fix = "Leave reasoning without a signature out of the history that goes to Anthropic."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for position, message in rows.reasoning:
            if any(_is_unsigned(part) for part in message.parts if type(part) is Reasoning):
                yield self.found(
                    position, "The reasoning text has no signature. Anthropic is reported to answer 400."
                )


class ForeignSignature(Rule):
    name = "foreign-signature"
    severity = "error"
    fix = "Leave other providers' reasoning out of the history that goes to Anthropic."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for position, message in rows.reasoning:
            items = (item for part in message.parts if type(part) is Reasoning for item in part.items)
            if any(item.get("signature") for item in items) and (signer := _other_provider(message)):
                yield self.found(
                    position,
                    f"The reasoning was signed under {quoted(signer)}. "
                    "Anthropic cannot verify that, and is reported to answer 400.",
                )


class UnsignedCall(Rule):
    name = "unsigned-call"
    severity = "error"
    fix = "Keep the signature that Gemini returns with a call, or switch to Gemini only at a new prompt."
    is_answered = False
    """The turn has its final reply, so a new prompt would end it: only a retry is then refused."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.in_this_turn: list[tuple[int, str]] = []

    def read(self, rows: Rows) -> tuple[()]:
        for record, message, _ in rows.messages:
            if message.role == "user":
                self.in_this_turn.clear()
            first = next((part for part in message.parts if type(part) is ToolCall), None)
            if first and not first.signature:
                self.in_this_turn.append((record.position, first.name))
            self.is_answered = message.role == "assistant" and first is None
        return ()

    def finish(self) -> Iterator[Finding]:
        for position, name in self.in_this_turn:
            yield self.found(
                position,
                f"The call to {quoted(name)} opens a step of the current turn and has no signature. "
                "Gemini 3 is reported to answer 400 if it has to continue this turn.",
                "warning" if self.is_answered else "error",
            )


class UnportableCallId(Rule):
    name = "unportable-call-id"
    severity = "error"
    fix = "Map the ids of calls and their results to ones that the provider takes before sending them."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for position, call in rows.calls:
            sent = call.call_id or call.id  # with both, `id` names the provider's item and not the call
            if self.subject.provider == "mistral" and not _MISTRAL_ID.fullmatch(sent):
                problem = "is not nine letters or digits. Mistral"
            elif self.subject.provider == "openai" and len(sent) > OPENAI_ID_CHARS:
                problem = f"has {len(sent):,} characters, which is over {OPENAI_ID_CHARS}. OpenAI"
            else:
                continue
            yield self.found(position, f"The call id {quoted(sent)} {problem} is reported to answer 400.")


def _is_unsigned(part: Reasoning) -> bool:
    texts = [item for item in part.items if item.get("type") == "text"]
    if texts:
        return any(str(item.get("text", "")).strip() and not item.get("signature") for item in texts)
    return bool(part.text.strip())


def _other_provider(message: Message) -> str | None:
    """Who wrote the message, if that is stored and is not Anthropic, whose models others host too."""
    match message.stored.get("metadata"):
        case {"anvia": {"generation": {"provider": str(provider)} as generation}}:
            model = str(generation.get("modelId", generation.get("model")))
            is_hosted = "claude" in model.lower() and re.search("bedrock|vertex", provider, re.I)
            return None if is_hosted or "anthropic" in provider.lower() else provider
    return None
