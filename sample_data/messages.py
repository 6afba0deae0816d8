"""Builders for Anvia's messages. They speak dialect B (1.x); `in_dialect_a` translates to 0.x."""

import json
from typing import Any

Json = dict[str, Any]
Part = Json | str  # a bare string is a text part


def compact(value: object) -> str:
    """JSON as JavaScript's `JSON.stringify` writes it, half surrogate pairs escaped."""
    return _encode(value).encode("utf-8", "backslashreplace").decode()


_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


def present(**keys: Any) -> Json:
    """Anvia leaves out a key that has no value."""
    return {key: value for key, value in keys.items() if value is not None}


def parts_of(content: str | list[Part] | tuple[Part, ...]) -> list[Json]:
    items = [content] if isinstance(content, str) else content
    return [{"type": "text", "text": item} if isinstance(item, str) else item for item in items]


def user(*parts: Part) -> Json:
    is_plain = len(parts) == 1 and isinstance(parts[0], str)
    return {"role": "user", "content": parts[0] if is_plain else parts_of(parts)}


def assistant(
    *parts: Part,
    tokens: tuple[int, int] | None = None,
    model: str = "openai/gpt-5",
    cached: int = 0,
    window: int | None = None,
) -> Json:
    """`tokens` is (input, output); without it the reply has no usage. `model` is `provider/model`."""
    message: Json = {"role": "assistant", "content": parts_of(parts)}
    if tokens is None:
        return message
    provider, model_id = model.split("/", 1)
    generation: Json = {"provider": provider, "modelId": model_id, "usage": usage(*tokens, cached)}
    if window:
        used, remaining = tokens[0], max(0, window - tokens[0])
        generation["contextUsage"] = {
            "model": {"modelId": model_id, "context": {"contextWindow": window}},
            "usedTokens": used,
            "remainingTokens": remaining,
            "usedPercent": min(100, used / window * 100),
            "remainingPercent": remaining / window * 100,
        }
    return message | {"metadata": {"anvia": {"generation": generation}}}


def usage(input_tokens: int, output_tokens: int, cached: int = 0) -> Json:
    return {
        "inputTokens": input_tokens,
        "outputTokens": output_tokens,
        "totalTokens": input_tokens + output_tokens,
        "cachedInputTokens": cached,
        "cacheCreationInputTokens": 0,
    }


def tool(*parts: Json) -> Json:
    """The message that holds `result`, `approval` and `answer` parts."""
    return {"role": "tool", "content": list(parts)}


def system(text: str) -> Json:
    return {"role": "system", "content": text}


def summary(text: str, count: int) -> Json:
    """What compaction leaves in place of `count` messages."""
    mark = {"version": 1, "compactedMessageCount": count}
    return system(text) | {"metadata": {"anvia": {"memoryCompaction": mark}}}


def checkpoint(text: str, through: int, generation: int = 1) -> Json:
    """The compaction state of later 1.x: rows up to position `through` are summarised, and kept."""
    return {
        "version": 1,
        "generation": generation,
        "summary": summary(text, through + 1),
        "summarizedThroughPosition": through,
    }


def reasoning(text: str, id: str | None = None) -> Json:
    return present(type="reasoning", text=text, id=id)


def image(data: str, media_type: str = "image/png") -> Json:
    """`data` is base64."""
    return {"type": "image", "image": {"type": "data", "data": data}, "mediaType": media_type}


def file(data: str, media_type: str, filename: str | None = None) -> Json:
    return present(type="file", data={"type": "data", "data": data}, mediaType=media_type, filename=filename)


def call(id: str, name: str, arguments: object = None) -> Json:
    arguments = {} if arguments is None else arguments
    return {"type": "tool-call", "toolCallId": id, "toolName": name, "input": arguments}


def result(id: str, name: str, value: object, *, error: bool = False) -> Json:
    kind = ("error-" if error else "") + ("text" if isinstance(value, str) else "json")
    output = {"type": kind, "value": value}
    return {"type": "tool-result", "toolCallId": id, "toolName": name, "output": output}


def denial(id: str, name: str, reason: str | None = None) -> Json:
    """The result of a call whose approval was refused."""
    return result(id, name, "") | {"output": present(type="execution-denied", reason=reason)}


def approval(id: str, name: str, approved: bool = True, reason: str | None = None) -> Json:
    return _response("approval", id, name) | present(approved=approved, reason=reason)


def answer(id: str, name: str, **answers: str) -> Json:
    values = [{"questionId": question, "value": value} for question, value in answers.items()]
    return _response("question", id, name) | {"answers": values}


def _response(kind: str, id: str, name: str) -> Json:
    return {"type": f"tool-{kind}-response", "interactionId": f"ix_{id}", "toolCallId": id, "toolName": name}


def in_dialect_a(message: Json) -> Json:
    """The same message as Anvia 0.x stores it. That version has no approval or question responses."""
    if message["role"] == "system":
        return message
    translated = message | {"content": [_part_in_a(part) for part in parts_of(message["content"])]}
    if generation := message.get("metadata", {}).get("anvia", {}).get("generation"):
        generation = _renamed(generation, "modelId", "model")
        if context := generation.get("contextUsage"):
            generation["contextUsage"] = context | {"model": _renamed(context["model"], "modelId", "id")}
        translated["metadata"] = {"anvia": {"generation": generation}}
    return translated


def _renamed(keys: Json, old: str, new: str) -> Json:
    return {new if key == old else key: value for key, value in keys.items()}


def _part_in_a(part: Json) -> Json:
    match part["type"]:
        case "image":
            source = {"type": "base64", "data": part["image"]["data"], "mediaType": part["mediaType"]}
            return {"type": "image", "source": source}
        case "file":
            source = present(type="base64", data=part["data"]["data"], mediaType=part["mediaType"])
            return {"type": "document", "source": source | present(filename=part.get("filename"))}
        case "tool-call":
            function = {"name": part["toolName"], "arguments": part["input"]}
            return {"type": "tool_call", "id": part["toolCallId"], "function": function}
        case "tool-result":
            output = part["output"]
            value = output.get("value", output.get("reason", ""))
            text = value if isinstance(value, str) else compact(value)
            content = parts_of(f"ToolCallError: {text}" if output["type"].startswith("error") else text)
            named = {"id": part["toolCallId"], "toolName": part["toolName"]}
            return {"type": "tool_result", **named, "content": content}
        case "text" | "reasoning":
            return part
    raise ValueError(f"Anvia 0.x has no {part['type']} part")
