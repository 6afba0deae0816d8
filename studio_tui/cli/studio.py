"""Commands for what Studio records: sessions, logs, traces and pipelines."""

from enum import StrEnum
from typing import Annotated

import typer

from stores.formats.studio.records import StudioRecords
from stores.models.memory import Filter
from stores.models.studio import TraceFilter
from studio_tui import render
from studio_tui.cli.command import AgentId, Invocation, Limit, User, command, warn
from studio_tui.core.studio.listing import studios_of
from studio_tui.core.studio.pipelines import find_pipeline, list_pipelines, open_pipeline, pipeline_body
from studio_tui.core.studio.sessions import (
    find_session,
    list_sessions,
    open_session,
    session_body,
    session_logs,
    session_records,
)
from studio_tui.core.studio.traces import TraceStatus, find_trace, list_traces, open_trace

app = typer.Typer()


class Level(StrEnum):
    debug = "debug"
    info = "info"
    warn = "warn"
    error = "error"


Id = Annotated[str, typer.Argument(metavar="ID", help="An id, or the start of one.")]
LevelOption = Annotated[Level, typer.Option(case_sensitive=False, help="Only logs of this level and above.")]


@command(app)
async def sessions(
    invocation: Invocation, user: User = None, agent: AgentId = None, limit: Limit = 100
) -> None:
    """List Studio's sessions, newest first."""
    page = await list_sessions(_studios(invocation), Filter(user, agent)).page(limit=limit or None)
    heads = [head for _, head in page.items]
    invocation.show(
        lambda: {"sessions": [session_body(head) for head in heads], "total": page.total},
        lambda: render.studio.sessions.sessions_table(heads, page.total),
    )


@command(app)
async def session(invocation: Invocation, name: Id) -> None:
    """Show a Studio session: its runs and their transcripts."""
    studio, session_id = await find_session(_studios(invocation), name)
    opened = await open_session(studio, session_id)
    records = await session_records(studio, session_id) if invocation.as_json else []
    stamps = await studio.trace_stamps(session_id) if invocation.as_json else []
    invocation.show(
        lambda: opened.body(records, stamps), lambda: render.studio.sessions.whole_session(opened)
    )


@command(app)
async def logs(invocation: Invocation, name: Id, level: LevelOption = Level.debug) -> None:
    """Show the logs of a Studio session."""
    studio, session_id = await find_session(_studios(invocation), name)
    found = [log for log in await session_logs(studio, session_id) if log.reaches(level)]
    invocation.show(
        lambda: {"logs": [log.body() for log in found]}, lambda: render.studio.logs.logs_table(found)
    )


@command(app)
async def traces(
    invocation: Invocation,
    agent: AgentId = None,
    status: Annotated[TraceStatus | None, typer.Option(case_sensitive=False, help="Only these.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only this session's.")] = None,
    limit: Limit = 100,
) -> None:
    """List Studio's traces, newest first."""
    studios = _studios(invocation)
    if session is not None:  # a trace outlives its session, so an unknown id is taken as it is
        named = {one for studio in studios for one in await studio.sessions.named("id", session)}
        if named and session not in named:
            _, session = await find_session(studios, session)
    where = TraceFilter(agent, status, session)
    page = await list_traces(studios, where, full=invocation.as_json).page(limit=limit or None)
    found = [trace for _, trace in page.items]
    invocation.show(
        lambda: {"traces": [trace.body() for trace in found], "total": page.total},
        lambda: render.studio.traces.traces_table(found, page.total),
    )


@command(app)
async def trace(
    invocation: Invocation,
    name: Id,
    full: Annotated[bool, typer.Option("--full", help="Also print every input and output.")] = False,
) -> None:
    """Show a trace: its observations, their timing and their usage."""
    opened = await open_trace(*await find_trace(_studios(invocation), name))
    invocation.show(opened.body, lambda: render.studio.traces.whole_trace(opened, full))


@command(app)
async def pipelines(invocation: Invocation, limit: Limit = 100) -> None:
    """List the pipelines that have run in Studio."""
    found = await list_pipelines(_studios(invocation))
    shown = found[: limit or None]
    invocation.show(
        lambda: {"pipelines": [pipeline_body(one) for one in shown], "total": len(found)},
        lambda: render.studio.pipelines.pipelines_table(shown, len(found)),
    )


@command(app)
async def pipeline(invocation: Invocation, name: Id, level: LevelOption = Level.debug) -> None:
    """Show a pipeline's runs, with their stages and logs."""
    runs, every_log = await open_pipeline(*await find_pipeline(_studios(invocation), name))
    found = [log for log in every_log if log.reaches(level)]
    invocation.show(
        lambda: {"runs": [run.body() for run in runs], "logs": [log.body() for log in found]},
        lambda: render.studio.pipelines.whole_pipeline(runs, found),
    )


def _studios(invocation: Invocation) -> list[StudioRecords]:
    studios = studios_of(invocation.workspace, invocation.source_ref)
    if invocation.workspace.studio_error and not invocation.source_ref:
        warn(f"skipped {invocation.workspace.studio_error}")
    return studios
