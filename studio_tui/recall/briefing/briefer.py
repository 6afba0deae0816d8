"""Putting a briefing together. It comes from the sources, and the index only says what is hidden."""

from collections.abc import AsyncIterator
from datetime import timedelta
from typing import NamedTuple

from stores import StoreError
from stores.models.memory import Conversation, Filter, History
from stores.models.record import Record
from stores.reader import MemoryReader
from stores.times import iso
from studio_tui.core.conversation.pairing import window_start
from studio_tui.core.project.sources import Source
from studio_tui.core.text.secrets import mask_secrets
from studio_tui.core.workspace import Workspace
from studio_tui.recall.briefing.extracts import Said, SummaryDraft, final_texts
from studio_tui.recall.briefing.features import features_of
from studio_tui.recall.briefing.filtering import FilteredHistory, Hidden, read_hidden
from studio_tui.recall.briefing.headlines import headlines_of, note_cancelled
from studio_tui.recall.briefing.model import Briefing, Headline, Summary
from studio_tui.recall.briefing.summarizer import Summarizer
from studio_tui.recall.identities import Identities
from studio_tui.recall.index.file import Index
from studio_tui.recall.index.fingerprints import MARK, Mask
from studio_tui.recall.scope import Ownership, Scope, agent_for, source_for, tenant_notice

RECENT = timedelta(days=14)
MAX_RECENT = 50
MAX_TEAM = 10
MAX_SUMMARISED = 20
"""Conversations in long-term memory."""
MAX_LOOKED_AT = 2000
"""A user's newest conversations in one source."""
ENDS = 1000
"""Messages that are read from each end of a very long conversation."""
_BATCH = 100


class _Pending(NamedTuple):
    """A summary that waits for the others, since a newer conversation may repeat or correct it."""

    conversation: Conversation
    kind: str
    draft: SummaryDraft


class Briefer:
    """Makes one briefing."""

    def __init__(
        self,
        workspace: Workspace,
        index: Index,
        identities: Identities,
        scope: Scope,
        summarizer: Summarizer | None,
    ) -> None:
        self._workspace = workspace
        self._index = index
        self._identities = identities
        self._scope = scope
        self._summarizer = summarizer
        self._source = source_for(workspace, scope.agent, scope.source)
        self._agent = agent_for(workspace, scope.agent, self._source)
        self._features = features_of(self._agent, workspace.setup.base)
        self._since = iso(workspace.clock() - RECENT)
        self._updates: dict[str, dict[str, str]] = {}
        self._histories: dict[tuple[str, str], FilteredHistory | None] = {}
        self._masks: dict[int, Mask] = {}
        self._tenants: dict[str | None, None] = {}
        """Those that the user was seen in, in our own source."""

    async def brief(self, conversation: str | None, may_be_new: bool) -> Briefing:
        instructions = self._agent.instructions if self._agent else ()
        briefing = Briefing(list(map(mask_secrets, instructions)), list(self._features.order))
        current = await self._locate(conversation, may_be_new) if conversation else None
        if current and (history := await self._history(self._source, current)):
            briefing.conversation = history.conversation
            briefing.short_term = list(map(history.recent_message, self._split(history)[1]))
        if "longTerm" in briefing.order:
            briefing.long_term = await self._long_term(current)
        for source in self._workspace.sources:
            try:
                if source is self._source or self._teammates(source):
                    await self._add_runs(briefing, source)
            except StoreError as error:
                if source is self._source:
                    raise
                briefing.skipped += [error] if source.store else []
        briefing.recent = _newest(briefing.recent, MAX_RECENT)
        briefing.team = _newest(briefing.team, MAX_TEAM)
        if self._scope.owner.tenant not in self._tenants:
            briefing.tenant_notice = tenant_notice(self._scope, list(self._tenants))
        return briefing

    async def _locate(self, name: str, may_be_new: bool) -> Conversation | None:
        """Only among the user's own, so that neither the answer nor an error tells of anyone else's."""
        reader = self._source.reader
        named = await reader.page(Filter(self._scope.user, session_id=name))
        prefixed = [] if may_be_new else [match.conversation for match in await reader.find(name)]
        for candidates in await reader.conversations([name]), named.items, prefixed:
            own = [one for one in candidates if self._is_users(self._source, one) and self._is_agents(one)]
            if len(own) > 1:
                refs = ", ".join(one.ref for one in own)
                raise StoreError(name, f"several conversations match, with the refs {refs}", "Give one.")
            if own:
                return own[0]
        if may_be_new:
            return None
        raise StoreError(name, "no such conversation of this user, tenant and agent", "Check its ref.")

    def _split(self, history: FilteredHistory) -> tuple[list[Record], list[Record]]:
        """The messages beyond the short-term window, and those in it."""
        records = [
            one for one in history.records if one.message and not (one.message.is_summary or one.left_out)
        ]
        start = window_start([one.message for one in records if one.message], self._features.window)
        return records[:start], records[start:]

    async def _long_term(self, current: Conversation | None) -> list[Summary]:
        found = await self._summarise(current) if current else []
        seen = 0
        async for one in self._conversations(self._source):
            if len({summary.conversation.ref for summary in found}) == MAX_SUMMARISED:
                break
            seen += 1
            # A short conversation may hold a summary of its own, but only reading it would tell.
            promising = one.message_count > self._features.window or seen <= _BATCH
            if promising and self._is_agents(one) and not (current and current.ref == one.ref):
                found += await self._summarise(one)
        read = filter(None, self._histories.values())
        by_user = (said for history in read for said in _said(history, history.records, role="user"))
        texts = final_texts([one.draft for one in found], by_user)
        return [
            Summary(one.conversation, one.kind, text) for one, text in zip(found, texts, strict=True) if text
        ]

    async def _summarise(self, conversation: Conversation) -> list[_Pending]:
        history = await self._history(self._source, conversation)
        if not history:
            return []
        found, overflow = [], self._split(history)[0]
        if stored := history.summary():
            covered = [one.created_at for one in history.records if one.position <= stored.through]
            time = max(filter(None, covered), default=conversation.created_at)
            last = Said("summary", stored.text, time, stored.through)
            found.append(_Pending(history.conversation, "anvia", SummaryDraft([last], stored.text)))
            overflow = [one for one in overflow if one.position > stored.through]
        said = _said(history, overflow)
        if said and self._summarizer:
            written = history.clean(await self._summarizer(said))
            found.append(_Pending(history.conversation, "summarizer", SummaryDraft(said, written)))
        elif said:
            found.append(_Pending(history.conversation, "extractive", SummaryDraft(said)))
        return found

    def _teammates(self, source: Source) -> list[str]:
        """The other configured agents whose memory this is. Another set of our own tables is a tenant's."""
        ours = self._scope.agent or (self._agent and self._agent.id)
        if source is not self._source and (source.is_ambiguous or ours in source.agent_ids):
            return []
        return [
            one.id for one in self._workspace.setup.agents if one.id in source.agent_ids and one.id != ours
        ]

    async def _add_runs(self, briefing: Briefing, source: Source) -> None:
        ownership, teammates = Ownership.of(self._workspace, source), self._teammates(source)
        room = {"recent": MAX_RECENT, "team": MAX_TEAM}
        async for one in self._conversations(source, self._since):
            named = ownership.agent(one)
            is_own = source is self._source and self._is_agents(one)
            block = "recent" if is_own else "team"
            if not room[block] or not (is_own or not named or named in teammates):
                continue
            room[block] -= 1
            for run in await self._headlines(source, one):
                run.agent = named or (source.agent_ids[0] if len(source.agent_ids) == 1 else None)
                run.shared = not run.agent and bool(source.agent_ids or self._scope.agent)
                (briefing.recent if is_own else briefing.team).append(run)

    async def _headlines(self, source: Source, conversation: Conversation) -> list[Headline]:
        history = await self._history(source, conversation)
        found = headlines_of(history, self._since) if history else []
        if not all(one.outcome or one.failure for one in found):
            note_cancelled(found, await source.reader.cancelled_runs(conversation.ref))
        return found

    async def _conversations(self, source: Source, since: str = "") -> AsyncIterator[Conversation]:
        """Those of this user and tenant, newest first. One without a time is not known to be old."""
        if source.ref not in self._updates:
            self._updates[source.ref] = await source.reader.updates(Filter(self._scope.user))
        updates = self._updates[source.ref]
        refs = [ref for ref, updated in updates.items() if not updated or updated >= since][:MAX_LOOKED_AT]
        for start in range(0, len(refs), _BATCH):
            for one in await source.reader.conversations(refs[start : start + _BATCH]):
                owner = Ownership.of(self._workspace, source).owner(one)
                if source is self._source and owner.user == self._scope.owner.user:
                    self._tenants[owner.tenant] = None
                if owner == self._scope.owner:
                    yield one

    async def _history(self, source: Source, conversation: Conversation) -> FilteredHistory | None:
        """None if it was cleared, or changed hands, since it was listed."""
        key = source.ref, conversation.ref
        if key not in self._histories:
            self._histories[key] = None
            for read in await _read_ends(source.reader, conversation, ENDS + self._features.window):
                if self._is_users(source, read.conversation):
                    self._histories[key] = FilteredHistory(read, await self._hidden(source, read))
        return self._histories[key]

    async def _hidden(self, source: Source, history: History) -> Hidden:
        if not self._index.exists:
            return Hidden()
        identity = await self._identities.of(source)
        return await self._index.read(read_hidden, identity, self._scope.owner, history, self._masks)

    def _is_users(self, source: Source, conversation: Conversation) -> bool:
        return Ownership.of(self._workspace, source).owner(conversation) == self._scope.owner

    def _is_agents(self, conversation: Conversation) -> bool:
        named = Ownership.of(self._workspace, self._source).agent(conversation)
        return not self._scope.agent or named in (None, self._scope.agent)


async def _read_ends(reader: MemoryReader, conversation: Conversation, size: int) -> list[History]:
    """A conversation, or so many messages from each of its ends and the last row of its checkpoint."""
    ref = conversation.ref
    outline = await reader.outline(ref) if conversation.message_count > 2 * size else None
    if outline is None or len(positions := outline.positions) <= 2 * size:
        return await reader.histories([ref])
    records = await reader.records(ref, range(positions[0], positions[size]), media=False)
    if (checkpoint := outline.checkpoint) and positions[size] <= checkpoint.through < positions[-size]:
        records += await reader.records(ref, range(checkpoint.through, checkpoint.through + 1), media=False)
    records += await reader.records(ref, range(positions[-size], positions[-1] + 1))
    return [History(outline.conversation, records, outline.failures, outline.checkpoint)]


def _said(history: FilteredHistory, records: list[Record], role: str | None = None) -> list[Said]:
    """What may be told of these messages, or of those of one role."""
    started = history.conversation.created_at
    said = (
        Said(one.role, history.text_of(one), one.created_at or started, one.position)
        for one in records
        if one.message and one.role != "system" and role in (None, one.role)
    )
    return [one for one in said if one.text not in ("", MARK)]


def _newest(runs: list[Headline], limit: int) -> list[Headline]:
    return sorted(runs, key=lambda run: run.created_at)[::-1][:limit]
