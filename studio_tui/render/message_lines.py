"""A message as plain lines, for a diff to compare. They are stored text, and not yet safe to show."""

import json

from stores import jsontext
from stores.models import messages
from stores.models.record import Record
from studio_tui.render.text import size


def message_lines(record: Record, with_ids: bool = False) -> list[str]:
    if record.message is None:
        return [f"✗ {record.error}", *(record.stored_text or "").split("\n")]
    texts = [_part_text(part, with_ids) for part in record.message.parts]
    return [one for text in texts or ["(no content)"] for one in text.split("\n")]


def stored_lines(record: Record | None) -> list[str]:
    return _sorted_json(record.message.stored, indent=2).split("\n") if record and record.message else []


def _sorted_json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, indent=indent)


def _part_text(part: messages.Part | messages.JsonValue, with_ids: bool) -> str:
    ids = ""
    if with_ids and isinstance(part, messages.ToolPart):
        ids = f" [{' '.join(filter(None, (part.id, part.call_id)))}]"
    match part:
        case messages.Text():
            return part.text if part.text.strip() else f"(blank text: {jsontext.dumps(part.text)})"
        case messages.Reasoning():
            return f"reasoning: {part.readable}"
        case messages.Media():
            facts = part.kind, part.name, part.media_type, part.url, size(part.size) if part.size else None
            return "\n".join(filter(None, (f"▣ {' · '.join(filter(None, facts))}", part.text)))
        case messages.ToolCall():
            return f"call {part.name}{ids} {_sorted_json(part.input)}"
        case messages.ToolResult():
            content = "\n".join(_part_text(one, with_ids) for one in part.content)
            return f"{'result' if part.outcome == 'ok' else part.outcome}{ids} → {content}"
        case messages.Approval():
            return f"{'approved' if part.approved else 'rejected'} {part.name}{ids} {part.reason or ''}"
        case messages.Answers():
            return f"answered {part.name}{ids} {_sorted_json(part.answers)}"
    return _sorted_json(part.value)
