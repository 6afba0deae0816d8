"""Checkpoints that are broken, or cut an exchange in two. They only move back, so the model loses nothing."""

from bisect import bisect_right

from stores.models.messages import Text, ToolCall
from studio_tui.core.checks import Place
from studio_tui.core.checks.pairing import sent_id
from studio_tui.core.repair.draft import Draft, DraftRow
from studio_tui.core.repair.mends.results import drop_orphan_result

LOST_START = "[The start of this conversation is no longer stored.]"


def mend_checkpoint(draft: Draft) -> None:
    assert draft.checkpoint
    summarised = len(_summarised(draft))
    if draft.checkpoint.summary and summarised < len(draft.rows):
        _summarise_only(draft, summarised)
    else:
        _remove_checkpoint(draft)


def restore_call(draft: Draft, *results: Place) -> None:
    """The checkpoint moves to before the exchange. Where the call was deleted, its result goes too."""
    ids = {result.call_id for result in results}
    calls = [
        index
        for index, row in enumerate(_summarised(draft))
        if any(type(part) is ToolCall and sent_id(part) in ids for part in row.parts)
    ]
    if calls:
        _summarise_only(draft, _prompt_before(draft, calls[-1]) or 0)
    else:
        for result in reversed(results):
            drop_orphan_result(draft, result)


def restore_prompt(draft: Draft, call: Place) -> None:
    summarised = len(_summarised(draft))
    if (prompt := _prompt_before(draft, summarised)) is not None:
        _summarise_only(draft, prompt)
        return
    first = next(row for row in draft.rows[summarised:] if row.role != "system")
    note = draft.editor.new_message("user", Text(LOST_START), beside=draft.row(call).message)
    draft.insert(draft.index(first), note, beside=first)
    draft.note("add", first, "Add a user message before this, saying that the start is no longer stored.")


def _summarised(draft: Draft) -> list[DraftRow]:
    if not (draft.checkpoint and draft.checkpoint.summary):
        return []
    return draft.rows[
        : bisect_right(draft.rows, draft.checkpoint.through, key=lambda row: row.record.position)
    ]


def _prompt_before(draft: Draft, index: int) -> int | None:
    return next((at for at in reversed(range(index)) if draft.rows[at].role == "user"), None)


def _summarise_only(draft: Draft, count: int) -> None:
    """Let the checkpoint stand for the first `count` rows."""
    checkpoint = draft.checkpoint
    assert checkpoint
    if count:
        last, fewer = draft.rows[count - 1], len(_summarised(draft)) - count
        stored = draft.editor.moved_checkpoint(checkpoint, last.record.position, -fewer)
        draft.checkpoint = draft.format.checkpoint(stored)
        draft.note(
            "move-checkpoint", None, f"Move the checkpoint from #{checkpoint.through} to #{last.origin}."
        )
        return
    first = draft.rows[0]
    _remove_checkpoint(draft)
    if checkpoint.summary and first.record.position > 0 and first.role != "system":
        draft.insert(0, checkpoint.summary.stored, beside=first)
        draft.note("add", first, "Keep its summary as a row before this, since earlier rows are gone.")


def _remove_checkpoint(draft: Draft) -> None:
    draft.checkpoint = None
    draft.note(
        "move-checkpoint",
        None,
        "Remove the checkpoint. The model gets the rows until they are compacted anew.",
    )
