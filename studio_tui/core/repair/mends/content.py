"""Texts, reasoning and results that a provider refuses for what they hold."""

import re
from dataclasses import replace
from typing import Any

from stores import jsontext
from stores.editing import CannotRepair
from stores.models.messages import JsonValue, Media, Reasoning, Text, ToolResult
from studio_tui.core.checks import Place
from studio_tui.core.checks.findings import quoted
from studio_tui.core.diff import content_of
from studio_tui.core.repair.draft import Draft

EMPTY_MESSAGE = "[empty message]"
KEPT_CHARS = (8000, 1000)
"""What is kept of a giant result: the first of these that takes away half of it or more."""

_ODD_CHARACTER = re.compile("[\x00\ud800-\udfff]")


def fill_empty_message(draft: Draft, place: Place, *other_blanks: Place) -> None:
    """Deleting the row would lose its usage, and could put two other turns side by side."""
    row = draft.row(place)
    if place.part is not None and type(blank := draft.part(place)) is Text:
        draft.splice(row, 0, len(row.parts), [replace(blank, text=EMPTY_MESSAGE)])
    else:
        draft.splice(row, len(row.parts), len(row.parts), [Text(EMPTY_MESSAGE)])
    draft.note("mend", row, f"Give the empty {row.role} message the text {quoted(EMPTY_MESSAGE)}.")


def drop_blank_text(draft: Draft, place: Place) -> None:
    row = draft.row(place)
    draft.drop_part(row, place.part)
    draft.note("drop", row, "Drop the blank text beside its other parts.")


def explain_empty_error(draft: Draft, place: Place) -> None:
    row, result = draft.row(place), draft.part(place)
    assert isinstance(result, ToolResult)
    text = f"The call {'was denied' if result.outcome == 'denied' else 'failed'}, and no reason was given."
    draft.replace_part(row, place.part, replace(result, content=[Text(text)]))
    draft.note("mend", row, f"Give the empty error the text {quoted(text)}")


def replace_odd_characters(draft: Draft, place: Place) -> None:
    what = "Put U+FFFD in place of each half of a surrogate pair and each U+0000"
    if place.position is None:
        assert draft.checkpoint
        draft.checkpoint = draft.format.checkpoint(_well_formed(draft.checkpoint.stored))
        draft.note("mend", None, f"{what} in the checkpoint's summary.")
        return
    row = draft.row(place)
    if (stored := _well_formed(row.message.stored)) != row.message.stored:
        draft.rewrite(row, stored)
        draft.note("mend", row, f"{what}.")


def _well_formed(value: Any) -> Any:
    if isinstance(value, dict):
        return {_well_formed(key): _well_formed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_well_formed(item) for item in value]
    return _ODD_CHARACTER.sub("\ufffd", value) if isinstance(value, str) else value


def withhold_reasoning(draft: Draft, place: Place) -> None:
    """Its text stays, and adapters send none of it without its id and items."""
    row, reasoning = draft.row(place), draft.part(place)
    assert isinstance(reasoning, Reasoning)
    if reasoning.id or reasoning.items:
        draft.replace_part(row, place.part, Reasoning(reasoning.readable, None, []))
        draft.note("mend", row, "Keep only the text of the reasoning, so that it is not sent.")


def shorten_result(draft: Draft, place: Place) -> None:
    row = draft.row(place)
    result = None if place.part is None else draft.part(place)
    if not isinstance(result, ToolResult):
        raise CannotRepair(
            "Shortening it would lose what was said. Compact the conversation, or start another."
        )
    images = [one for one in result.content if isinstance(one, Media) and one.is_image]
    text = "\n".join(_as_text(one) for one in result.content if one not in images)
    kept = next((chars for chars in KEPT_CHARS if len(text) >= 2 * chars), None)
    if kept is None:
        raise CannotRepair("Shortening the latest results is not enough. Compact the conversation.")
    start, end = text[: kept * 3 // 4], text[-kept // 4 :]
    short = f"{start}\n[The middle of this result was cut, as it was too long to send.]\n{end}"
    draft.replace_part(row, place.part, replace(result, content=[Text(short), *images]))
    draft.note(
        "shorten", row, f"Shorten the result from {len(text):,} characters to its first and last {kept:,}."
    )


def _as_text(piece: Text | JsonValue | Media) -> str:
    if isinstance(piece, Media):
        return piece.text or f"[{piece.name or piece.media_type}: {piece.url or 'left out'}]"
    return piece.text if isinstance(piece, Text) else jsontext.dumps(piece.value)


def drop_resaved_rows(draft: Draft, first: Place, last: Place) -> None:
    assert first.related and last.related
    copies, originals = (
        draft.rows[draft.index(draft.row(start)) : draft.index(draft.row(end)) + 1]
        for start, end in ((first, last), (first.related, last.related))
    )
    if [content_of(row.record) for row in copies] != [content_of(row.record) for row in originals]:
        raise CannotRepair("The rows are not exact copies, so dropping them would lose what was said.")
    del draft.rows[draft.index(copies[0]) : draft.index(copies[-1]) + 1]
    dropped = f"Drop the {len(copies):,} rows from here to #{copies[-1].origin}"
    draft.note("drop", copies[0], f"{dropped}, which repeat those from #{originals[0].origin}.")
