"""The answers that list sources, users and conversations."""

from stores.folding import fold
from stores.models.memory import EVERYTHING, Conversation, Filter, User
from stores.models.paging import Listed, part_of
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace


def list_sources(
    workspace: Workspace, ref: str | None = None, text: str = "", offset: int = 0, limit: int | None = None
) -> Listed[Source]:
    """The sources whose label or target holds `text`, unavailable ones too."""
    found = [one for one in workspace.covered(ref) if fold(text) in fold(f"{one.label} {one.target}")]
    return Listed(part_of(found, offset, limit), len(found), offset, "sources", Source.body)


async def list_users(
    source: Source, text: str = "", offset: int = 0, limit: int | None = None
) -> Listed[User]:
    """The users whose id holds `text`, most recently active first."""
    page = await source.reader.users(text, offset, limit)
    return Listed(page.items, page.total, offset, "users", User.body, {"source": source.body()})


async def list_conversations(
    source: Source, where: Filter = EVERYTHING, offset: int = 0, limit: int | None = None
) -> Listed[Conversation]:
    """The conversations that match, newest first."""
    page = await source.reader.page(where, offset, limit)
    about = {"source": source.body()}
    return Listed(page.items, page.total, offset, "conversations", Conversation.body, about)
