"""How the project is wired and how much it has stored. It says nothing of the health of providers."""

import asyncio
from dataclasses import dataclass

from stores import StoreError
from stores.formats.studio.records import StudioRecords
from stores.models.base import Json, present
from stores.reader import Size
from stores.times import iso
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace

RUNNER = "anvia-studio"
NOTE = "Status describes wiring and stored data, not the health of model providers."
_ALWAYS = ("agents", "observability", "status")
_NEED_A_STORE = ("sessions", "traces")


@dataclass
class SourceStatus:
    source: Source
    generation: str | None = None
    size: Size | None = None
    error: StoreError | None = None

    def body(self) -> Json:
        counts = present(**self.size._asdict()) if self.size else None
        failed = {"available": False, "reason": str(self.error)} if self.error else {}
        return self.source.body() | present(generation=self.generation, size=counts) | failed


@dataclass
class StudioStatus:
    """One set of Studio's tables. A count is None where this version has no such table."""

    target: str
    generation: str
    bytes: int
    agents: set[str]
    pipelines: set[str]
    counts: dict[str, int | None]
    has_pipeline_logs: bool

    def body(self) -> Json:
        return {"target": self.target, "generation": self.generation, "bytes": self.bytes}


@dataclass
class Status:
    storage: dict[str, str]
    counts: dict[str, int]
    capabilities: list[str]
    unsupported: list[str]
    sources: list[SourceStatus]
    studios: list[StudioStatus]
    studio_error: StoreError | None
    generated_at: str

    def body(self) -> Json:
        return present(
            runner={"id": RUNNER},
            storage=self.storage,
            counts=self.counts,
            capabilities={name: {"enabled": True} for name in self.capabilities},
            unsupportedCapabilities=self.unsupported,
            sources=[source.body() for source in self.sources],
            studioStores=[studio.body() for studio in self.studios],
            studioError=self.studio_error and str(self.studio_error),
            generatedAt=self.generated_at,
            note=NOTE,
        )


async def read_status(workspace: Workspace, source_ref: str | None = None) -> Status:
    """The project's status. What is unknown is left out, never given as zero or false."""
    setup = workspace.setup
    sources, looked_at, named = await asyncio.gather(
        asyncio.gather(*map(_source_status, workspace.covered(source_ref))),
        asyncio.gather(*(_studio_status(studio) for studio in workspace.studios)),
        asyncio.gather(*map(_named_agents, () if setup.agents else workspace.sources)),
    )
    studios = [one for one in looked_at if isinstance(one, StudioStatus)]
    error = next((one for one in looked_at if isinstance(one, StoreError)), workspace.studio_error)
    stored: dict[str, int] = {}
    for studio in studios:
        for name, count in present(**studio.counts).items():
            stored[name] = stored.get(name, 0) + count
    agents = len(setup.agents) or len(set[str]().union(*named, *(studio.agents for studio in studios)))
    pipelines = len(set[str]().union(*(studio.pipelines for studio in studios)))
    storage = {name: "sqlite" for name in _NEED_A_STORE if name in stored} | present(
        pipelineLogs="available" if any(studio.has_pipeline_logs for studio in studios) else None,
        pipelineRuns="available" if "pipelineRuns" in stored else None,
    )
    seen = {
        **{name: name in stored for name in _NEED_A_STORE},
        "memory": bool(studios)
        or any(agent.memory is not None for agent in setup.agents)
        or any(source.available for source in workspace.sources),
        "pipelines": pipelines > 0,
        "knowledge": any(agent.knowledge for agent in setup.agents),
    }
    capabilities = [*_ALWAYS, *(name for name, there in seen.items() if there), *setup.capabilities]
    # A store that cannot be read just now may well have them.
    unsupported = [] if error else [name for name in _NEED_A_STORE if name not in capabilities]
    counts = {"agents": agents, "pipelines": pipelines, **stored}
    enabled = list(dict.fromkeys(capabilities))
    return Status(storage, counts, enabled, unsupported, sources, studios, error, iso(workspace.clock()))


async def _source_status(source: Source) -> SourceStatus:
    try:
        generation, size = await asyncio.gather(source.reader.generation(), source.reader.size())
    except StoreError as error:
        return SourceStatus(source, error=error)
    return SourceStatus(source, generation, size)


async def _named_agents(source: Source) -> set[str]:
    try:
        return await source.reader.named_agents()
    except StoreError:  # the source's own status gives the reason
        return set()


async def _studio_status(studio: StudioRecords) -> StudioStatus | StoreError:
    try:
        agents, pipelines, traces, runs, size = await asyncio.gather(
            studio.agents(),
            studio.pipelines(),
            studio.traces.count(),
            studio.pipeline_runs.count(),
            studio.db.size([studio.tables.sessions]),
        )
        generation = await studio.reader.generation()
    except StoreError as error:
        return error
    counts = {"sessions": sum(agents.values()), "traces": traces, "pipelineRuns": runs}
    names = {pipeline.id for pipeline in pipelines}
    has_logs = studio.tables.pipeline_logs is not None
    return StudioStatus(studio.db.label, generation, size, set(agents), names, counts, has_logs)
