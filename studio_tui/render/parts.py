"""The parts of a message: text, reasoning, media, and each call with what came of it."""

from collections.abc import Sequence

from rich.text import Text

from stores import jsontext
from stores.models import messages
from stores.models.messages import Answers, Approval, Media, Reasoning, ToolCall, ToolPart, ToolResult
from studio_tui.render.json_colours import highlight_json
from studio_tui.render.pieces import (
    CHUNK,
    Fold,
    Line,
    Paragraph,
    Piece,
    folded_if_long,
    json_value,
    markdown,
    prose,
)
from studio_tui.render.text import BAD, GOOD, MUTED, WARNING, joined, line, safe, size
from studio_tui.render.wrapping import JSON_VALUES, WORDS

INDENT = 2
LONG_TEXT = 3 * CHUNK
SHORT_CALL = 60
SHORT_RESULT = 200
OUTCOMES = {"ok": Text("ok", GOOD), "error": Text("✗ error", BAD), "denied": Text("✗ denied", WARNING)}


def text_pieces(text: str, as_markdown: bool, indent: int = INDENT) -> list[Piece]:
    if not text.strip():
        return []
    if len(text) > LONG_TEXT and not as_markdown:
        return folded_if_long("text", text, lambda: prose(text, indent=indent), indent)
    return markdown(text, indent) if as_markdown else prose(text, indent=indent)


def reasoning_pieces(part: Reasoning, indent: int = INDENT) -> list[Piece]:
    text = part.readable
    if not text.strip():
        kinds = dict.fromkeys(str(item.get("type")) for item in part.items)
        return [Line(line(f"reasoning ({', '.join(kinds) or 'empty'})", MUTED), indent=indent + 2)]

    def body() -> list[Piece]:
        return prose(text, "dim italic", indent + 2)

    return [Fold(Text("reasoning", MUTED), preview=line(text, "dim italic"), body=body, indent=indent)]


def media_pieces(media: Media, indent: int = INDENT) -> list[Piece]:
    extent = size(media.size) if media.data is not None else media.url and media.url[:CHUNK]
    head = joined(Text(f"▣ {media.kind}", "blue"), media.name, media.media_type, extent)
    if (text := media.text) is None:
        return [Paragraph(head, hang=2, indent=indent)]
    return [Fold(head, body=lambda: prose(text, indent=indent + 2), indent=indent)]


def unknown_pieces(part: messages.Unknown) -> list[Piece]:
    if part.value is None:
        return [Paragraph(line(part.kind, "blue"), indent=INDENT)]
    preview = line(jsontext.dumps(part.value)[:300], MUTED)
    return [
        Fold(line(part.kind, "blue"), preview=preview, body=lambda: json_value(part.value, 4), indent=INDENT)
    ]


def call_pieces(call: ToolCall, responses: Sequence[ToolPart], waiting: Text) -> list[Piece]:
    """The arguments unfold from the first line. `waiting` is the outcome when there is no result."""
    result = next((part for part in responses if isinstance(part, ToolResult)), None)
    arguments = line(jsontext.dumps(call.input))
    fold = Fold(
        line(call.name, "bold blue"),
        OUTCOMES[result.outcome] if result else waiting,
        preview=highlight_json(arguments[:300]),
        says_all=arguments.cell_len + len(call.name) < SHORT_CALL,
        body=lambda: [Line(line(f"id {call.id}", MUTED), indent=4), *json_value(call.input, 4)],
        indent=INDENT,
    )
    return [fold, *(piece for part in responses for piece in response_pieces(part, 4))]


def response_pieces(part: ToolPart, indent: int) -> list[Piece]:
    match part:
        case Approval():
            verdict = Text("✓ approved", GOOD) if part.approved else Text("✗ rejected", WARNING)
            return [Paragraph(joined(verdict, part.reason), hang=2, indent=indent)]
        case Answers():
            answers = (f"{one.get('questionId')}: {one.get('value')}" for one in part.answers)
            return [Paragraph(joined(Text("✓ answered", GOOD), *answers), hang=2, indent=indent)]
        case ToolResult():
            style = BAD if part.outcome == "error" else ""
            return [piece for content in part.content for piece in _content(content, style, indent)]
    return []


def _content(content: messages.Text | messages.JsonValue | Media, style: str, indent: int) -> list[Piece]:
    if isinstance(content, Media):
        return media_pieces(content, indent)
    if isinstance(content, messages.JsonValue):
        return payload_pieces("result", jsontext.dumps(content.value), style, indent)
    return payload_pieces("result", content.text, style, indent)


def payload_pieces(title: str, text: str, style: str = "", indent: int = 4) -> list[Piece]:
    """What a tool gave, which may be JSON: as it is when short, else behind a fold."""
    is_json = text.startswith(("{", "["))
    if len(text) <= SHORT_RESULT and text.count("\n") < 4:
        shown = safe(text, style)
        if is_json and not style:
            shown = highlight_json(shown)
        units = JSON_VALUES if is_json else WORDS
        return [Paragraph(Text.assemble(("→ ", MUTED), shown), hang=2, units=units, indent=indent)]

    def body() -> list[Piece]:
        value = jsontext.loads_or_text(text) if is_json else text
        return prose(value, style, indent + 2) if isinstance(value, str) else json_value(value, indent + 2)

    head = Text(f"{title} ({size(len(text))})", MUTED)
    return [Fold(head, preview=line(text[:300], style or MUTED), body=body, indent=indent)]
