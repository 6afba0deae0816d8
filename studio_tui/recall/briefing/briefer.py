"""What an agent is told before it answers. It comes from the sources; the index says what is forgotten."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import timedelta

from stores import StoreError
from stores.models.base import Json
from stores.models.memory import Conversation, Filter, History, Record
from stores.models.messages import Message
from stores.reader import MemoryReader
from stores.times import iso
from studio_tui.core.conversation.pairing import window_start
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.recall.briefing import summaries
from studio_tui.recall.briefing.features import features_of
from studio_tui.recall.briefing.headlines import Headline, headlines_of, note_cancelled
from studio_tui.recall.briefing.summaries import Said, Summarizer
from studio_tui.recall.chunking import cut, memorable_text
from studio_tui.recall.index import documents, forgetting, keys
from studio_tui.recall.index.file import Db, Index
from studio_tui.recall.index.fingerprints import Mask
from studio_tui.recall.scope import Owners, Scope, agent_for, source_for
from studio_tui.recall.words import storable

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


@dataclass
class Summary:
    conversation: Conversation
    kind: str
    """`anvia`, `extractive` or `summarizer`."""
    text: str

    def body(self) -> Json:
        one = self.conversation
        return {
            "ref": one.ref,
            "sessionId": one.session_id,
            "updatedAt": one.updated_at,
            "kind": self.kind,
            "text": self.text,
        }


@dataclass
class Briefing:
    instructions: list[str]
    order: list[str]
    """Which of `shortTerm` and `longTerm` are on, by priority."""
    conversation: Conversation | None = None
    short_term: list[Message] = field(default_factory=list)
    long_term: list[Summary] = field(default_factory=list)
    recent: list[Headline] = field(default_factory=list)
    team: list[Headline] = field(default_factory=list)
    skipped: list[StoreError] = field(default_factory=list)
    """Other agents' sources that could not be read."""

    def body(self) -> Json:
        memory = {
            "shortTerm": [one.stored for one in self.short_term],
            "longTerm": [one.body() for one in self.long_term],
        }
        return {
            "instructions": self.instructions,
            **{block: memory[block] for block in (*self.order, *memory)},
            "recent": [one.body() for one in self.recent],
            "team": [one.body() for one in self.team],
            "order": self.order,
        }


class Briefer:
    def __init__(
        self, workspace: Workspace, index: Index, scope: Scope, summarizer: Summarizer | None
    ) -> None:
        self._workspace = workspace
        self._index = index
        self._scope = scope
        self._summarizer = summarizer
        self._source = source_for(workspace, scope.agent, scope.source)
        self._agent = agent_for(workspace, scope.agent, self._source)
        self._features = features_of(self._agent, workspace.setup.base)
        self._since = iso(workspace.clock() - RECENT)
        self._histories: dict[tuple[str, str], list[History]] = {}

    async def brief(self, conversation: str | None, may_be_new: bool) -> Briefing:
        briefing = Briefing(list(self._agent.instructions) if self._agent else [], list(self._features.order))
        if conversation:
            briefing.conversation = await self._locate(conversation, by_prefix=not may_be_new)
            if not (briefing.conversation or may_be_new):
                raise StoreError(
                    conversation, "no such conversation of this user, tenant and agent", "Check its ref."
                )
        if briefing.conversation:
            for history in await self._history(self._source, briefing.conversation):
                briefing.short_term = [one.message for one in self._split(history)[1] if one.message]
        if "longTerm" in briefing.order:
            briefing.long_term = await self._long_term(briefing.conversation)
        for source in self._workspace.sources:
            try:
                await self._add_runs(briefing, source)
            except StoreError as error:
                if source is self._source:
                    raise
                briefing.skipped += [error] if source.store else []
        briefing.recent, briefing.team = (
            _newest(briefing.recent, MAX_RECENT),
            _newest(briefing.team, MAX_TEAM),
        )
        return briefing

    async def _locate(self, name: str, by_prefix: bool) -> Conversation | None:
        """Only among the user's own, so that neither the answer nor an error tells of anyone else's."""
        reader = self._source.reader
        named = await reader.page(Filter(self._scope.user, session_id=name))
        prefixed = [match.conversation for match in await reader.find(name)] if by_prefix else []
        for candidates in await reader.conversations([name]), named.items, prefixed:
            own = [
                one
                for one in candidates
                if self._is_users(self._source, one) and self._is_agents(self._source, one)
            ]
            if len(own) > 1:
                raise StoreError(
                    name, "several conversations match", f"Give a ref: {', '.join(one.ref for one in own)}."
                )
            if own:
                return own[0]
        return None

    def _split(self, history: History) -> tuple[list[Record], list[Record]]:
        """The messages beyond the short-term window, and those in it."""
        records = [one for one in history.records if one.message and not one.message.compacted_count]
        start = window_start([one.message for one in records if one.message], self._features.window)
        return records[:start], records[start:]

    async def _long_term(self, current: Conversation | None) -> list[Summary]:
        found = await self._summarise(current) if current else []
        seen = 0
        async for one in self._conversations(self._source):
            if len({summary.conversation.ref for summary in found}) == MAX_SUMMARISED:
                break
            seen += 1
            # A short conversation may hold a summary of Anvia's, but only reading it would tell.
            promising = one.message_count > self._features.window or seen <= _BATCH
            if promising and self._is_agents(self._source, one) and not (current and current.ref == one.ref):
                found += await self._summarise(one)
        return found

    async def _summarise(self, conversation: Conversation) -> list[Summary]:
        found = []
        for history in await self._history(self._source, conversation):
            overflow, _ = self._split(history)
            summary, through = _anvias_summary(history)
            if not summary and not overflow:
                continue
            mask, tainted = await self._forgotten(conversation, through)
            covered = (
                storable(memorable_text(one.message))
                for one in history.records
                if one.message and one.position <= through
            )
            if (
                summary
                and not tainted
                and not (mask and any(mask(text) != text for text in (summary, *covered)))
            ):
                found.append(Summary(conversation, "anvia", summary))
                overflow = [one for one in overflow if one.position > through]
            if said := _said(conversation, overflow, mask):
                if self._summarizer:
                    found.append(Summary(conversation, "summarizer", mask(await self._summarizer(said))))
                elif text := summaries.extract(said):
                    found.append(Summary(conversation, "extractive", text))
        return found

    async def _forgotten(self, conversation: Conversation, through: int) -> tuple[Mask, bool]:
        """What may not be said, and whether a summary up to `through` covers any of it."""
        identity = storable(self._source.reader.identity)

        def read(db: Db) -> tuple[Mask, bool]:
            slot = documents.find_slot(db, identity, conversation.ref)
            own = documents.find_scope(db, identity, *self._scope.owner)
            scopes = {
                own or 0,
                keys.scope_of_slot(slot or 0),
            }  # they differ until a change of owner is indexed
            return forgetting.mask_of(db, *scopes), bool(
                slot and forgetting.summary_is_tainted(db, slot, through)
            )

        return await self._index.read(read) if self._index.exists else (Mask(()), False)

    async def _add_runs(self, briefing: Briefing, source: Source) -> None:
        owners = Owners.of(self._workspace, source)
        taken = {True: 0, False: 0}
        async for one in self._conversations(source, self._since):
            own = source is self._source and self._is_agents(source, one)
            named = owners.agent(one)
            if taken[own] == (MAX_RECENT if own else MAX_TEAM) or not (own or named or source.agent_ids):
                continue
            if not own and named and named == self._scope.agent:
                continue
            taken[own] += 1
            for history in await self._history(source, one):
                for run in await self._headlines(source.reader, history):
                    run.agent = named or (source.agent_ids[0] if len(source.agent_ids) == 1 else None)
                    run.shared = not run.agent and bool(source.agent_ids or self._scope.agent)
                    (briefing.recent if own else briefing.team).append(run)

    async def _headlines(self, reader: MemoryReader, history: History) -> list[Headline]:
        found = headlines_of(history, self._since)
        for studio in self._workspace.studios:
            if studio.memory is reader and not all(one.outcome or one.failure for one in found):
                note_cancelled(found, await studio.session_runs(history.conversation.ref))
        return found

    async def _conversations(self, source: Source, since: str = "") -> AsyncIterator[Conversation]:
        """Those of this user and tenant, newest first."""
        updates = await source.reader.updates(Filter(self._scope.user))
        refs = [ref for ref, updated in updates.items() if updated >= since][:MAX_LOOKED_AT]
        for start in range(0, len(refs), _BATCH):
            for one in await source.reader.conversations(refs[start : start + _BATCH]):
                if self._is_users(source, one):
                    yield one

    async def _history(self, source: Source, conversation: Conversation) -> list[History]:
        """Empty if it was cleared, or changed hands, since it was listed."""
        key = source.ref, conversation.ref
        if key not in self._histories:
            read = await _read_ends(source.reader, conversation, ENDS + self._features.window)
            self._histories[key] = [one for one in read if self._is_users(source, one.conversation)]
        return self._histories[key]

    def _is_users(self, source: Source, conversation: Conversation) -> bool:
        return Owners.of(self._workspace, source).owner(conversation) == self._scope.owner

    def _is_agents(self, source: Source, conversation: Conversation) -> bool:
        named = Owners.of(self._workspace, source).agent(conversation)
        return not self._scope.agent or named in (None, self._scope.agent)


async def _read_ends(reader: MemoryReader, conversation: Conversation, size: int) -> list[History]:
    outline = await reader.outline(conversation.ref) if conversation.message_count > 2 * size else None
    if outline is None or len(at := outline.positions) <= 2 * size:
        return await reader.histories([conversation.ref])
    first = await reader.records(conversation.ref, range(at[0], at[size]), media=False)
    last = await reader.records(conversation.ref, range(at[-size], at[-1] + 1))
    return [History(outline.conversation, first + last, outline.failures, outline.checkpoint)]


def _anvias_summary(history: History) -> tuple[str, int]:
    """Its text, and the last position that it stands for."""
    if history.checkpoint and history.checkpoint.summary:
        return storable(history.checkpoint.summary.text), history.checkpoint.through
    for record in reversed(history.records):
        if record.message and record.message.compacted_count:
            return storable(record.message.text), record.position
    return "", -1


def _said(conversation: Conversation, records: list[Record], mask: Mask) -> list[Said]:
    said = []
    for one in records:
        if one.message and one.role != "system":
            text, at = storable(memorable_text(one.message)), one.created_at or conversation.created_at
            pieces = cut(text, one.position, one.message.role, at, conversation.ref) if mask else []
            if any(mask.hides(piece[3]) for piece in pieces):
                text = "\n".join(piece[4] for piece in pieces if not mask.hides(piece[3]))
            if shown := mask(text).strip():
                said.append((one.role, shown))
    return said


def _newest(runs: list[Headline], limit: int) -> list[Headline]:
    return sorted(runs, key=lambda run: run.created_at)[::-1][:limit]
