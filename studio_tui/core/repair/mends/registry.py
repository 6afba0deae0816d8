"""What is done about each fault, in the order in which they are mended. Any other fault has no repair."""

from collections.abc import Callable

from studio_tui.core.checks import Fault, Place
from studio_tui.core.repair.draft import Draft
from studio_tui.core.repair.mends import calls, compaction, content, loading, media, results

Mend = Callable[..., None]
"""It takes the draft, and then the places of one finding."""


def _each_place(mend: Callable[[Draft, Place], None], *faults: Fault) -> dict[Fault, Mend]:
    def mend_each(draft: Draft, *places: Place) -> None:
        for place in reversed(places):  # Dropping a part moves those after it.
            mend(draft, place)

    return dict.fromkeys(faults, mend_each)


MENDS: dict[Fault, Mend] = {
    # This comes first, since any edit at all makes its rule think that the row was shortened.
    **_each_place(content.shorten_result, Fault.PROMPT_TOO_LONG),
    # These decide which rows are sent, and in which shape.
    Fault.BROKEN_CHECKPOINT: compaction.mend_checkpoint,
    Fault.RESULT_OF_SUMMARISED_CALL: compaction.restore_call,
    **_each_place(loading.convert_row, Fault.OLD_DIALECT_ROWS),
    **_each_place(loading.mend_rejected_row, Fault.REJECTED_ROW),
    Fault.RESAVED_HISTORY: content.drop_resaved_rows,
    **_each_place(content.replace_odd_characters, Fault.LONE_SURROGATE, Fault.NUL_CHARACTER),
    # Each call gets its one result before any id is renamed.
    **_each_place(results.match_ids, Fault.MISMATCHED_CALL_ID),
    **_each_place(results.drop_second_result, Fault.SECOND_RESULT, Fault.LATE_SECOND_RESULT),
    **_each_place(results.drop_orphan_result, Fault.ORPHAN_RESULT),
    **_each_place(
        results.move_result, Fault.RESULT_AFTER_NEXT_STEP, Fault.RESULT_AFTER_PROMPT, Fault.RESULT_AFTER_REPLY
    ),
    **_each_place(results.add_result, Fault.UNANSWERED_CALL, Fault.CALL_OF_FAILED_RUN),
    Fault.OPENS_WITH_CALL: compaction.restore_prompt,
    **_each_place(
        calls.rename_id,
        Fault.TWIN_CALL_IDS,
        Fault.REUSED_CALL_ID,
        Fault.CALL_ID_CHARACTERS,
        Fault.CALL_ID_TOO_LONG,
        Fault.CALL_ID_OVER_OLD_LIMIT,
    ),
    **_each_place(calls.rename_item_id, Fault.FOREIGN_ITEM_ID),
    **_each_place(
        calls.rename_tool,
        Fault.TOOL_NAME_CHARACTERS,
        Fault.TOOL_NAME_TOO_LONG,
        Fault.TOOL_NAME_OVER_DEFINITION_LIMIT,
    ),
    **_each_place(calls.wrap_arguments, Fault.ARGUMENTS_NOT_OBJECT),
    **_each_place(
        media.replace_media_by_text,
        Fault.ASSISTANT_MEDIA,
        Fault.UNSUPPORTED_ATTACHMENT,
        Fault.UNSUPPORTED_IMAGE,
        Fault.IMAGE_TOO_LARGE,
        Fault.IMAGE_OVER_HOSTED_LIMIT,
        Fault.MEDIA_TOTAL_TOO_LARGE,
    ),
    **_each_place(media.correct_media_type, Fault.MISSING_MEDIA_TYPE, Fault.WRONG_MEDIA_TYPE),
    **_each_place(
        content.withhold_reasoning,
        Fault.STRANDED_REASONING,
        Fault.UNSIGNED_REASONING,
        Fault.FOREIGN_SIGNATURE,
    ),
    **_each_place(content.drop_blank_text, Fault.BLANK_TEXT),
    **dict.fromkeys((Fault.BLANK_MESSAGE, Fault.EMPTY_PROMPT, Fault.EMPTY_REPLY), content.fill_empty_message),
    **_each_place(content.explain_empty_error, Fault.EMPTY_ERROR_RESULT),
}

HIDDEN_ROWS = (Fault.UNREADABLE_ROW, Fault.UNPLACED_ROWS, Fault.ROW_TOO_LARGE)
"""Such a row may hold any call or result, so nothing in its conversation can be mended with certainty."""
