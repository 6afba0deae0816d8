"""A call's ids, name and arguments. What it shares with its result is changed in both."""

import re
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from stores import jsontext
from stores.models.messages import ToolCall, ToolPart, ToolResult
from studio_tui.core.checks import Place
from studio_tui.core.checks.findings import quoted
from studio_tui.core.checks.pairing import sent_id
from studio_tui.core.checks.rules.call_fields import DEFINED_NAME_CHARS, ITEM_ID_PREFIX
from studio_tui.core.repair.draft import Draft, DraftRow

PORTABLE_ID_CHARS = 9
"""Mistral takes just nine letters or digits, and every other provider takes those too."""


def rename_id(draft: Draft, place: Place) -> None:
    call, new = _call_at(draft, place), _new_id(draft, place)
    # An id that OpenAI gave is also sent as the id of its item, and has to stay.
    is_only_id = call.call_id is None and not call.id.startswith(f"{ITEM_ID_PREFIX}_")
    _change_both_sides(draft, place, **{"id" if is_only_id else "call_id": new})
    renamed = f"Rename the call id {quoted(sent_id(call))} to {quoted(new)}"
    draft.note("rename", draft.row(place), f"{renamed}, in the call and its result.")


def rename_item_id(draft: Draft, place: Place) -> None:
    call, new = _call_at(draft, place), f"{ITEM_ID_PREFIX}_{_new_id(draft, place)}"
    _change_both_sides(draft, place, id=new, call_id=sent_id(call))
    draft.note("rename", draft.row(place), f"Give the call and its result the item id {quoted(new)}.")


def rename_tool(draft: Draft, place: Place) -> None:
    call = _call_at(draft, place)
    name = re.sub("[^A-Za-z0-9_-]", "_", call.name)[:DEFINED_NAME_CHARS] or "unknown"
    _change_both_sides(draft, place, name=name)
    renamed = f"Rename the tool {quoted(call.name)} to {quoted(name)}"
    draft.note("rename", draft.row(place), f"{renamed}, in the call and its result.")


def wrap_arguments(draft: Draft, place: Place) -> None:
    row, call = draft.row(place), _call_at(draft, place)
    parsed = jsontext.loads_or_text(call.input) if isinstance(call.input, str) else call.input
    if type(parsed) is dict or parsed in (None, ""):
        arguments, how = parsed or {}, "an object"
    else:
        arguments, how = {"value": call.input}, 'an object that has them under "value"'
    draft.replace_part(row, place.part, replace(call, input=arguments))
    draft.note("mend", row, f"Make the arguments of the call to {quoted(call.name)} {how}.")


def _call_at(draft: Draft, place: Place) -> ToolCall:
    call = draft.part(place)
    assert isinstance(call, ToolCall)
    return call


def _new_id(draft: Draft, place: Place) -> str:
    """The same each time the repair is planned."""
    seed = ascii((draft.row(place).record.key, place, len(draft.edits)))
    return blake2b(seed.encode()).hexdigest()[:PORTABLE_ID_CHARS]


def _change_both_sides(draft: Draft, place: Place, **fields: Any) -> None:
    call = _call_at(draft, place)
    for row, index, response in _responses_to(draft, place):
        draft.replace_part(row, index, replace(response, **fields))  # type: ignore[arg-type]
    draft.replace_part(draft.row(place), place.part, replace(call, **fields))


def _responses_to(draft: Draft, place: Place) -> list[tuple[DraftRow, int, ToolPart]]:
    """Its approval and result. Where calls of a message share an id, the second has the second of each."""
    call_row, id = draft.row(place), sent_id(_call_at(draft, place))
    twins = [at for at, part in enumerate(call_row.parts) if type(part) is ToolCall and sent_id(part) == id]
    by_kind: dict[type, list[tuple[DraftRow, int, ToolPart]]] = {}
    for row in draft.rows_after(call_row):
        own = [
            (at, part)
            for at, part in enumerate(row.parts)
            if isinstance(part, ToolPart) and sent_id(part) == id
        ]
        if len(by_kind.get(ToolResult, ())) >= len(twins) or any(type(part) is ToolCall for _, part in own):
            break
        for index, part in own:
            by_kind.setdefault(type(part), []).append((row, index, part))
    turn = twins.index(place.part or 0)
    return [found[turn] for found in by_kind.values() if turn < len(found)]
