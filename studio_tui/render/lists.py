"""Sources, users, conversations and steps: a command's table, and a rail's rows."""

from collections.abc import Sequence
from datetime import datetime

from rich.text import Text

from stores import StoreError
from stores.models.base import Json, Page
from stores.models.memory import Conversation, User
from studio_tui.core.project.sources import Source
from studio_tui.render.pieces import Paragraph, Piece
from studio_tui.render.printing import listing
from studio_tui.render.table import Cell, Column, fit, sides
from studio_tui.render.text import BAD, MUTED, ROLES, WARNING, age, count, joined, line, number, safe, when


def sources_table(sources: Sequence[Source], total: int) -> list[Piece]:
    columns = [
        Column("Ref"),
        Column("Label"),
        Column("Name", optional=1),
        Column("Adapter"),
        Column("Agents"),
        Column("Target"),
    ]
    rows: list[list[Cell]] = [
        [source.ref, source.label, source.name, _adapter(source), ", ".join(source.agent_ids), source.target]
        for source in sources
    ]
    reasons = [
        Paragraph(safe(f"{source.ref}: {source.state}", BAD), hang=2)
        for source in sources
        if isinstance(source.state, StoreError)
    ]
    return [*listing(columns, rows, total, "No sources."), *reasons]


def users_table(page: Page[User]) -> list[Piece]:
    columns = [Column("User"), Column("Conversations", right=True), Column("Latest (UTC)"), Column("Agents")]
    rows = [
        [
            user_name(user.user_id),
            line(number(user.conversation_count)),
            when(user.last_interaction_at),
            line(", ".join(user.agent_ids)),
        ]
        for user in page.items
    ]
    return listing(columns, rows, page.total, "No users yet.")


def conversations_table(page: Page[Conversation]) -> list[Piece]:
    columns = [
        Column("Ref"),
        Column("Conversation", flexible=True),
        Column("User", optional=1),
        Column("Messages", right=True, optional=2),
        Column("Updated (UTC)", optional=3),
        Column("First prompt", 24, flexible=True, optional=4),
    ]
    rows = [
        [
            line(one.ref, MUTED),
            line(one.name),
            user_name(one.user_id),
            line(number(one.message_count)),
            when(one.updated_at),
            line(f"! {one.error}", WARNING) if one.error else line((one.preview or "")[:80]),
        ]
        for one in page.items
    ]
    return listing(columns, rows, page.total, "No conversations.")


def steps_table(page: Page[Json]) -> list[Piece]:
    columns = [Column("Step", right=True), Column("Kind"), Column("Text", flexible=True)]
    rows = []
    for entry in page.items:
        kind = entry.get("role") or (
            "call" if "args" in entry else "result" if "result" in entry else "reasoning"
        )
        text = entry.get("text", f"{entry.get('toolName')} {entry.get('args', entry.get('result'))}")
        rows.append([line(entry["entryId"]), line(kind, ROLES.get(kind, MUTED)), line(text)])
    return listing(columns, rows, page.total, "No steps.")


def source_rows(source: Source, width: int) -> list[Text]:
    agents = count(len(source.agent_ids), "agent") if source.agent_ids else source.place
    return [fit(line(source.label), width), second_line(joined(_adapter(source), agents), width)]


def user_rows(user: User, now: datetime, width: int) -> list[Text]:
    figures = Text(f"{number(user.conversation_count)} {age(user.last_interaction_at, now):>4}", MUTED)
    name, agents = user_name(user.user_id), line(", ".join(user.agent_ids), MUTED)
    return [sides(name, figures, width), second_line(agents, width)]


def conversation_rows(conversation: Conversation, mark: Text, now: datetime, width: int) -> list[Text]:
    figures = Text(f"{number(conversation.message_count)} {age(conversation.updated_at, now):>4}", MUTED)
    preview = conversation.preview or ("" if conversation.message_count else "no messages")
    if conversation.error and not mark:
        mark = Text("!", WARNING)
    return [sides(line(conversation.name), figures, width), second_line(line(preview, MUTED), width, mark)]


def user_name(user_id: str) -> Text:
    return line(user_id) or Text('""')


def second_line(text: Text, width: int, mark: Cell = "") -> Text:
    """The second line of a row."""
    return sides(Text.assemble(" ", text), mark, width)


def _adapter(source: Source) -> Text:
    return line(source.reader.kind, MUTED) if source.available else Text("✗ unavailable", BAD)
