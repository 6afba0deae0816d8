"""Whose memory is asked for, and whose a conversation is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stores import StoreError
from stores.models.memory import Conversation
from studio_tui.core.project.agents import Agent
from studio_tui.core.project.sources import Source
from studio_tui.core.project.tenants import tenant_of
from studio_tui.core.workspace import Workspace
from studio_tui.recall.words import storable

MAX_NAMED = 5
RULES_VERSION = 2
"""Raise it when what is indexed of a message changes: every conversation and file is then read again."""


class MemoryOwner(NamedTuple):
    """Whose a conversation is. Without a user it is nobody's, and is never recalled."""

    user: str | None
    tenant: str | None


@dataclass(frozen=True)
class Scope:
    """No tenant matches only conversations without one. No source is the agent's, or else the first."""

    user: str
    tenant: str | None = None
    agent: str | None = None
    source: str | None = None
    conversation: str | None = None
    """The session id or ref of the conversation that is going on, which a search leaves out."""

    def __post_init__(self) -> None:
        if not isinstance(self.user, str) or not self.user.strip():
            raise StoreError("recall", "the user id is blank", "It is always for one user: give their id.")

    @property
    def owner(self) -> MemoryOwner:
        return MemoryOwner(storable(self.user), self.tenant and storable(self.tenant))


@dataclass(frozen=True)
class Ownership:
    """How one source says whose a conversation is."""

    tenant_key: str
    is_studio: bool

    @classmethod
    def of(cls, workspace: Workspace, source: Source) -> "Ownership":
        return cls(workspace.setup.tenant_key, source.kind == "studio")

    def owner(self, conversation: Conversation) -> MemoryOwner:
        tenant = tenant_of(conversation, self.tenant_key)
        # Metadata that cannot be read may name a tenant.
        unreadable = conversation.raw_metadata is not None or not isinstance(
            conversation.metadata, dict | None
        )
        unknown = conversation.anonymous or (tenant is None and unreadable)
        return MemoryOwner(None if unknown else storable(conversation.user_id), tenant and storable(tenant))

    def agent(self, conversation: Conversation) -> str | None:
        """The agent that the conversation itself names."""
        metadata = conversation.metadata if isinstance(conversation.metadata, dict) else {}
        named = next(iter(conversation.agent_ids), None) if self.is_studio else metadata.get("agentId")
        return storable(named) if named and isinstance(named, str) else None

    def stamp(self, updated_at: str) -> str:
        """What differs when a conversation has to be read again."""
        return f"{updated_at} {self.tenant_key} {RULES_VERSION}"


def tenant_notice(scope: Scope, tenants: Sequence[str | None]) -> str | None:
    """For the operator, when a user's memory was missed because it is under these tenants."""
    asked = scope.owner.tenant
    others = [tenant for tenant in tenants if tenant != asked]
    if not others or (asked is not None and asked in tenants):
        return None
    named = [f"tenant {tenant}" if tenant is not None else "no tenant" for tenant in others]
    listed = ", ".join([*named[:MAX_NAMED], *(["and more"] if named[MAX_NAMED:] else [])])
    given = "no tenant was given" if asked is None else f"tenant {asked} was given"
    return f"user {scope.user} has memory under {listed}, which is not recalled as {given}"


def source_for(workspace: Workspace, agent: str | None, ref: str | None) -> Source:
    """The source that is meant. Of several sets of tables none is guessed, as each may be a tenant's."""
    source = _named_source(workspace, agent, ref)
    if not ref:
        refuse_ambiguous(workspace, source)
    return source


def refuse_ambiguous(workspace: Workspace, source: Source) -> None:
    if source.is_ambiguous:
        sets = [one for one in workspace.sources if one.store is source.store and one.is_ambiguous]
        raise StoreError(
            source.target,
            "this database holds several sets of memory tables, and none was chosen",
            "Give one as --source, or as the agent's `source` in the configuration:",
            [one.reader.tables_name for one in sets],
        )


def _named_source(workspace: Workspace, agent: str | None, ref: str | None) -> Source:
    chosen = workspace.source(ref) if ref else None
    own = [source for source in workspace.sources if agent in source.agent_ids]
    if not agent or (chosen and agent in chosen.agent_ids):
        return workspace.source(ref)
    if own and chosen:
        hint = f"Leave out --source, or give {' or '.join(source.ref for source in own)}."
        raise StoreError(chosen.ref, f"this source does not hold the memory of agent {agent}", hint)
    if not own and workspace.setup.agents and not workspace.setup.targets:
        known = ", ".join(one.id for one in workspace.setup.agents)
        raise StoreError(agent, "no such agent", f"There are: {known}.")
    return own[0] if own else workspace.source(ref)


def agent_for(workspace: Workspace, agent: str | None, source: Source) -> Agent | None:
    """The settings of the agent that was named, or else of the source's only one."""
    wanted = agent or (source.agent_ids[0] if len(source.agent_ids) == 1 else None)
    return next((one for one in workspace.setup.agents if one.id == wanted), None)
