"""What forgetting a chunk takes and leaves, and what the index holds on a user."""

from collections.abc import Sequence
from datetime import datetime

from rich.text import Text

from studio_tui.recall.customer import UserData
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.pruning import Forgetting
from studio_tui.render.pieces import Line, Paragraph, Piece, prose, section
from studio_tui.render.recall import chunk_heading, chunk_pieces, chunk_preview
from studio_tui.render.text import ACCENT, MUTED, count, joined, line, when

PREVIEW_CHARS = 220
FORGETTING = (
    "Recall and the briefing stop giving it at once, also where this user's other chunks repeat it, a"
    " sentence of it, or an e-mail address, code or long number in it. You can restore it for 45 days; then"
    " it is erased.",
    "Not affected: the agent's database, and other turns that say it in other words. The closest of those are"
    " listed next.",
)
ERASING = (
    "This cannot be undone. What they have said until now is never indexed again, and is in no briefing.",
    "Not affected: the agent's database and your backups.",
)
CLOSEST = "The closest chunks that remain"


def plan_pieces(plan: Forgetting) -> list[Piece]:
    pieces: list[Piece] = [Paragraph(_preview(plan.chunk, ACCENT))]
    for title, chunks in (
        ("With it goes the rest of its turn that repeats it:", plan.also),
        ("Its words are cut out of:", plan.quoting),
    ):
        pieces += [Line(), Paragraph(Text(title))] if chunks else []
        pieces += [
            Paragraph(Text.assemble(line(one.role, MUTED), "  ", _preview(one, ACCENT)), indent=2)
            for one in chunks
        ]
    return pieces + _paragraphs(FORGETTING)


def closest_pieces(closest: Sequence[Chunk]) -> list[Piece]:
    """Numbered, so that one key chooses."""
    pieces: list[Piece] = [Paragraph(Text(f"It is forgotten. {CLOSEST}:"))]
    for number, one in enumerate(closest, 1):
        heading = Text.assemble((f"{number}  ", f"bold {ACCENT}"), chunk_heading(one))
        pieces += [Line(), Paragraph(heading, hang=3), Paragraph(_preview(one), indent=3)]
    return pieces


def done_pieces(done: Forgetting, now: datetime) -> list[Piece]:
    pieces = chunk_pieces(done.chunk, now)
    for title, chunks in ("Forgotten with it", done.also), (CLOSEST, done.closest):
        pieces += section(title) if chunks else []
        for one in chunks:
            pieces += [Paragraph(chunk_heading(one), indent=2), Paragraph(_preview(one), indent=4)]
    if done.closest:
        pieces += [Line(), Paragraph(Text("`anvia-studio recall forget ID` forgets one of them too.", MUTED))]
    return pieces


def export_pieces(data: UserData, now: datetime) -> list[Piece]:
    pieces: list[Piece] = [Paragraph(Text.assemble("The index holds ", _amounts(data)))]
    for chunk in data.chunks:
        pieces += [*section(f"Chunk {chunk.id}"), *chunk_pieces(chunk, now)]
    pieces += section("Queries") if data.queries else []
    for query in data.queries:
        pieces += [Paragraph(joined(when(query.at), query.tenant, query.agent)), *prose(query.text, indent=2)]
    return pieces


def erasing_pieces(data: UserData) -> list[Piece]:
    return [Paragraph(Text.assemble("This erases ", _amounts(data))), *_paragraphs(ERASING)]


def erased_pieces(data: UserData) -> list[Piece]:
    left = "The agent's database is as it was: have the application clear this user's conversations."
    return [Paragraph(Text.assemble("Erased ", _amounts(data))), Paragraph(Text(left, MUTED))]


def _amounts(data: UserData) -> Text:
    queries = len(data.queries)
    amounts = (
        f"{count(len(data.chunks), 'chunk')}, {count(data.vectors, 'vector')}"
        f" and {queries:,} logged {'query' if queries == 1 else 'queries'} of user "
    )
    tenants = [f"tenant {one}" if one is not None else "no tenant" for one in data.tenants]
    under = f", under {' and '.join(tenants)}" if any(data.tenants) else ""
    return Text.assemble(amounts, line(data.owner.user or "", "bold"), line(under), ".")


def _preview(chunk: Chunk, style: str = "") -> Text:
    return Text.assemble(chunk_preview(chunk, PREVIEW_CHARS), style=style)


def _paragraphs(texts: Sequence[str]) -> list[Piece]:
    return [piece for text in texts for piece in (Line(), Paragraph(Text(text)))]
