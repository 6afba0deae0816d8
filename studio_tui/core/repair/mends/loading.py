"""Rows that the framework's own loader rejects."""

from dataclasses import replace

from stores.editing import CannotRepair
from stores.models.messages import Media, Part, ToolCall, ToolResult
from studio_tui.core.checks import Place
from studio_tui.core.repair.draft import Draft, DraftRow
from studio_tui.core.repair.mends.media import replace_media_by_text


def convert_row(draft: Draft, place: Place) -> None:
    row = draft.row(place)
    _make_loadable(draft, place)
    draft.note("convert", row, "Convert the row from Anvia 0.x to 1.x.")


def mend_rejected_row(draft: Draft, place: Place) -> None:
    row = draft.row(place)
    cause = draft.format.rejection(row.message)
    _make_loadable(draft, place)
    draft.note("mend", row, f"Write the row anew, without what its loader rejects ({cause}).")


def _make_loadable(draft: Draft, place: Place) -> None:
    row = draft.row(place)
    parts = [_with_tool_name(draft, row, part) for part in row.parts]
    draft.rewrite(row, draft.editor.loadable(replace(row.message, parts=parts)))
    for index, part in enumerate(row.parts):
        for item, piece in enumerate(part.content) if type(part) is ToolResult else [(None, part)]:
            if type(piece) is Media and piece.base64 and not piece.base64.is_plain:
                replace_media_by_text(draft, place._replace(part=index, item=item))
    if cause := draft.format.rejection(row.message):
        raise CannotRepair(f"Row #{row.origin} would still be rejected ({cause}). Correct it by hand.")


def _with_tool_name(draft: Draft, row: DraftRow, part: Part) -> Part:
    """Old results do not name their tool."""
    if type(part) is not ToolResult or part.name:
        return part
    earlier = (one for index in reversed(range(draft.index(row))) for one in draft.rows[index].parts)
    call = next((one for one in earlier if type(one) is ToolCall and one.id == part.id), None)
    return replace(part, name=call.name) if call else part
