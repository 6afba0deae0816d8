"""What Studio's records share: statuses, errors and stored values."""

from typing import Any

from rich.text import Text

from stores import jsontext
from stores.models.base import text_at
from stores.models.studio import StudioRow
from studio_tui.core.conversation.errors import without_json
from studio_tui.render.json_colours import highlight_json
from studio_tui.render.pieces import Fold, Paragraph, Piece, json_value, prose
from studio_tui.render.text import ACCENT, BAD, GOOD, MUTED, WARNING, duration, line, safe, size
from studio_tui.render.wrapping import JSON_VALUES, WORDS

SHORT_TEXT = 300
SHORT_JSON = 60
_STATUSES = {
    "success": ("✓", GOOD),
    "error": ("✗", BAD),
    "running": ("●", ACCENT),
    "suspended": ("‖", WARNING),
    "cancelled": ("⊘", WARNING),
}


def status_mark(status: str) -> Text:
    return Text(*_STATUSES.get(status, ("?", WARNING)))


def status_text(status: str) -> Text:
    mark = status_mark(status)
    return line(f"{mark.plain} {status}", mark.style)


def took(milliseconds: float | None) -> str:
    return "" if milliseconds is None else duration(milliseconds)


def error_text(error: Any) -> str:
    name, message = text_at(error, "name"), text_at(error, "message")
    if message is None:
        return error if isinstance(error, str) else jsontext.dumps(error)
    return without_json(message if name in (None, "Error") else f"{name}: {message}")


def error_pieces(row: StudioRow, indent: int = 0) -> list[Piece]:
    error = row.fields.get("error")
    if error is None:
        return []
    pieces: list[Piece] = [Paragraph(line(f"✗ {error_text(error)}", BAD), hang=2, indent=indent, mark=True)]
    if (message := text_at(error, "message")) and without_json(message) != message:
        raw = lambda: prose(message, MUTED, indent + 4)  # noqa: E731
        pieces.append(Fold(Text("as it was thrown", MUTED), body=raw, says_all=True, indent=indent + 2))
    if stack := text_at(error, "stack"):
        body = lambda: prose(stack, MUTED, indent + 4)  # noqa: E731
        pieces.append(Fold(Text("stack", MUTED), body=body, says_all=True, indent=indent + 2))
    return pieces


def invalid_pieces(row: StudioRow, indent: int = 0) -> list[Piece]:
    """Each bad cell, raw and marked."""
    pieces: list[Piece] = []
    for key, reason in row.invalid.items():
        pieces.append(Paragraph(line(f"! {key}: {reason}", WARNING), hang=2, indent=indent, mark=True))
        pieces += value_pieces("raw", row.fields.get(key), indent)
    return pieces


def value_pieces(title: str, value: Any, indent: int = 0, printed: bool = True) -> list[Piece]:
    """Text or JSON: beside its title when short, else behind a fold, which a command opens if `printed`."""
    if value is None:
        return []
    text = value if isinstance(value, str) else jsontext.dumps(value)
    plain = isinstance(value, str) and bool(value.strip())
    if len(text) <= (SHORT_TEXT if plain else SHORT_JSON) and "\n" not in text:
        shown = safe(text) if plain else highlight_json(safe(jsontext.dumps(value)))
        titled = Text.assemble((f"{title} ", MUTED), shown)
        return [Paragraph(titled, hang=2, units=WORDS if plain else JSON_VALUES, indent=indent + 2)]
    preview = line(text[:300]) if plain else highlight_json(line(text[:300]))

    def body() -> list[Piece]:
        return prose(text, indent=indent + 4) if plain else json_value(value, indent + 4)

    head = Text(f"{title} ({size(len(text))})", MUTED)
    return [Fold(head, preview=preview, body=body, says_all=not printed, indent=indent)]
