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
    memories = [(claim, state) for claim in claims for state in _memories(claim)]
    sources = []
    for number, (claim, state) in enumerate(memories, 1):
        ids = [agent.id for agent in claim.agents]
        if isinstance(state, MemoryReader):
            state.agents = ids
        sources.append(
            Source(f"agent-memory-{number}", "agent", _label(claim, state), ids, claim.store, state)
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
            for reader in found.studios if is_fallback or claim.is_target or own else ():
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


def _memories(claim: Claim) -> Iterator[MemoryReader | StoreError]:
    if isinstance(claim.found, Contents):
        if claim.agents or claim.is_target:
            yield from claim.found.memories
    elif claim.agents or (claim.is_target and not claim.is_studio_db):
        yield claim.found


def _label(claim: Claim, state: MemoryReader | StoreError) -> str:
    match claim.agents:
        case []:
            label = "Agent memory"
        case [agent]:
            label = f"{agent.name or agent.id} memory"
        case _:
            label = "Shared agent memory"
    if (
        isinstance(state, MemoryReader)
        and isinstance(claim.found, Contents)
        and len(claim.found.memories) > 1
    ):
        return f"{label} ({state.identity.rpartition('#')[2]})"
    return label


def _no_sessions(claim: Claim) -> StoreError:
    return StoreError(claim.store.label, "no Studio tables in this database", "Check [studio] db.")


_IN_PROCESS = StoreError(
    "Studio sessions",
    "no Studio database is known, and its default store lives only inside the Node.js process",
    "Give Studio a SQLite session store, and name the file under [studio] db.",
)
