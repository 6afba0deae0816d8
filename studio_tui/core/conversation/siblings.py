"""The other conversations that have one's session id."""

from stores.models.memory import DEFAULT_USER, Conversation, Filter
from studio_tui.core.project.sources import Source

MAX_SIBLINGS = 100
"""An application that calls every user's session "main" has as many siblings as users."""


async def sibling_scopes(source: Source, conversation: Conversation) -> list[Conversation]:
    found = await with_session_id(source, conversation.session_id, conversation.user_id)
    return [one for one in found if one.ref != conversation.ref]


async def with_session_id(source: Source, session_id: str, user_id: str) -> list[Conversation]:
    """Of very many: the newest, and those of this user or of none."""
    if source.kind == "studio":  # The session id is the key there.
        return []
    page = await source.reader.page(Filter(session_id=session_id), limit=MAX_SIBLINGS)
    found = page.items
    if page.total > MAX_SIBLINGS:
        for user in dict.fromkeys((user_id, DEFAULT_USER)):
            found += (await source.reader.page(Filter(user, session_id=session_id), limit=MAX_SIBLINGS)).items
    return list({one.ref: one for one in found}.values())
