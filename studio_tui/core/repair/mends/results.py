"""Gives each tool call one result, right after it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from stores.models.messages import Approval, Text, ToolCall, ToolPart, ToolResult
from studio_tui.core.checks import Place
from studio_tui.core.checks.findings import quoted
from studio_tui.core.checks.pairing import sent_id
from studio_tui.core.repair.draft import Draft, DraftRow

UNKNOWN_OUTCOME = (
    "The outcome of this call is unknown: no result was stored. It may or may not have run, "
    "so check before you rely on it or repeat it."
)
NOT_APPROVED = "This call was not approved."


def add_result(draft: Draft, place: Place) -> None:
    row, call = draft.row(place), draft.part(place)
    assert isinstance(call, ToolCall)
    responses = (part for one in _tool_rows_after(draft, row) for part in one.parts)
    is_denied = any(type(one) is Approval and one.id == call.id and not one.approved for one in responses)
    text, says = (
        (NOT_APPROVED, "it was not approved") if is_denied else (UNKNOWN_OUTCOME, "its outcome is unknown")
    )
    result = ToolResult(
        call.id, call.call_id, call.name, "denied" if is_denied else "error", [Text(text)], None
    )
    _put_after_call(draft, place, result)
    draft.note("add", row, f"Add a result for the call to {quoted(call.name)}, saying that {says}.")


def move_result(draft: Draft, place: Place) -> None:
    """Nothing that was said changes its order: only the result moves."""
    assert place.related
    row, call_row = draft.row(place), draft.row(place.related)
    index = _index_of_result(row, place)
    if index is None or row in _tool_rows_after(draft, call_row):
        return  # It has moved with the rest of its row.
    called = {sent_id(part) for part in call_row.parts if type(part) is ToolCall}
    is_all_its_own = all(isinstance(part, ToolPart) and sent_id(part) in called for part in row.parts)
    if is_all_its_own and not _row_to_share(draft, call_row):
        draft.rows.remove(row)
        draft.rows.insert(_place_for_row(draft, place.related), row)
        draft.note("move", row, f"Move this row to right after its call at #{call_row.origin}.")
        return
    result = row.parts[index]
    assert isinstance(result, ToolResult)
    draft.drop_part(row, index)
    _put_after_call(draft, place.related, result)
    moved = f"the result for {quoted(sent_id(result))}"
    draft.note("move", row, f"Move {moved} to right after its call at #{call_row.origin}.")


def drop_orphan_result(draft: Draft, place: Place) -> None:
    row = draft.row(place)
    draft.drop_part(row, place.part)
    draft.note("drop", row, f"Drop the result for {quoted(place.call_id or '')}, which has no call.")


def drop_second_result(draft: Draft, place: Place) -> None:
    """If the first is one that a repair added, the real one has come after all, and takes its place."""
    assert place.related
    row, second = draft.row(place), draft.part(place)
    first_row = draft.row(place.related)
    index = _index_of_result(first_row, place.related)
    first = None if index is None else first_row.parts[index]
    call_id = quoted(place.call_id or "")
    if type(first) is ToolResult and first.content == [Text(UNKNOWN_OUTCOME)] and first != second:
        draft.replace_part(first_row, index, second)
        draft.note("move", row, f"Put the result for {call_id} in place of the one that calls it unknown.")
    else:
        draft.note("drop", row, f"Drop the second result for {call_id}, and keep the first.")
    draft.drop_part(row, place.part)


def match_ids(draft: Draft, place: Place) -> None:
    assert place.related
    row, result, call = draft.row(place), draft.part(place), draft.part(place.related)
    assert isinstance(result, ToolResult) and isinstance(call, ToolCall)
    draft.replace_part(row, place.part, replace(result, id=call.id, call_id=call.call_id))
    draft.note("rename", row, f"Give the result the id of its call, {quoted(sent_id(call))}.")


def _index_of_result(row: DraftRow, place: Place) -> int | None:
    """By its id, since other results may have come into its row."""
    indexes = [
        at for at, part in enumerate(row.parts) if type(part) is ToolResult and sent_id(part) == place.call_id
    ]
    return place.part if place.part in indexes else next(iter(indexes), None)


def _tool_rows_after(draft: Draft, call_row: DraftRow) -> Iterator[DraftRow]:
    return takewhile(lambda row: row.role == "tool", draft.rows_after(call_row))


def _row_to_share(draft: Draft, call_row: DraftRow) -> DraftRow | None:
    """The message that has the other results of this step, where they belong in one."""
    rows = _tool_rows_after(draft, call_row) if draft.editor.results_share_a_message else ()
    return next((row for row in rows if any(type(part) is ToolResult for part in row.parts)), None)


def _put_after_call(draft: Draft, call: Place, result: ToolResult) -> None:
    call_row = draft.row(call)
    if shared := _row_to_share(draft, call_row):
        index = _first_later_result(draft, call, shared)
        index = len(shared.parts) if index is None else index
        draft.splice(shared, index, index, [result])
    else:
        stored = draft.editor.new_message("tool", result, beside=call_row.message)
        draft.insert(_place_for_row(draft, call), stored, beside=call_row)


def _place_for_row(draft: Draft, call: Place) -> int:
    call_row = draft.row(call)
    rows = _tool_rows_after(draft, call_row)
    earlier = list(takewhile(lambda row: _first_later_result(draft, call, row) is None, rows))
    return draft.index(call_row) + 1 + len(earlier)


def _first_later_result(draft: Draft, call: Place, row: DraftRow) -> int | None:
    """Results go in the order of their calls, which is all that Gemini has to pair them by."""
    later = {sent_id(part) for part in draft.row(call).parts[call.part :] if type(part) is ToolCall}
    found = (at for at, part in enumerate(row.parts) if type(part) is ToolResult and sent_id(part) in later)
    return next(found, None)
