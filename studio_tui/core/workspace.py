"""The open stores and their sources. Every view starts here."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Self

from stores import StoreError
from stores.discovery import Contents, store_for
from stores.errors import Remedy
from stores.models.memory import Conversation
from studio_tui.core.project.agents import Setup
from studio_tui.core.project.prices import PriceList
from studio_tui.core.project.sources import Claim, Source, list_sources
from studio_tui.core.running.head_start import HeadStart

if TYPE_CHECKING:
    from stores.formats.studio.records import StudioRecords

Clock = Callable[[], datetime]

MAX_LISTED = 8


def system_clock() -> datetime:
    return datetime.now(UTC)


class Workspace:
    """`async with Workspace(setup) as workspace:` reads the sources, and closes them after."""

    def __init__(self, setup: Setup, clock: Clock | None = None) -> None:
        self.setup = setup
        self.clock: Clock = clock or (lambda: system_clock() - setup.clock_delay)
        self.sources: list[Source] = []
        self.notices: list[str] = []
        """What the last `refresh` returned."""
        self.provider: str | None = None
        """The one that the user has chosen to judge every conversation for."""
        self.head_start = HeadStart()
        self._claims = _claims(setup)
        self._only: str | None = None
        self._incarnations: dict[str, Hashable] = {}

    async def __aenter__(self) -> Self:
        await self.refresh()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await asyncio.gather(*(claim.store.close() for claim in self._claims))

    async def refresh(self) -> list[str]:
        """Look at every store anew. Returns notices about those that were replaced or restarted."""
        notices = await asyncio.gather(*map(self._inspect, self._claims))
        self.sources = await list_sources(self._claims, self.setup.agents, self.setup.only_targets)
        self.keep_only(self._only)
        self.notices = [notice for notice in notices if notice]
        return self.notices

    def keep_only(self, ref: str | None) -> None:
        """Leave every other source out from now on."""
        self._only, self.sources = ref, self.covered(ref)

    async def version(self) -> Hashable:
        """A cheap value that changes whenever any source may have, or comes back, or goes away."""

        async def one(claim: Claim) -> Hashable:
            try:
                found = await claim.store.inspect() if isinstance(claim.found, StoreError) else claim.found
                return await found.readers[0].version()
            except StoreError as error:
                return error.cause

        return tuple(await asyncio.gather(*map(one, self._claims)))

    @property
    def prices(self) -> PriceList:
        return PriceList(self.clock(), self.setup.prices)

    @property
    def studios(self) -> "list[StudioRecords]":
        """Every set of Studio tables, whether or not it is listed as a source of memory."""
        found = [claim.found for claim in self._claims]
        return [studio for one in found if isinstance(one, Contents) for studio in one.studios]

    @property
    def studio_error(self) -> StoreError | None:
        """Why a store that should or could hold Studio's records cannot be read."""
        found = [claim.found for claim in self._claims if claim.is_studio_db or claim.is_target]
        return next((one for one in found if isinstance(one, StoreError)), None)

    def source(self, ref: str | None = None) -> Source:
        """The one with this ref, or with tables or a schema of this name. Without any, the first."""
        found = [source for source in self.sources if ref in (None, "", source.ref)][:1]
        found = found or [source for source in self.sources if ref and source.is_named(ref)]
        if len(found) == 1:
            return found[0]
        if found:
            raise ambiguous(ref or "", "source", [f"{one.ref}  {one.name}  {one.target}" for one in found])
        names = ", ".join(f"{one.ref} ({one.name})" if one.name else one.ref for one in self.sources)
        raise StoreError(ref or "sources", "no such source", f"There are: {names or 'none'}.")

    def covered(self, ref: str | None = None) -> list[Source]:
        """The one with this ref, or else all, unavailable ones too."""
        return [self.source(ref)] if ref else self.sources

    async def locate(self, name: str, source_ref: str | None = None) -> tuple[Source, Conversation]:
        """The conversation with this ref, else this session id, else a ref that starts so."""
        sources = self.covered(source_ref)
        readable = [source for source in sources if source.available]
        found = await asyncio.gather(*(source.reader.find(name) for source in readable if name))
        matches = [(source, match) for source, some in zip(readable, found, strict=False) for match in some]
        best = min((match.rank for _, match in matches), default=None)
        candidates = [(source, match.conversation) for source, match in matches if match.rank == best]
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            lines = [
                f"{one.ref}  {source.ref}  {one.scope_key or one.name}  {one.updated_at}"
                for source, one in candidates
            ]
            raise ambiguous(name, "conversation", lines)
        skipped = [source.state for source in sources if isinstance(source.state, StoreError)]
        if skipped and not readable:
            raise skipped[0]
        unread = [f"Not searched: {error.headline}." for error in skipped]
        raise StoreError(name or "''", "no such conversation", Remedy.LIST_CONVERSATIONS, unread)

    async def _inspect(self, claim: Claim) -> str | None:
        try:
            claim.found = found = await claim.store.inspect()
        except StoreError as error:
            claim.found = error
            return None
        before = self._incarnations.get(claim.store.identity, found.incarnation)
        self._incarnations[claim.store.identity] = found.incarnation
        return None if before == found.incarnation else f"{claim.store.label} was replaced or restarted"


def _claims(setup: Setup) -> list[Claim]:
    """One claim a store, however often and however it is named."""
    claims: dict[str, Claim] = {}

    def claim(memory: object, relative: bool) -> Claim:
        store = store_for(memory, setup.base if relative else None)
        return claims.setdefault(store.identity, Claim(store))

    for target in setup.targets if setup.only_targets else ():
        claim(target, False)  # first, so that the sources come in the order typed
    for agent in setup.agents:
        if agent.memory is not None:
            claim(agent.memory, True).agents.append(agent)
    for target in setup.targets:
        claim(target, False).is_target = True
    if setup.studio_db:
        claim(setup.studio_db, True).is_studio_db = True
    return [one for one in claims.values() if one.is_target or not setup.only_targets]


def ambiguous(name: str, noun: str, candidates: Sequence[str]) -> StoreError:
    lines = [*candidates[:MAX_LISTED], *["and more"] * (len(candidates) > MAX_LISTED)]
    return StoreError(name, f"several {noun}s match", Remedy.NAME_ONE, lines)
