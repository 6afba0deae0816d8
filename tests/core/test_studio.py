import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import moment
from sample_data.studio_writing import write_studio
from sample_data.writing import iso, write_memory
from stores import jsontext
from stores.models.memory import Conversation, Filter
from stores.models.studio import Log, PipelineRun, Run, Trace, TraceFilter, TraceStamp
from studio_tui.core.project.agents import Setup
from studio_tui.core.studio.listing import FIRST_KEYS, studios_of
from studio_tui.core.studio.pipelines import OpenRun, all_pipelines, open_pipeline
from studio_tui.core.studio.sessions import (
    Session,
    open_session,
    session_listing,
    session_logs,
    traces_of_runs,
)
from studio_tui.core.studio.traces import OpenTrace, observation_tree, open_trace, trace_listing
from studio_tui.core.studio.transcript import Interactions, pair_calls
from studio_tui.core.views.status import read_status
from studio_tui.core.workspace import Workspace
from studio_tui.render.pieces import unfolded
from studio_tui.render.studio import pipelines, sessions, traces
from tests.support.studio import called, log, observation, pipeline_run, run, said, session, trace
from tests.support.writer import live_writer

START = iso(moment())
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def test_a_result_joins_its_call_by_id_or_else_by_name_and_arguments():
    entries = [
        called("get", "a", args='{\n "n": 1\n}'),
        called("get", "b", args='{\n "n": 2\n}'),
        called("put", "c", args="{}"),
        called("get", "provider-b", args='{"n":2}', result="two"),
        called("tool_result", "c", result="ToolCallError: no"),
        called("other", "z", result="stray"),
    ]
    assert [(one.entry["toolName"], one.entry.get("result"), one.outcome) for one in pair_calls(entries)] == [
        ("get", None, None),
        ("get", "two", "ok"),
        ("put", "ToolCallError: no", "error"),
        ("other", "stray", "ok"),
    ]


def test_the_tree_has_children_under_their_parents_in_order_of_start():
    stored = [
        observation("late", start_ms=9),
        observation("child", parent="tool"),
        observation("tool", "tool", 1),
    ]
    spans = observation_tree(stored, START)
    assert [(span.row.text("name"), span.depth) for span in spans] == [("tool", 0), ("child", 1), ("late", 0)]


def test_a_tool_that_threw_in_0x_shows_once_as_an_error():
    stored = [
        observation("get", "tool", status="error"),
        observation("get", "tool"),
        observation("get", "tool", 5),
    ]
    assert [span.row.status for span in observation_tree(stored, START)] == ["error", "success"]


@quick
@given(st.lists(st.integers(0, 12), max_size=10))
def test_every_observation_shows_once_whatever_its_parent(parents):
    stored = [observation(f"o{index}", parent=f"o{parent}") for index, parent in enumerate(parents)]
    shown = [span.row.text("id") for span in observation_tree(stored, START)]
    assert sorted(shown) == sorted(one["id"] for one in stored)


def test_a_run_finds_its_trace_by_either_id_or_else_by_time():
    def timed(name, second, *entries):
        times = {"createdAt": iso(moment(seconds=second)), "updatedAt": iso(moment(seconds=second + 2))}
        return Run({"runId": name, "transcript": list(entries), **times})

    runs = [timed("r1", 0, {"traceId": "t1"}), timed("r2", 10), timed("r3", 20), timed("r4", 30)]
    stamps = [
        TraceStamp("t1", None, ""),
        TraceStamp("t2", "r2", ""),
        TraceStamp("t3", None, iso(moment(seconds=21))),
    ]
    assert traces_of_runs(runs, stamps) == {"r1": "t1", "r2": "t2", "r3": "t3"}


_KEYS = """id kind name role text status tone args result callId toolName approval question questions answers
    choices questionId value childEvents attachments data url parentObservationId startedAt durationMs
    metadata usage output input error stack message nodeId nodePath interactionId approved event runId"""
_WORDS = """tool message reasoning user generation error pending success step.started step.failed a
    interaction.responded \x1b[2J \ud800 9999-12-31T23:59:59Z"""
_objects = lambda values: st.dictionaries(st.sampled_from(_KEYS.split()), values, max_size=7)  # noqa: E731
_scalars = st.sampled_from([*_WORDS.split(), START, None, True, -1, 0, 2.5, 10**400, float("inf")])
_anything = st.recursive(_scalars, lambda inner: st.lists(inner, max_size=3) | _objects(inner), max_leaves=12)
_kinds = st.sampled_from(["tool", "message", "reasoning", "generation"])
_entries = st.lists(
    st.builds(lambda kind, rest: {"kind": kind} | rest, _kinds, _objects(_anything)), max_size=3
)


@quick
@given(_objects(_anything), _entries, st.sampled_from([2, 20, 90]))
def test_records_of_any_shape_are_drawn_safely(fields, entries, width):
    head = Conversation(
        ref="a",
        session_id="a",
        user_id="u",
        agent_ids=[],
        created_at=START,
        updated_at=START,
        message_count=0,
    )
    runs, logs = [Run(fields | {"transcript": entries})], [Log(entry) for entry in entries]
    opened = Session(head, runs, Interactions(runs, entries, logs))
    traced = OpenTrace(Trace(fields), observation_tree(entries, START))
    piped = OpenRun(PipelineRun(fields), logs)
    pieces = chain(
        sessions.whole_session(opened),
        [sessions.run_row(runs[0], 1, datetime.now(UTC))],
        traces.whole_trace(traced, full=True),
        pipelines.whole_pipeline([piped], logs),
    )
    text = "".join(line.plain for piece in unfolded(pieces, everything=True) for line in piece.lines(width))
    assert "\x1b" not in text and "\ud800" not in text
    assert len(opened.body([], [])["transcript"]) == len(entries) and traced.body() and piped.body()


async def test_pages_beyond_the_first_keys_follow_on_across_stores(tmp_path):
    count = FIRST_KEYS + 50
    paths = [
        write_studio(
            tmp_path / f"{odd}.sqlite", rows=[trace(f"t{n}", "s", second=n) for n in range(odd, count, 2)]
        )
        for odd in (0, 1)
    ]
    async with Workspace(Setup(targets=paths)) as workspace:
        studios = studios_of(workspace)
        listing = trace_listing(studios)
        pages = [await listing.page(offset, 100) for offset in range(0, count, 100)]
        assert [one.id for page in pages for _, one in page.items] == [
            f"t{n}" for n in reversed(range(count))
        ]
        assert await trace_listing(studios).rank(studios[1], "t1") == count - 2


async def test_a_cell_over_the_limit_is_a_placeholder(tmp_path, monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_BYTES", 500)
    path = write_studio(tmp_path / "s.sqlite", rows=[trace("t", "s", [observation("x" * 600)])])
    async with Workspace(Setup(targets=[path])) as workspace:
        opened = await open_trace(studios_of(workspace)[0], "t")
    assert "over the limit" in opened.trace.invalid["observations"]
    assert opened.trace.text("promptPreview") == "Prompt t"


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
async def test_every_read_finishes_beside_a_busy_writer_and_costs_it_nothing(tmp_path, journal):
    count, path = 3000, write_memory(tmp_path / "both.sqlite", [])
    rows = [
        *(trace(f"t{n}", f"s{n}", [observation("x" * 2500)], second=n) for n in range(count)),
        *(run(f"r{n}", "s0", [said("user", "Hi")], n) for n in range(count)),
        *(log("s0", n, "x") for n in range(count)),
        *(pipeline_run(f"r{n}", "p", n) for n in range(count)),
    ]
    write_studio(path, [session(f"s{n}", n) for n in range(count)], rows)
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA journal_mode = {journal}")
    with live_writer(path) as tally:
        async with Workspace(Setup(targets=[path])) as workspace:
            (studio,) = studios = studios_of(workspace)
            where = TraceFilter(agent="support", status="success", text="title")
            opened = await open_session(studio, "s0")
            assert [
                (await session_listing(studios, Filter(text="title")).page(limit=10)).total,
                len((await trace_listing(studios, where, full=True).page()).items),
                len(opened.runs),
                len(await session_logs(studio, "s0")),
                (await all_pipelines(studios))[0].run_count,
                len((await open_pipeline(studio, "p"))[0]),
                (await read_status(workspace)).counts["traces"],
            ] == [count] * 7
            assert [stamp.id for stamp in await studio.trace_stamps("s0")] == ["t0"]
    assert tally.failed == 0 < tally.appended
