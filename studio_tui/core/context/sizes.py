"""How many bytes the parts of a history take."""

from stores import jsontext
from stores.models.messages import JsonValue, Media, Part, Reasoning, Text, ToolCall, ToolResult, Unknown


def text_bytes(part: Part | JsonValue, *, with_images: bool = False) -> int:
    """What a part says, in UTF-8. An image takes far fewer tokens than its bytes suggest."""
    match part:
        case Text():
            return _utf8_bytes(part.text)
        case ToolCall():
            return _utf8_bytes(part.name + jsontext.dumps(part.input))
        case ToolResult():
            return sum(text_bytes(piece, with_images=with_images) for piece in part.content)
        case JsonValue() | Unknown():
            return _utf8_bytes(jsontext.dumps(part.value))
        case Reasoning():
            return _utf8_bytes(part.readable)
        case Media() if with_images or not part.is_image:
            return part.size + _utf8_bytes(part.text or part.url or "")
    return 0


def _utf8_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))
