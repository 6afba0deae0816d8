"""Commands for what Studio records: sessions, logs, traces and pipelines."""

from enum import StrEnum
from typing import Annotated

import typer

from stores.formats.studio.records import StudioRecords
from stores.models.memory import Filter
from stores.models.studio import TraceFilter
from studio_tui import render
from studio_tui.cli.command import AgentId, Invocation, Limit, Offset, User, command, warn
from studio_tui.core.studio.listing import studios_of
from studio_tui.core.studio.traces import TraceStatus
from studio_tui.core.views.studio import (
    list_logs,
    list_pipelines,
    list_sessions,
    list_traces,
    read_pipeline,
    read_session,
    read_trace,
)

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
    invocation: Invocation, user: User = None, agent: AgentId = None, limit: Limit = 100, offset: Offset = 0
) -> None:
    """List Studio's sessions, newest first."""
    found = await list_sessions(_studios(invocation), Filter(user, agent), offset, limit or None)
    invocation.show(found.body, lambda: render.studio.sessions.sessions_table(found.items, found.total))


@command(app)
async def session(invocation: Invocation, name: Id) -> None:
    """Show a Studio session: its runs and their transcripts."""
    found = await read_session(_studios(invocation), name, messages=invocation.as_json)
    invocation.show(found.body, lambda: render.studio.sessions.whole_session(found.session))


@command(app)
async def logs(invocation: Invocation, name: Id, level: LevelOption = Level.debug) -> None:
    """Show the logs of a Studio session."""
    found = await list_logs(_studios(invocation), name, level)
    invocation.show(found.body, lambda: render.studio.logs.logs_table(found.items))


@command(app)
async def traces(
    invocation: Invocation,
    agent: AgentId = None,
    status: Annotated[TraceStatus | None, typer.Option(case_sensitive=False, help="Only these.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only this session's.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> None:
    """List Studio's traces, newest first."""
    where = TraceFilter(agent, status, session)
    found = await list_traces(_studios(invocation), where, offset, limit or None, full=invocation.as_json)
    invocation.show(found.body, lambda: render.studio.traces.traces_table(found.items, found.total))


@command(app)
async def trace(
    invocation: Invocation,
    name: Id,
    full: Annotated[bool, typer.Option("--full", help="Also print every input and output.")] = False,
) -> None:
    """Show a trace: its observations, their timing and their usage."""
    found = await read_trace(_studios(invocation), name)
    invocation.show(found.body, lambda: render.studio.traces.whole_trace(found, full))


@command(app)
async def pipelines(invocation: Invocation, limit: Limit = 100, offset: Offset = 0) -> None:
    """List the pipelines that have run in Studio."""
    found = await list_pipelines(_studios(invocation), offset, limit or None)
    invocation.show(found.body, lambda: render.studio.pipelines.pipelines_table(found.items, found.total))


@command(app)
async def pipeline(invocation: Invocation, name: Id, level: LevelOption = Level.debug) -> None:
    """Show a pipeline's runs, with their stages and logs."""
    found = await read_pipeline(_studios(invocation), name, level)
    invocation.show(found.body, lambda: render.studio.pipelines.whole_pipeline(found.runs, found.logs))


def _studios(invocation: Invocation) -> list[StudioRecords]:
    studios = studios_of(invocation.workspace, invocation.source_ref)
    if invocation.workspace.studio_error and not invocation.source_ref:
        warn(f"skipped {invocation.workspace.studio_error}")
    return studios
