"""The user, tenant and agent of the conversations that a usage scan meets."""

from collections.abc import Iterable

from stores.models.memory import Conversation, Filter
from stores.reader import LARGEST_BATCH, MemoryReader
from studio_tui.core.project.tenants import tenant_of
from studio_tui.core.usage.question import By, UsageQuestion
from studio_tui.core.usage.tally import UNKNOWN, Key

NONE = "(none)"
"""The tenant or the agent of a conversation that has none."""


class Owners:
    def __init__(self, reader: MemoryReader, question: UsageQuestion, tenant_key: str) -> None:
        self._reader, self._question, self._tenant_key = reader, question, tenant_key
        self._names: dict[By, dict[str, str]] = {
            by: {} for by in question.by if by in ("user", "tenant", "agent")
        }
        """For each grouping that needs them, the names by ref."""

    @property
    def are_needed(self) -> bool:
        return bool(self._names)

    async def narrowed_refs(self) -> set[str] | None:
        """The conversations of the question's tenant and agent. None if it names neither."""
        wanted: dict[By, str | None] = {"tenant": self._question.tenant, "agent": self._question.agent}
        if not any(wanted.values()):
            return None
        refs, found = list(await self._reader.updates(Filter(self._question.user))), set()
        for start in range(0, len(refs), LARGEST_BATCH):
            for one in await self._reader.conversations(refs[start : start + LARGEST_BATCH]):
                if all(name in (None, self._name(one, by)) for by, name in wanted.items()):
                    found.add(one.ref)
        return found

    async def look_up(self, keys: Iterable[Key]) -> None:
        """Learn whose the refs in these keys are."""
        if list(self._names) == ["user"] and not self._names["user"]:
            # One pass over all takes a tenth of the time of looking each up.
            self._names["user"] = await self._reader.users_by_ref(Filter(self._question.user))
        by, known = next(iter(self._names.items()))
        place = self._question.by.index(by)
        refs = {key if isinstance(key, str) else key[place] for key in keys}
        for one in await self._reader.conversations([ref for ref in refs if ref not in known]):
            for by, names in self._names.items():
                names[one.ref] = self._name(one, by)

    def name(self, by: By, ref: str) -> str:
        """A value that is no ref of an owner stays as it is."""
        return self._names[by].get(ref, UNKNOWN) if by in self._names else ref

    def renamed(self, key: Key) -> Key:
        by = self._question.by
        return (
            self.name(by[0], key)
            if isinstance(key, str)
            else (self.name(by[0], key[0]), self.name(by[1], key[1]))
        )

    def _name(self, conversation: Conversation, by: By) -> str:
        if by == "user":
            return conversation.user_id
        name = (
            tenant_of(conversation, self._tenant_key) if by == "tenant" else ", ".join(conversation.agent_ids)
        )
        return name or NONE
