"""Studio's flat transcript, entry for entry, so that its scripts carry over."""

from collections.abc import Iterable

from stores import jsontext
from stores.models.base import Json, present
from stores.models.messages import Media, Message, Reasoning, Text, ToolCall, ToolResult, payload_text
from stores.models.record import Record
from studio_tui.core.conversation.pairing import OpenCalls


def derive_steps(records: Iterable[Record]) -> list[Json]:
    """Our own keys are `position`, a result's `outcome`, and the real name of its tool."""
    entries: list[Json] = []
    calls: OpenCalls[str] = OpenCalls()
    for record in records:
        if record.message:
            known = len(entries)
            _append(entries, record.message, calls)
            for index in range(known, len(entries)):
                entries[index] = {"entryId": index, **entries[index], "position": record.position}
    return entries


def _append(entries: list[Json], message: Message, calls: OpenCalls[str]) -> None:
    if message.role == "user" and not message.is_summary:
        entries += _user_entries(message)
    if message.role not in ("assistant", "tool"):
        return
    for part in message.parts:
        match part:
            case Text() if entries and entries[-1].get("role") == "assistant":
                entries[-1]["text"] += part.text
            case Text():
                entries.append({"kind": "message", "role": "assistant", "text": part.text})
            case Reasoning():
                entries.append(present(kind="reasoning", text=part.text, reasoningId=part.id))
            case ToolCall():
                calls.open(part, part.name)
                entries.append(_tool_entry(part, part.name) | {"args": jsontext.pretty(part.input)})
            case ToolResult():
                called = calls.answer(part)
                outcome = present(structuredResult=part.stored_items, outcome=part.outcome)
                entry = _tool_entry(part, part.name or called or "tool_result")
                entries.append(entry | {"result": _result_text(part)} | outcome)


def _user_entries(message: Message) -> list[Json]:
    texts = [part.text for part in message.parts if isinstance(part, Text)]
    attachments = [_attachment(part) for part in message.parts if isinstance(part, Media)]
    entries: list[Json] = [
        {"kind": "message", "role": "user", "text": text} for text in texts or ([""] if attachments else [])
    ]
    if attachments:
        entries[0]["attachments"] = attachments
    return entries


def _attachment(media: Media) -> Json:
    media_type = None if media.kind == "image" and media.url is not None else media.media_type
    return present(kind=media.kind, name=media.name, mediaType=media_type, data=media.data, url=media.url)


def _tool_entry(part: ToolCall | ToolResult, name: str) -> Json:
    return {"kind": "tool", "toolName": name, "callId": part.id if part.call_id is None else part.call_id}


def _result_text(result: ToolResult) -> str:
    if result.outcome == "denied" and not result.content:
        return "Execution denied"
    return "\n".join(
        _tag(piece) if isinstance(piece, Media) else payload_text(piece) for piece in result.content
    )


def _tag(media: Media) -> str:
    words = ["image" if media.kind == "image" else "file", media.media_type, media.name]
    return f"[{':'.join(filter(None, words))}]"
