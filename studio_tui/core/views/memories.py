"""The answer about what a framework remembers across conversations."""

from stores.models.paging import Listed, part_of
from stores.models.past import LongTermMemory
from studio_tui.core.project.sources import Source


async def list_memories(
    source: Source, user: str | None = None, offset: int = 0, limit: int | None = None
) -> Listed[LongTermMemory]:
    """The newest first. With a user: theirs, and then those that belong to no one user."""
    found = await source.reader.memories(user)
    found.sort(key=lambda memory: (memory.user_id is not None, memory.updated_at or ""), reverse=True)
    about = {"source": source.body()}
    return Listed(part_of(found, offset, limit), len(found), offset, "memories", LongTermMemory.body, about)
