"""Studio's sessions, with their runs and logs."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stores.formats.studio.records import StudioRecords
from stores.models.base import Json, present
from stores.models.memory import EVERYTHING, Conversation, Filter
from stores.models.record import Record
from stores.models.studio import Log, Run, TraceStamp
from studio_tui.core.studio.listing import Listing, Studios, gone, look_up
from studio_tui.core.studio.transcript import RESPONDED, Interactions


@dataclass
class Session:
    head: Conversation
    runs: list[Run]
    interactions: Interactions

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each run's number, from 1, by its id."""
        return {run.id: number for number, run in enumerate(self.runs, 1)}

    def transcript(self) -> list[object]:
        """The entries of every run. We add `runId`, and the `outcome` of what 1.0 leaves pending."""
        entries = [(run, entry) for run in self.runs for entry in run.entries]
        return [
            self.interactions.corrected(entry) | present(entryId=number, runId=run.id or None)
            if isinstance(entry, dict)
            else entry
            for number, (run, entry) in enumerate(entries)
        ]

    def body(self, records: Sequence[Record], stamps: Sequence[TraceStamp]) -> Json:
        traces = traces_of_runs(self.runs, stamps)
        runs = [
            run.body(*(() if "transcript" in run.invalid else ("transcript",)))
            | present(durationMs=run.duration_ms, traceId=traces.get(run.id))
            for run in self.runs
            if run.id or run.invalid
        ]
        return session_body(self.head) | present(
            messages=[record.message.stored for record in records if record.message],
            invalidMessages=[record.body() for record in records if not record.message] or None,
            transcript=self.transcript(),
            runs=runs,
        )


def session_body(head: Conversation) -> Json:
    return present(
        id=head.ref,
        agentId=agent_of(head),
        title=head.title,
        createdAt=head.created_at,
        updatedAt=head.updated_at,
        messageCount=head.message_count,
        metadata=head.metadata,
        rawMetadata=head.raw_metadata,
        error=head.error,
    )


def agent_of(head: Conversation) -> str:
    return head.agent_ids[0] if head.agent_ids else ""


def session_listing(studios: Studios, where: Filter = EVERYTHING) -> Listing[Conversation]:
    return Listing(
        studios,
        lambda studio, limit: studio.session_keys(where, limit),
        StudioRecords.session_heads,
        lambda studio, session_id: studio.sessions.rowids(id=session_id),
    )


async def session_counts(studios: Studios) -> dict[str, int]:
    """The number of sessions of each agent, in alphabetical order."""
    counts: Counter[str] = Counter()
    for some in await asyncio.gather(*(studio.agents() for studio in studios)):
        counts.update(some)
    return dict(sorted(counts.items()))


async def find_session(studios: Studios, name: str) -> tuple[StudioRecords, str]:
    return await look_up(studios, "session", name, lambda studio: studio.sessions.named("id", name))


async def session_logs(studio: StudioRecords, session_id: str) -> list[Log]:
    return await studio.logs.where("sequence", session_id=session_id)


async def open_session(studio: StudioRecords, session_id: str) -> Session:
    heads, runs, logs, responses = await asyncio.gather(
        studio.reader.conversations([session_id]),
        studio.session_runs(session_id),
        studio.logs.where("sequence", session_id=session_id, event=RESPONDED),
        studio.responses(session_id),
    )
    if not heads:
        raise gone("session", session_id)
    return Session(heads[0], runs, Interactions(runs, responses, logs))


async def session_records(studio: StudioRecords, session_id: str, media: bool = True) -> list[Record]:
    histories = await studio.reader.histories([session_id], media=media)
    return histories[0].records if histories else []


def traces_of_runs(runs: Sequence[Run], stamps: Sequence[TraceStamp]) -> dict[str, str]:
    """Trace ids by run id. Where neither names the other, as in 0.x, a trace started during its run."""
    stored = {stamp.id for stamp in stamps}
    tied = {stamp.run_id: stamp.id for stamp in stamps if stamp.run_id}
    tied |= {run.id: trace_id for run in runs if (trace_id := run.trace_id) and trace_id in stored}
    taken = set(tied.values())
    loose = [stamp for stamp in stamps if stamp.id not in taken]
    for run in runs:
        if run.id not in tied:
            start, end = run.text("createdAt"), run.text("updatedAt")
            if during := next((stamp for stamp in loose if start <= stamp.started_at <= end), None):
                tied[run.id] = during.id
                loose.remove(during)
    return tied
