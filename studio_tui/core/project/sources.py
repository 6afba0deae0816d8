"""Which sources there are, given the agents and what their stores hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from stores import StoreError
from stores.discovery import Contents, Store
from stores.models.base import Json, present
from stores.reader import MemoryReader
from studio_tui.core.project.agents import Agent

STUDIO_REF = "studio-sessions"


@dataclass
class Source:
    ref: str
    kind: Literal["agent", "studio"]
    label: str
    agent_ids: list[str]
    store: Store | None
    state: MemoryReader | StoreError
    is_ambiguous: bool = False
    """Its database holds other sets of tables too, and neither the target nor every agent chose one."""

    @property
    def name(self) -> str:
        """That of its tables. Unlike `ref`, it means the same when other sources come and go."""
        return self.reader.tables_name if self.available else ""

    def is_named(self, name: str) -> bool:
        return self.available and self.reader.is_named(name)

    @property
    def available(self) -> bool:
        return isinstance(self.state, MemoryReader)

    @property
    def reader(self) -> MemoryReader:
        """Raises the reason if the source is unavailable."""
        if isinstance(self.state, StoreError):
            raise self.state
        return self.state

    @property
    def target(self) -> str:
        """As it was typed, less any password."""
        return self.store.label if self.store else ""

    @property
    def place(self) -> str:
        """The target in a word: the file, the database or the variable."""
        return self.target.partition(" (")[0].partition("?")[0].rpartition("/")[2]

    def body(self) -> Json:
        return present(
            ref=self.ref,
            kind=self.kind,
            label=self.label,
            agentIds=self.agent_ids,
            available=self.available,
            storeKind=self.reader.kind if self.available else None,
            format=self.reader.format.name if self.available else None,
            name=self.name or None,
            reason=None if self.available else str(self.state),
            target=self.target or None,
        )


@dataclass
class Claim:
    """A store, why we look at it, and what we found."""

    store: Store
    agents: list[Agent] = field(default_factory=list)
    is_studio_db: bool = False
    is_target: bool = False
    found: Contents | StoreError = field(default_factory=Contents)


async def list_sources(claims: Sequence[Claim], agents: Sequence[Agent], only_targets: bool) -> list[Source]:
    """Agent memory in agent order, then Studio sessions for the agents that have none."""
    sources: list[Source] = []
    for claim in claims:
        for state, users in _memories(claim):
            ids, is_one_of_several = [agent.id for agent in users], _holds_several(claim)
            label = _label(users, state)
            if isinstance(state, MemoryReader):
                state.agents = ids
                label += f" ({state.tables_name})" * is_one_of_several
            is_chosen = bool(users) and all(agent.source for agent in users)
            ref = f"agent-memory-{len(sources) + 1}"
            sources.append(
                Source(ref, "agent", label, ids, claim.store, state, is_one_of_several and not is_chosen)
            )

    without_memory = [agent.id for agent in agents if agent.memory is None]
    studios: list[tuple[Store | None, list[str], MemoryReader | StoreError]] = []
    for claim in claims:
        # A file that was asked for by name shows all its sessions; otherwise agent memory wins.
        is_fallback = claim.is_studio_db and bool(without_memory or not agents)
        owners = [] if claim.is_target else [*(without_memory if is_fallback else ())]
        found = claim.found
        if isinstance(found, Contents) and found.studios:
            own = [] if found.memories or claim.is_target else [agent.id for agent in claim.agents]
            for studio in found.studios if is_fallback or claim.is_target or own else ():
                reader = studio.memory
                reader.agents = owners + own
                studios.append((claim.store, owners + own or await reader.stored_agents(), reader))
        elif is_fallback:
            studios.append(
                (claim.store, owners, found if isinstance(found, StoreError) else _no_sessions(claim))
            )
    if without_memory and not studios and not only_targets:
        studios.append((None, without_memory, _IN_PROCESS))

    for number, (store, ids, state) in enumerate(studios, 1):
        suffix = "" if number == 1 else f"-{number}"
        label = f"Studio sessions{suffix.replace('-', ' ')}"
        sources.append(Source(STUDIO_REF + suffix, "studio", label, ids, store, state))
    return sources


def _memories(claim: Claim) -> Iterator[tuple[MemoryReader | StoreError, list[Agent]]]:
    """Each set of tables that is a source, or why it cannot be read, with the agents that use it."""
    if isinstance(claim.found, StoreError):
        if claim.agents or (claim.is_target and not claim.is_studio_db):
            yield claim.found, claim.agents
        return
    readers, served = claim.found.memories, []
    for agent in claim.agents:
        named = [reader for reader in readers if not agent.source or reader.is_named(agent.source)]
        if agent.source and len(named) != 1:
            cause = f"{len(named) or 'no'} sets of tables are named {agent.source!r}"
            names = ", ".join(reader.tables_name for reader in readers) or "none"
            yield StoreError(claim.store.label, cause, f"The agent's `source` can be: {names}."), [agent]
        else:
            served += [(reader, agent) for reader in named]
    for reader in readers:
        agents = [agent for used, agent in served if used is reader]
        if agents or claim.is_target:
            yield reader, agents


def _holds_several(claim: Claim) -> bool:
    return isinstance(claim.found, Contents) and len(claim.found.memories) > 1


def _label(agents: list[Agent], state: MemoryReader | StoreError) -> str:
    match agents:
        case [] if isinstance(state, MemoryReader) and state.format.name != "anvia":
            return f"{state.format.title} memory"
        case []:
            return "Agent memory"
        case [agent]:
            return f"{agent.name or agent.id} memory"
    return "Shared agent memory"


def _no_sessions(claim: Claim) -> StoreError:
    return StoreError(claim.store.label, "no Studio tables in this database", "Check [studio] db.")


_IN_PROCESS = StoreError(
    "Studio sessions",
    "no Studio database is known, and its default store lives only inside the Node.js process",
    "Give Studio a SQLite session store, and name the file under [studio] db.",
)
