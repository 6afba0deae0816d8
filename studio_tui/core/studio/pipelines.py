"""Pipeline runs. Their stages are stored only as log lines, and are put together again here."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from stores.formats.studio.records import StudioRecords
from stores.models.base import Json, amount_at, present, value_at
from stores.models.studio import Log, Pipeline, PipelineRun, StudioRow, elapsed_ms
from studio_tui.core.studio.listing import Listing, Studios, gone, look_up
from studio_tui.core.studio.traces import WaterfallRow

_ENDINGS = {"completed": "success", "failed": "error"}


@dataclass
class OpenRun:
    run: PipelineRun
    logs: list[Log]

    @property
    def stages(self) -> list[WaterfallRow]:
        return stages_of(self.logs, self.run)

    def body(self) -> Json:
        return self.run.body() | {"stages": [stage.row.body() for stage in self.stages]}


def pipeline_body(pipeline: Pipeline) -> Json:
    return present(
        id=pipeline.id,
        runCount=pipeline.run_count,
        lastRunAt=pipeline.last_run_at,
        lastStatus=pipeline.last_status,
    )


async def all_pipelines(studios: Studios) -> list[Pipeline]:
    """The pipelines, the last to run first. One id in several stores is one pipeline."""
    found = chain.from_iterable(await asyncio.gather(*(studio.pipelines() for studio in studios)))
    merged: dict[str, Pipeline] = {}
    for one in sorted(found, key=lambda one: one.last_run_at or "", reverse=True):
        latest = merged.get(one.id)
        merged[one.id] = replace(latest, run_count=latest.run_count + one.run_count) if latest else one
    return list(merged.values())


def run_listing(studios: Studios, pipeline_id: str) -> Listing[PipelineRun]:
    return Listing(
        studios,
        lambda studio, limit: studio.pipeline_run_keys(pipeline_id, limit),
        StudioRecords.pipeline_run_heads,
        lambda studio, run_id: studio.pipeline_runs.rowids(run_id=run_id),
    )


async def find_pipeline(studios: Studios, name: str) -> tuple[StudioRecords, str]:
    async def names(studio: StudioRecords) -> list[str]:
        return [one.id for one in await studio.pipelines() if name and one.id.startswith(name)]

    return await look_up(studios, "pipeline", name, names)


async def open_pipeline(studio: StudioRecords, pipeline_id: str) -> tuple[list[OpenRun], list[Log]]:
    """Every run, newest first, and every log line."""
    runs, logs = await asyncio.gather(
        studio.pipeline_runs.where("started_at", pipeline_id=pipeline_id),
        studio.pipeline_logs.where("sequence", pipeline_id=pipeline_id),
    )
    by_run: dict[str, list[Log]] = defaultdict(list)
    for log in logs:
        by_run[log.text("runId")].append(log)
    return [OpenRun(run, by_run[run.id]) for run in reversed(runs)], logs


async def open_run(studio: StudioRecords, pipeline_id: str, run_id: str) -> OpenRun:
    runs, logs = await asyncio.gather(
        studio.pipeline_runs.where(run_id=run_id),
        studio.pipeline_logs.where("sequence", pipeline_id=pipeline_id, run_id=run_id),
    )
    if not runs:
        raise gone("run", run_id)
    return OpenRun(runs[0], logs)


def stages_of(logs: Sequence[Log], run: PipelineRun) -> list[WaterfallRow]:
    """A run's stages in the order they started, each followed by the stages inside it."""
    stages: list[tuple[tuple[int, ...], Json]] = []
    places: dict[tuple[str, ...], tuple[int, ...]] = {}
    running: dict[tuple[str, ...], Json] = {}
    for log in logs:
        phase, path, about = log.text("event").rpartition(".")[2], _path(log), log.fields.get("metadata")
        if not path or (phase != "started" and phase not in _ENDINGS):
            continue
        if phase == "started" or path not in running:
            running[path] = present(
                nodeId=path[-1],
                name=log.text("metadata", "label") or path[-1],
                kind=log.text("metadata", "kind") or None,
                status="running" if run.status == "running" else "unfinished",
                startedAt=log.text("timestamp") if phase == "started" else None,
            )
            places[path] = (*places.get(path[:-1], ()), len(stages))
            stages.append((places[path], running[path]))
        if phase in _ENDINGS:
            ending = present(durationMs=amount_at(about, "durationMs"), error=value_at(about, "error"))
            running.pop(path).update(ending, status=_ENDINGS[phase], endedAt=log.text("timestamp"))
    return [
        WaterfallRow(
            StudioRow(stage), len(place) - 1, elapsed_ms(run.text("startedAt"), stage.get("startedAt"))
        )
        for place, stage in sorted(stages, key=lambda pair: pair[0])
    ]


def _path(log: Log) -> tuple[str, ...]:
    """Where the node lies in the pipeline. 0.x stores only its id."""
    stored, node = value_at(log.fields, "metadata", "nodePath"), log.text("metadata", "nodeId")
    if isinstance(stored, list) and stored:
        return tuple(map(str, stored))
    return (node,) if node else ()
