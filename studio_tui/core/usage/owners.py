"""The user, tenant and agent of the conversations that a usage scan meets."""

from collections.abc import Sequence

from stores.models.memory import Conversation, Filter
from stores.reader import LARGEST_BATCH, MemoryReader
from studio_tui.core.project.tenants import tenant_of
from studio_tui.core.usage.question import By, UsageQuestion
from studio_tui.core.usage.tally import UNKNOWN, Key, SumsTable

NONE = "(none)"
"""The tenant or the agent of a conversation that has none."""


class Owners:
    """It remembers nothing, as there may be half a million conversations."""

    def __init__(self, reader: MemoryReader, question: UsageQuestion, tenant_key: str) -> None:
        self._reader, self._question, self._tenant_key = reader, question, tenant_key
        self._looked_up = [by for by in question.by if by in ("user", "tenant", "agent")]

    async def narrowed_refs(self) -> set[str] | None:
        """The conversations of the question's tenant and agent. None if it names neither."""
        wanted: dict[By, str | None] = {"tenant": self._question.tenant, "agent": self._question.agent}
        if not any(wanted.values()):
            return None
        refs, found = await self._reader.refs(Filter(self._question.user)), set()
        for start in range(0, len(refs), LARGEST_BATCH):
            for one in await self._reader.conversations(refs[start : start + LARGEST_BATCH]):
                if all(name in (None, self._name(one, by)) for by, name in wanted.items()):
                    found.add(one.ref)
        return found

    async def renamed(self, groups: SumsTable[Key], users: dict[str, str]) -> SumsTable[Key]:
        """The groups, with a user, tenant or agent where a ref stands in for one."""
        if not self._looked_up:
            return groups
        by = self._question.by
        place = by.index(self._looked_up[0])
        refs = {key if isinstance(key, str) else key[place] for key in groups}
        names = {"user": users} if self._looked_up == ["user"] else await self._names([*refs])

        def name(by: By, value: str) -> str:
            return names[by].get(value, UNKNOWN) if by in names else value

        def new_key(key: Key) -> Key:
            return name(by[0], key) if isinstance(key, str) else (name(by[0], key[0]), name(by[1], key[1]))

        return SumsTable((new_key(key), groups[key]) for key in groups)

    async def of(self, refs: Sequence[str]) -> set[tuple[str, str]]:
        """Each of the question's groupings with each name that these conversations have in it."""
        found: set[tuple[str, str]] = {("conversation", ref) for ref in refs}
        for by, names in (await self._names(refs)).items():
            found |= {(by, names.get(ref, UNKNOWN)) for ref in refs}
        return found

    async def _names(self, refs: Sequence[str]) -> dict[str, dict[str, str]]:
        """For each grouping that needs them, the names by ref."""
        found = await self._reader.conversations(refs) if self._looked_up else []
        return {by: {one.ref: self._name(one, by) for one in found} for by in self._looked_up}

    def _name(self, conversation: Conversation, by: By) -> str:
        if by == "user":
            return conversation.user_id
        name = (
            tenant_of(conversation, self._tenant_key) if by == "tenant" else ", ".join(conversation.agent_ids)
        )
        return name or NONE
