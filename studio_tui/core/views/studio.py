"""The answers about what Studio records: sessions, logs, traces and pipelines."""

from dataclasses import dataclass, replace

from stores.models.base import Json
from stores.models.memory import EVERYTHING, Conversation, Filter
from stores.models.paging import Listed, part_of
from stores.models.record import Record
from stores.models.studio import LEVELS, Log, Pipeline, Trace, TraceFilter, TraceStamp
from studio_tui.core.studio.listing import Studios
from studio_tui.core.studio.pipelines import (
    OpenRun,
    all_pipelines,
    find_pipeline,
    open_pipeline,
    pipeline_body,
)
from studio_tui.core.studio.sessions import (
    Session,
    find_session,
    open_session,
    session_body,
    session_listing,
    session_logs,
    session_records,
)
from studio_tui.core.studio.traces import ALL_TRACES, OpenTrace, find_trace, open_trace, trace_listing


@dataclass
class WholeSession:
    session: Session
    records: list[Record]
    traces: list[TraceStamp]

    def body(self) -> Json:
        return self.session.body(self.records, self.traces)


@dataclass
class WholePipeline:
    runs: list[OpenRun]
    logs: list[Log]

    def body(self) -> Json:
        return {"runs": [run.body() for run in self.runs], "logs": [log.body() for log in self.logs]}


async def list_sessions(
    studios: Studios, where: Filter = EVERYTHING, offset: int = 0, limit: int | None = None
) -> Listed[Conversation]:
    page = await session_listing(studios, where).page(offset, limit)
    return Listed([head for _, head in page.items], page.total, offset, "sessions", session_body)


async def read_session(studios: Studios, name: str, *, messages: bool = True) -> WholeSession:
    """The session with this id, or the start of it. Its runs hold a transcript even without `messages`."""
    studio, session_id = await find_session(studios, name)
    session = await open_session(studio, session_id)
    records = await session_records(studio, session_id) if messages else []
    return WholeSession(session, records, await studio.trace_stamps(session_id))


async def list_logs(
    studios: Studios, name: str, level: str = LEVELS[0], offset: int = 0, limit: int | None = None
) -> Listed[Log]:
    """A session's logs of this level and above, oldest first."""
    logs = [log for log in await session_logs(*await find_session(studios, name)) if log.reaches(level)]
    return Listed(part_of(logs, offset, limit), len(logs), offset, "logs", Log.body, total_if_whole=False)


async def list_traces(
    studios: Studios,
    where: TraceFilter = ALL_TRACES,
    offset: int = 0,
    limit: int | None = None,
    *,
    full: bool = True,
) -> Listed[Trace]:
    """The filter may give the start of a session's id. Without `full`, only what a row shows is read."""
    if (name := where.session_id) is not None:
        named = {one for studio in studios for one in await studio.sessions.named("id", name)}
        if named and name not in named:  # A trace outlives its session, so an unknown id is taken as it is.
            _, session_id = await find_session(studios, name)
            where = replace(where, session_id=session_id)
    page = await trace_listing(studios, where, full=full).page(offset, limit)
    return Listed([trace for _, trace in page.items], page.total, offset, "traces", Trace.body)


async def read_trace(studios: Studios, name: str) -> OpenTrace:
    return await open_trace(*await find_trace(studios, name))


async def list_pipelines(studios: Studios, offset: int = 0, limit: int | None = None) -> Listed[Pipeline]:
    found = await all_pipelines(studios)
    return Listed(part_of(found, offset, limit), len(found), offset, "pipelines", pipeline_body)


async def read_pipeline(studios: Studios, name: str, level: str = LEVELS[0]) -> WholePipeline:
    """A pipeline's runs, and its logs of this level and above."""
    runs, logs = await open_pipeline(*await find_pipeline(studios, name))
    return WholePipeline(runs, [log for log in logs if log.reaches(level)])
