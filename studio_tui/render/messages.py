"""What the `messages` command prints: a title, the transcript, and how to get what was left out."""

from collections.abc import Iterator
from dataclasses import replace

from stores.models.memory import Checkpoint
from studio_tui.core.conversation.following import ThreadUpdate
from studio_tui.core.views.conversation import Messages
from studio_tui.render.lists import user_name
from studio_tui.render.pieces import Line, Paragraph, Piece
from studio_tui.render.text import MUTED, WARNING, count, joined, line
from studio_tui.render.transcript import WAITING, history_pieces, removal_notice


def messages_pieces(found: Messages) -> Iterator[Piece]:
    history, conversation = found.history, found.history.conversation
    about = user_name(conversation.user_id), count(found.total, "message"), "times in UTC"
    yield Paragraph(joined(line(conversation.name, "bold"), *about))
    if conversation.error:
        yield Paragraph(line(f"! {conversation.error}", WARNING))
    yield Line()

    shown = len(history.records)
    earlier, later = found.offset, found.total - found.offset - shown
    if earlier:
        step = min(earlier, shown or earlier)
        yield _note(f"{count(earlier, 'earlier message')}: --offset {earlier - step} --limit {step}")
        yield Line()
    history = replace(history, checkpoint=_checkpoint_in_view(found, bool(later)))
    yield from history_pieces(history, "see the later messages" if later else WAITING)
    if later or found.cut_positions:
        yield Line()
    if later:
        yield _note(f"{count(later, 'later message')}: --offset {earlier + shown} --limit {shown}")
    if cut := found.cut_positions:
        yield _note(f"{count(len(cut), 'message')} cut short. To see one whole: --around {cut[0]} --limit 1")


def change_pieces(change: ThreadUpdate) -> Iterator[Piece]:
    if change.removed:
        yield Paragraph(line(f"! {removal_notice(change.removed)}", WARNING))
    yield from history_pieces(change.added)


def _checkpoint_in_view(found: Messages, has_later: bool) -> Checkpoint | None:
    """A summary is shown after the last row that it stands for, and an invalid one at the very end."""
    checkpoint, records = found.history.checkpoint, found.history.records
    if checkpoint is None or checkpoint.summary is None:
        return None if has_later else checkpoint
    is_earlier = found.offset and not (records and records[0].position <= checkpoint.through)
    is_later = has_later and records[-1].position < checkpoint.through
    return None if is_earlier or is_later else checkpoint


def _note(words: str) -> Piece:
    return Paragraph(line(f"… {words}", MUTED))
