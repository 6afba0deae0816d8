"""Whether Anvia 1.x's loader takes a stored message. One that it rejects fails every run of a conversation.

The structs mirror its schema: no unknown keys, and no null in place of a key that may be left out.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert
from pydantic_core import Url

from stores.models.messages import Media, Message, ToolResult

# A default stands for a key that was left out, and is never read.
_Name = Annotated[str, Meta(min_length=1)]
_MediaType = Annotated[str, Meta(pattern=r"^[^\s/]+/[^\s/]+(?:\s*;[^\n\r\u2028\u2029]*)?\Z")]


class _Strict(Struct, forbid_unknown_fields=True, tag_field="type", gc=False):
    pass


class _Text(_Strict, tag="text"):
    text: str
    signature: str = ""


class _UrlPayload(_Strict, tag="url"):
    url: str

    def __post_init__(self) -> None:
        try:
            Url(self.url.strip().encode(errors="replace").decode())
        except ValueError:
            raise ValueError("Expected a URL") from None


class _DataPayload(_Strict, tag="data"):
    data: str
    """A scan leaves large base64 out, so `rejection_of` asks the message's media about it."""


class _TextPayload(_Strict, tag="text"):
    text: str


class _Image(_Strict, tag="image"):
    image: _UrlPayload | _DataPayload
    mediaType: _MediaType = ""
    detail: Literal["auto", "low", "high"] = "auto"


class _File(_Strict, tag="file"):
    data: _UrlPayload | _DataPayload | _TextPayload
    mediaType: _MediaType
    filename: str = ""


class _Summary(_Strict, tag="summary"):
    text: str


class _Encrypted(_Strict, tag="encrypted"):
    data: str


class _Redacted(_Strict, tag="redacted"):
    data: str


class _Reasoning(_Strict, tag="reasoning"):
    text: str
    id: str = ""
    details: tuple[_Text | _Summary | _Encrypted | _Redacted, ...] = ()


class _ToolPart(_Strict, kw_only=True):
    toolCallId: _Name
    toolName: _Name
    callId: str = ""


class _Call(_ToolPart, tag="tool-call"):
    input: Any
    signature: str = ""


class _TextOutput(_Strict, tag="text"):
    value: str


class _ErrorTextOutput(_TextOutput, tag="error-text"):
    pass


class _JsonOutput(_Strict, tag="json"):
    value: Any


class _ErrorJsonOutput(_JsonOutput, tag="error-json"):
    pass


class _ContentOutput(_Strict, tag="content"):
    value: list[_Text | _File]


class _DeniedOutput(_Strict, tag="execution-denied"):
    reason: str = ""


class _Result(_ToolPart, tag="tool-result"):
    output: _TextOutput | _ErrorTextOutput | _JsonOutput | _ErrorJsonOutput | _ContentOutput | _DeniedOutput


class _Approval(_ToolPart, tag="tool-approval-response"):
    interactionId: _Name
    approved: bool
    reason: str = ""


class _Answer(Struct, forbid_unknown_fields=True):
    questionId: _Name
    value: str


class _Answers(_ToolPart, tag="tool-question-response"):
    interactionId: _Name
    answers: list[_Answer]


class _Message(Struct, forbid_unknown_fields=True, kw_only=True, tag_field="role", gc=False):
    metadata: dict[Any, Any] = {}


class _System(_Message, tag="system"):
    content: str


class _User(_Message, tag="user"):
    content: str | list[_Text | _Image | _File]


class _Assistant(_Message, tag="assistant"):
    content: str | list[_Text | _Image | _File | _Reasoning | _Call]
    id: str = ""


class _Tool(_Message, tag="tool"):
    content: list[_Result | _Approval | _Answers]


_BY_ROLE: dict[str, type[_Message]] = {
    "system": _System,
    "user": _User,
    "assistant": _Assistant,
    "tool": _Tool,
}


def rejection_of(message: Message) -> str | None:
    """Why the loader rejects the message, or None if it takes it."""
    if (schema := _BY_ROLE.get(message.role)) is None:
        return f"unknown role {message.role[:40]!r}"
    try:
        convert(message.stored, schema)
    except ValueError as error:
        cause = str(error).replace("`$.", "`").replace(" - at ", " at ").replace("`", "'")
        return cause[0].lower() + cause[1:200]
    for part in message.parts:
        may_hold_media = type(part) is Media or (type(part) is ToolResult and part.stored_items)
        if may_hold_media and any(one.base64 and not one.base64.is_plain for one in message.media):
            return "inline data must be plain base64, without a 'data:' prefix or white space"
    return None
