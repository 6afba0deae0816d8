"""Edits a stored LangChain message, in whichever shape it is stored."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import zip_longest
from typing import Any

from stores import jsontext
from stores.editing import CannotRepair, MessageEditor
from stores.formats.langchain.blocks import decode_call, decode_content
from stores.formats.langchain.shapes import object_at, shape_of
from stores.models.base import Json, present
from stores.models.messages import JsonValue, Media, Message, Part, Text, ToolCall, ToolResult


class LangChainEditor(MessageEditor):
    def splice(self, message: Message, start: int, stop: int, parts: Sequence[Part]) -> Json:
        if type(message.stored) is not dict:
            raise CannotRepair("The message is stored as bare text, which has no fields to edit.")
        stored = deepcopy(message.stored)
        fields, old = shape_of(stored).fields, message.parts[start:stop]
        match old, parts:
            case [ToolResult() as before], [ToolResult() as after] if message.role == "tool":
                _change_result(fields, before, after)
            case _ if any(type(part) is not ToolCall for part in (*old, *parts)):
                _splice_content(fields, message, start, stop, parts)
            case _:
                for index, call in reversed(list(zip_longest(range(start, stop), parts))):
                    if index is None or not isinstance(call, ToolCall | None):
                        raise CannotRepair("A call cannot be added to a message.")
                    _change_call(fields, message.parts, index, call)
        return stored

    def new_message(self, role: str, part: Part, beside: Message) -> Json:
        fields: Json = {"type": "human", "content": _content([part]) if isinstance(part, Text) else ""}
        fields |= {"additional_kwargs": {}, "response_metadata": {}}
        if isinstance(part, ToolResult):
            fields |= present(type="tool", content=_content(part.content), name=part.name)
            fields |= {"tool_call_id": _id_of(part), "status": "success" if part.outcome == "ok" else "error"}
        is_nested = isinstance(beside.stored, dict) and "data" in beside.stored
        return {"type": fields["type"], "data": fields} if is_nested else fields


def _change_result(fields: Json, before: ToolResult, after: ToolResult) -> None:
    fields["tool_call_id"] = _id_of(after)
    if after.name != before.name:
        fields["name"] = after.name
    if after.content != before.content:
        fields["content"] = _content(after.content)


def _splice_content(fields: Json, message: Message, start: int, stop: int, parts: Sequence[Part]) -> None:
    """The message's parts are its blocks, less those that repeat a call, after any reasoning beside them."""
    content = fields.get("content")
    blocks = content if type(content) is list else [_block(part) for part in decode_content(content)]
    places = [at for at, part in enumerate(decode_content(blocks)) if type(part) is not ToolCall]
    own = [at for at, part in enumerate(message.parts) if type(part) is not ToolCall]
    place_of = dict(zip(reversed(own), reversed(places), strict=False))
    if any(index not in place_of for index in range(start, stop)):
        raise CannotRepair("That part is stored outside the message's content.")
    at = place_of.get(start, len(blocks))
    for index in reversed(range(start, stop)):
        del blocks[place_of[index]]
    blocks[at:at] = map(_block, parts)
    is_plain = type(content) is not list and len(blocks) <= 1 and all(type(part) is Text for part in parts)
    fields["content"] = "".join(block["text"] for block in blocks) if is_plain else blocks


def _change_call(fields: Json, parts: list[Part], index: int, new: ToolCall | None) -> None:
    """Change or drop every copy of the call. Where calls share an id, their order tells them apart."""
    old = parts[index]
    assert isinstance(old, ToolCall)
    earlier_twins = sum(type(part) is ToolCall and part.id == old.id for part in parts[:index])
    for calls in _lists_of_calls(fields):
        decoded = decode_content(calls) if calls is fields.get("content") else map(_call_or_none, calls)
        places = [at for at, part in enumerate(decoded) if type(part) is ToolCall and part.id == old.id]
        for at in places[earlier_twins : earlier_twins + 1]:
            if new is None:
                del calls[at]
            else:
                _write_call(calls[at], old, new)
    # A call whose arguments could not be parsed becomes an ordinary one when they are mended.
    invalid = fields.get("invalid_tool_calls")
    for call in list(invalid) if type(invalid) is list else ():
        if type(call) is dict and type(call.get("args")) is dict:
            fields["invalid_tool_calls"].remove(call)
            mended = {key: call.get(key) for key in ("name", "args", "id")} | {"type": "tool_call"}
            fields["tool_calls"] = [*(fields.get("tool_calls") or ()), mended]


def _lists_of_calls(fields: Json) -> Iterator[list[Any]]:
    places = [fields.get(key) for key in ("tool_calls", "invalid_tool_calls", "content")]
    places.append(object_at(fields, "additional_kwargs").get("tool_calls"))
    return (calls for calls in places if type(calls) is list)


def _call_or_none(call: object) -> ToolCall | None:
    return decode_call(call) if type(call) is dict else None


def _write_call(stored: Json, old: ToolCall, new: ToolCall) -> None:
    function = object_at(stored, "function") or stored
    stored["call_id" if "call_id" in stored else "id"] = _id_of(new)
    function["name"] = new.name
    if new.input != old.input and "arguments" in function:
        function["arguments"] = jsontext.dumps(new.input)
    elif new.input != old.input:
        function["input" if "input" in function else "args"] = new.input


def _id_of(part: ToolCall | ToolResult) -> str:
    return part.call_id or part.id


def _content(pieces: Sequence[Part | JsonValue]) -> str | list[Any]:
    return pieces[0].text if len(pieces) == 1 and isinstance(pieces[0], Text) else list(map(_block, pieces))


def _block(part: Part | JsonValue) -> Any:
    match part:
        case Text():
            return {"type": "text", "text": part.text}
        case JsonValue():
            return part.value
        case Media(kind="image", text=None):  # Every release of both languages loads this form.
            url = part.url or f"data:{part.media_type};base64,{part.data}"
            return {"type": "image_url", "image_url": {"url": url}}
        case Media(text=None):
            return present(type="file", base64=part.data, url=part.url, mime_type=part.media_type)
    raise CannotRepair("There is no known way to write that part as LangChain stores it.")
