"""Long-term memories."""

from datetime import datetime

from stores.decoder import Decoder
from stores.models.base import Page
from stores.models.past import LongTermMemory
from studio_tui.render.lists import user_name
from studio_tui.render.pieces import Line, Paragraph, Piece, json_value, prose
from studio_tui.render.text import MUTED, joined, line, number, when


def memories_pieces(
    page: Page[LongTermMemory], format: Decoder, user: str | None, now: datetime | None = None
) -> list[Piece]:
    if not page.total:
        none = f"No long-term memories are stored{'' if user is None else ' for this user'}."
        words = none if format.keeps_memories else f"{format.title} keeps no long-term memories."
        return [Paragraph(line(words, MUTED))]
    pieces: list[Piece] = []
    for memory in page.items:
        owner = "no known user" if memory.user_id is None else user_name(memory.user_id)
        heading = joined(line(memory.kind, "bold"), owner, memory.key, when(memory.updated_at, now))
        value = (
            prose(memory.value, indent=2) if isinstance(memory.value, str) else json_value(memory.value, 2)
        )
        pieces += [Line(), Paragraph(heading, hang=2), *value]
    if len(page.items) < page.total:
        pieces += [
            Line(),
            Paragraph(line(f"{number(len(page.items))} of {number(page.total)} are shown.", MUTED)),
        ]
    return pieces[1:]
