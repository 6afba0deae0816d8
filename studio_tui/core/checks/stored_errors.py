"""What the error of a failed run says: whether it passes by itself, which fault it means, which message."""

import re
from typing import NamedTuple

from stores.models.memory import Failure
from stores.times import parse_time
from studio_tui.core.checks.findings import Fault
from studio_tui.core.checks.providers import Provider
from studio_tui.core.conversation.errors import error_message

READ_CHARS = 2000

_STATUS = re.compile(
    r"""(?:^\W*|(?:error|status|code|http[/\d.]*)\W{1,4}|[(\[])([45]\d\d)(?![\w.,]\w)\b""", re.I
)
_PASSING = re.compile(
    r"rate.?(?:limit|exceeded)|too.?many.?(?:requests|connections)|throttl|resource.{0,10}exhausted"
    r"|(?:requests|tokens) per min|too many tokens, please wait|overloaded|high demand"
    r"|(?:at|over|insufficient).?capacity|capacity.?exceeded|internal.?(?:server|error|failure)"
    r"|server.?(?:error|(?:had|encountered) an error|is busy)|error occurred while processing \w+ request"
    r"|(?:service|temporarily|currently).?unavailable|(?-i:\bUNAVAILABLE\b)|model.?not.?ready|bad.?gateway"
    r"|gateway.?time.?out|deadline.?exceeded|upstream connect error|no healthy upstream"
    r"|(?:try again|retry) (?:later|shortly|(?:in|after) (?:\d|a ))|\b(?:429|50[234]|529)(?![\w.]\w)\b",
    re.I,
)
_VARYING = re.compile(r"\breq[_-]\w+|[\da-f]{8}-[\da-f-]{27}|\b[\da-f]{16,}|\d\d:\d\d:[\d.]+|\b\d[\d,]{3,}\b")
_TOKEN_LIMIT = re.compile(
    r"(?:>|maximum context length is|configured limit of|tokens allowed|model with)\W{0,3}(\d[\d,]{2,12})",
    re.I,
)

_WORDINGS: dict[str, tuple[Fault, ...]] = {
    r"(?:prompt|input) (?:is )?too long|context.(?:length|window)|input token count.{0,40}exceeds"
    r"|tokens exceed the configured limit|exceed context limit": (Fault.PROMPT_TOO_LONG,),
    r"valid Anvia Message": (Fault.REJECTED_ROW, Fault.OLD_DIALECT_ROWS),
    r"content blocks must|non-whitespace": (Fault.BLANK_TEXT, Fault.BLANK_MESSAGE),
    r"non-empty content": (Fault.EMPTY_REPLY, Fault.EMPTY_PROMPT),
    r"cannot be empty (?:if|when)": (Fault.EMPTY_ERROR_RESULT,),
    r"ids must be unique|duplicate.{0,20}\bid": (Fault.REUSED_CALL_ID, Fault.TWIN_CALL_IDS),
    r"tool_use(?:\.|_)id\W+string should match|with a length of 9": (Fault.CALL_ID_CHARACTERS,),
    r"(?:call_id|\]\.id)\W+string too long": (Fault.CALL_ID_TOO_LONG, Fault.CALL_ID_OVER_OLD_LIMIT),
    r"begins with .?fc": (Fault.FOREIGN_ITEM_ID,),
    r"(?:tool_use|input\[\d+\]|tool_calls\[\d+\]\.function)\.name": (
        Fault.TOOL_NAME_CHARACTERS,
        Fault.TOOL_NAME_TOO_LONG,
        Fault.TOOL_NAME_OVER_DEFINITION_LIMIT,
    ),
    r"tool_use\.input|function_call\.args": (Fault.ARGUMENTS_NOT_OBJECT,),
    r"surrogate": (Fault.LONE_SURROGATE,),
    r"thought.signature": (Fault.UNSIGNED_CALL,),
    r"signature.{0,20}thinking|thinking.{0,20}signature": (Fault.UNSIGNED_REASONING, Fault.FOREIGN_SIGNATURE),
    r"without its required following item": (Fault.STRANDED_REASONING,),
    r"content in assistant history": (Fault.ASSISTANT_MEDIA,),
    r"file attachments|inputs are not supported": (Fault.UNSUPPORTED_ATTACHMENT,),
    r"requires mediaType": (Fault.MISSING_MEDIA_TYPE,),
    r"media.type": (Fault.WRONG_MEDIA_TYPE, Fault.UNSUPPORTED_IMAGE),
    r"image exceeds": (Fault.IMAGE_TOO_LARGE, Fault.IMAGE_OVER_HOSTED_LIMIT),
    r"function call turn comes immediately after": (Fault.OPENS_WITH_CALL,),
    r"(?:without|no|multiple|unexpected) .?tool.(?:result|use.id)|no tool (?:output|call) found"
    r"|followed by tool messages|must be a response to a prece|function response (?:parts|turn)"
    r"|number of function calls|call\b.{0,100}\b(?:no|without an?|followed by its) result": (
        Fault.UNANSWERED_CALL,
        Fault.SECOND_RESULT,
        Fault.LATE_SECOND_RESULT,
        Fault.RESULT_AFTER_PROMPT,
        Fault.RESULT_AFTER_NEXT_STEP,
    ),
}
"""How providers and adapters word each fault. The first fault of each is the usual one."""

_INDEXES = {
    Provider.ANTHROPIC: r"\bmessages\.(\d{1,9})\b",
    Provider.OPENAI_CHAT: r"\bmessages\.?\[(\d{1,9})\]",
    Provider.OPENAI: r"\binput\[(\d{1,9})\]",
    Provider.GEMINI: r"\bcontents\[(\d{1,9})\]",
}


class QuotedIndex(NamedTuple):
    """An index into the list that was sent. Each API has its own way to write it, and to count."""

    provider: Provider
    number: int


def faults_meant_by(failure: Failure) -> tuple[Fault, ...]:
    text = _text(failure)
    return next((faults for wording, faults in _WORDINGS.items() if re.search(wording, text, re.I)), ())


def quoted_index(failure: Failure) -> QuotedIndex | None:
    for provider, pattern in _INDEXES.items():
        if found := re.search(pattern, f"{_text(failure)}\n{failure.reason[:READ_CHARS]}"):
            return QuotedIndex(provider, int(found[1]))
    return None


def quotes_call_id(error_text: str, id: str) -> bool:
    """A short word or a number would be found in any error."""
    is_distinctive = not id.isdigit() and len(id) >= (9 if id.isalpha() else 2)
    is_there = is_distinctive and id in error_text
    return is_there and bool(re.search(rf"(?<![\w-]){re.escape(id)}(?![\w-])", error_text))


def quoted_token_limit(failure: Failure) -> int | None:
    found = _TOKEN_LIMIT.search(_text(failure))
    return int(found[1].replace(",", "")) if found else None


def status_of(failure: Failure) -> int | None:
    fields = failure.error if isinstance(failure.error, dict) else {}
    stated = (str(fields.get(key)) for key in ("status", "statusCode", "code"))
    for text in (*stated, failure.reason[:READ_CHARS]):
        if status := _STATUS.search(text):
            return int(status[1])
    return None


def passes_by_itself(failure: Failure) -> bool:
    """A rate limit or an outage. A status wins over words: a 400 may well mention 512 tokens."""
    if status := status_of(failure):
        return status == 429 or status >= 500
    return bool(_PASSING.search(_named_reason(failure)[:READ_CHARS]))


def likeness(failure: Failure) -> str:
    """The same for errors that differ only in request ids, times, long numbers or private values."""
    from studio_tui.core.text.private import without_private  # It is slow to import, and seldom needed.

    return _VARYING.sub("", without_private(_named_reason(failure)))


def failed_after(failure: Failure, time: str | None, *, or_at: bool = False) -> bool:
    """False when either time is unknown."""
    failed, then = parse_time(failure.created_at), parse_time(time)
    return bool(failed and then and (failed >= then if or_at else failed > then))


def _text(failure: Failure) -> str:
    return error_message(failure)[:READ_CHARS]


def _named_reason(failure: Failure) -> str:
    name = failure.error.get("name") if isinstance(failure.error, dict) else None
    return f"{name}: {failure.reason}" if isinstance(name, str) else failure.reason
