"""Runs of the shop's two pipelines, with their logs."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from sample_data.conversation import stable_id
from sample_data.messages import Json, compact, present
from sample_data.shop.script import december
from sample_data.studio_writing import TableRow


class Stage(NamedTuple):
    kind: str
    path: str
    start: int  # milliseconds into the run
    end: int


class Run(NamedTuple):
    at: datetime
    input: object
    stages: list[Stage]
    output: Json | None = None
    error: Json | None = None  # raised by the last stage


def _triage(slowest: int) -> list[Stage]:
    return [
        Stage("step", "clean", 2, 14),
        Stage("parallel", "analyse", 15, slowest + 2),
        Stage("branch", "analyse/sentiment", 16, 640),
        Stage("branch", "analyse/topic", 16, slowest),
        Stage("step", "route", slowest + 3, slowest + 48),
    ]


PIPELINES = {
    "review-triage": [
        Run(
            december(15, "06:00:03"),
            "Lovely coffee, but the bag arrived open.",
            _triage(910),
            {"sentiment": "mixed", "topic": "packaging", "team": "warehouse"},
        ),
        Run(
            december(16, "06:00:02"),
            "",
            [Stage("step", "clean", 2, 9)],
            error={"name": "Error", "message": "The review has no text."},
        ),
        Run(
            december(18, "06:00:04"),
            "The best decaf I have had.",
            _triage(1_180),
            {"sentiment": "positive", "topic": "taste", "team": "roastery"},
        ),
    ],
    "roast-plan": [
        Run(
            december(17, "05:30:00"),
            {"day": "2026-12-17"},
            [
                Stage("step", "orders", 1, 220),
                Stage("agent", "plan", 221, 3_480),
                Stage("step", "print", 3_481, 3_560),
            ],
            {"batches": 14, "kg": 168},
        )
    ],
}


def rows() -> Iterator[TableRow]:
    for pipeline_id, runs in PIPELINES.items():
        sequence = count()
        for run in runs:
            key = {"run_id": stable_id(pipeline_id, run.at.isoformat()), "pipeline_id": pipeline_id}
            duration = run.stages[-1].end + 1
            outcome = {
                "status": "error" if run.error else "success",
                "input_json": compact(run.input),
                "output_json": run.output,
                "error_json": run.error,
                "metadata_json": {"trigger": "schedule"},
                "started_at": run.at,
                "ended_at": run.at + timedelta(milliseconds=duration),
                "duration_ms": duration,
            }
            yield "pipeline_runs", key | outcome
            for offset, log in sorted(_logs(run, duration), key=lambda timed: timed[0]):
                place = key | {"sequence": next(sequence)}
                at = run.at + timedelta(milliseconds=offset)
                yield "pipeline_logs", {"id": stable_id(place), "timestamp": at} | place | log


def _logs(run: Run, duration: int) -> Iterator[tuple[int, Json]]:
    yield 0, _log("info", "api", "pipeline.run_received", "Pipeline run request received", {"stream": False})
    yield (
        0,
        _log("info", "run", "pipeline.run_started", "Pipeline run started", {"stageCount": len(run.stages)}),
    )
    for stage in run.stages:
        path = stage.path.split("/")
        label = path[-1].capitalize()
        node = {"nodeId": path[-1], "nodePath": path, "kind": stage.kind, "label": label}
        category = {"step": "stage", "branch": "parallel"}.get(stage.kind, stage.kind)
        yield stage.start, _log("debug", category, f"{stage.kind}.started", f"{label} started", node)
        error = run.error if stage is run.stages[-1] else None
        level, end = ("error", "failed") if error else ("debug", "completed")
        ended = node | present(durationMs=stage.end - stage.start, error=error)
        yield stage.end, _log(level, category, f"{stage.kind}.{end}", f"{label} {end}", ended)
    level, end = ("error", "failed") if run.error else ("info", "completed")
    totals = present(durationMs=duration, error=run.error)
    yield duration, _log(level, "run", f"pipeline.run_{end}", f"Pipeline run {end}", totals)


def _log(level: str, category: str, event: str, message: str, metadata: Json) -> Json:
    return {
        "level": level,
        "category": category,
        "event": event,
        "message": message,
        "metadata_json": metadata,
    }
