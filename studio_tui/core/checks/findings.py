"""What a check reports. A repair is planned from a finding's fault and places, never from its words."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2b
from typing import Literal, NamedTuple

from stores.models.base import Json, present
from studio_tui.core.text.clipping import clipped

Severity = Literal["error", "warning"]

QUOTED_CHARS = 60


class Fault(StrEnum):
    """Exactly what is wrong. One rule may find several faults. A comment names a place's `related`."""

    UNREADABLE_ROW = "unreadable-row"
    UNCHECKED_ROW = "unchecked-row"
    UNPLACED_ROWS = "unplaced-rows"
    REJECTED_ROW = "rejected-row"
    OLD_DIALECT_ROWS = "old-dialect-rows"

    UNANSWERED_CALL = "unanswered-call"
    CALL_OF_FAILED_RUN = "call-of-failed-run"
    ORPHAN_RESULT = "orphan-result"
    RESULT_OF_SUMMARISED_CALL = "result-of-summarised-call"
    SECOND_RESULT = "second-result"  # The first result is related, here and below.
    LATE_SECOND_RESULT = "late-second-result"
    RESULT_AFTER_REPLY = "result-after-reply"  # The call is related, here and in the three below.
    RESULT_AFTER_PROMPT = "result-after-prompt"
    RESULT_AFTER_NEXT_STEP = "result-after-next-step"
    MISMATCHED_CALL_ID = "mismatched-call-id"
    OPENS_WITH_CALL = "opens-with-call"

    TWIN_CALL_IDS = "twin-call-ids"  # The earlier call is related, here and below.
    REUSED_CALL_ID = "reused-call-id"
    CALL_ID_CHARACTERS = "call-id-characters"
    CALL_ID_TOO_LONG = "call-id-too-long"
    CALL_ID_OVER_OLD_LIMIT = "call-id-over-old-limit"
    FOREIGN_ITEM_ID = "foreign-item-id"
    TOOL_NAME_CHARACTERS = "tool-name-characters"
    TOOL_NAME_TOO_LONG = "tool-name-too-long"
    TOOL_NAME_OVER_DEFINITION_LIMIT = "tool-name-over-definition-limit"
    ARGUMENTS_NOT_OBJECT = "arguments-not-object"
    UNSIGNED_CALL = "unsigned-call"

    EMPTY_PROMPT = "empty-prompt"
    EMPTY_REPLY = "empty-reply"
    BLANK_MESSAGE = "blank-message"
    BLANK_TEXT = "blank-text"
    EMPTY_ERROR_RESULT = "empty-error-result"
    LONE_SURROGATE = "lone-surrogate"
    NUL_CHARACTER = "nul-character"
    STRANDED_REASONING = "stranded-reasoning"
    UNSIGNED_REASONING = "unsigned-reasoning"
    FOREIGN_SIGNATURE = "foreign-signature"

    ASSISTANT_MEDIA = "assistant-media"
    UNSUPPORTED_ATTACHMENT = "unsupported-attachment"
    MISSING_MEDIA_TYPE = "missing-media-type"
    WRONG_MEDIA_TYPE = "wrong-media-type"
    UNSUPPORTED_IMAGE = "unsupported-image"
    IMAGE_TOO_LARGE = "image-too-large"
    IMAGE_OVER_HOSTED_LIMIT = "image-over-hosted-limit"
    MEDIA_TOTAL_TOO_LARGE = "media-total-too-large"
    ROW_TOO_LARGE = "row-too-large"

    PROMPT_TOO_LONG = "prompt-too-long"
    ROW_NAMED_BY_ERROR = "row-named-by-error"
    REPEATED_FAILURE = "repeated-failure"
    LOST_INPUT = "lost-input"
    UNANSWERED_PROMPT = "unanswered-prompt"
    CALL_LOOP = "call-loop"
    RESAVED_HISTORY = "resaved-history"  # The places are the first and last copy; each original is related.
    INTERLEAVED_RUNS = "interleaved-runs"

    BROKEN_CHECKPOINT = "broken-checkpoint"
    CONTEXT_PRESSURE = "context-pressure"
    COMPACTION_LOSS = "compaction-loss"
    SPLIT_SCOPE = "split-scope"


class Place(NamedTuple):
    """A row, or something in it."""

    position: int | None
    """None is the checkpoint's summary."""
    part: int | None = None
    """An index into the message's parts."""
    item: int | None = None
    """An index into the content of a tool result, or into the items of reasoning."""
    call_id: str | None = None
    """The id that is sent for a call or a result."""
    related: "Place | None" = None

    def body(self) -> Json:
        related = self.related.body() if self.related else None
        return present(
            position=self.position, part=self.part, item=self.item, callId=self.call_id, related=related
        )


@dataclass(frozen=True)
class Finding:
    id: str
    """It stays the same as the conversation grows."""
    rule: str
    fault: Fault
    severity: Severity
    source: str
    ref: str
    session_id: str
    places: tuple[Place, ...]
    """Every place of the fault in one row. It is empty for a fault of the whole conversation."""
    message: str
    """What is wrong, and what it causes."""
    fix: str
    provider: str | None = None
    """The provider that the conversation was judged for, if one was named or stored."""

    @property
    def position(self) -> int | None:
        return self.places[0].position if self.places else None

    def body(self) -> Json:
        return present(
            id=self.id,
            rule=self.rule,
            fault=self.fault.value,
            severity=self.severity,
            source=self.source,
            ref=self.ref,
            sessionId=self.session_id,
            position=self.position,
            places=[place.body() for place in self.places] or None,
            provider=self.provider,
            message=self.message,
            fix=self.fix,
        )


def finding_id(ref: str, created_at: str, fault: Fault, key: object) -> str:
    """The time tells apart conversations of two stores that have one ref, and `key` two faults of a kind."""
    named = f"{ref}\n{created_at}\n{fault}\n{key}"
    return blake2b(named.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def worst(findings: Iterable[Finding]) -> Severity | None:
    severities = {finding.severity for finding in findings}
    return "error" if "error" in severities else "warning" if severities else None


def quoted(text: str, limit: int = QUOTED_CHARS) -> str:
    return f'"{clipped(text, limit)}"'
