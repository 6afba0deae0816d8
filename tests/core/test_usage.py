import asyncio
import json
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Row, moment
from sample_data.messages import assistant, checkpoint, in_dialect_a, summary, system, usage, user
from sample_data.writing import write_memory
from stores.formats.anvia import reader as anvia_reader
from stores.formats.anvia.generation import decode_generation
from stores.models.generation import COUNTERS
from stores.sql import lists
from studio_tui.core.views.conversation import read_ledger
from tests.support.commands import answer, run
from tests.support.scans import as_custom_store, opened, summed

STORE = [
    Conversation(
        "big",
        [
            user("hi"),
            assistant("a", tokens=(1000, 10), cached=600),
            Row(in_dialect_a(assistant("b", tokens=(200, 20), model="google/gemini")), at=moment(days=2)),
        ],
        user_id="u_maya",
    ),
    Conversation("cut", [summary("earlier", 4), assistant("c", tokens=(30, 3))], user_id="u_sam"),
    Conversation("imported", [system("no summary"), assistant("d")], checkpoint=checkpoint("kept", 0)),
]


def totals(body, field="totalTokens"):
    return [(key, group[field]) for key, group in body["groups"].items()]


def with_generation(generation):
    return assistant("x") | {"metadata": {"anvia": {"generation": generation}}}


@pytest.fixture(autouse=True)
def _scan_the_tables(monkeypatch):
    monkeypatch.setattr(lists, "FEW_MESSAGES", -1)


async def test_every_layout_agrees_with_the_ledger(write_any_store):
    async with opened(write_any_store(STORE)) as workspace:
        source, groups = workspace.source(), (await summed(workspace, "conversation"))["groups"]
        ledgers = [
            (await read_ledger(source, group["key"], workspace.prices)).totals.body()
            for group in groups.values()
        ]
        assert [
            {key: group[key] for key in own} for group, own in zip(groups.values(), ledgers, strict=True)
        ] == ledgers
        whole = {key: sum(own.get(key, 0) for own in ledgers) for key in ledgers[0]}
        whole["incomplete"] = any(own["incomplete"] for own in ledgers)
        for by in ("model", "user", "day", "hour", "tenant", "agent", "user,model"):
            body = await summed(workspace, by)
            assert body["totals"] == pytest.approx(whole)
            assert sum(count for _, count in totals(body, "responses")) == 4


async def test_a_model_called_unknown_is_not_the_responses_without_usage(tmp_path):
    said = [assistant("a", tokens=(5, 1), model="local/unknown"), assistant("b")]
    async with opened(write_memory(tmp_path / "m.sqlite", [Conversation("c", said)])) as workspace:
        assert totals(await summed(workspace), "withoutUsage") == [("unknown", 0), ("(no usage)", 1)]


async def check_groups_and_filters(workspace):
    assert totals(await summed(workspace)) == [("gpt-5", 1043), ("gemini", 220), ("(no usage)", 0)]
    users = await summed(workspace, "user")
    assert totals(users) == [("u_maya", 1230), ("u_sam", 33), ("default", 0)]
    assert totals(users, "incomplete") == [("u_maya", False), ("u_sam", True), ("default", False)]
    assert totals(await summed(workspace, "day")) == [("2026-12-03", 220), ("2026-12-01", 1043)]
    assert totals(await summed(workspace, "conversation", model="gpt-5")) == [("big", 1010), ("cut", 33)]
    assert totals(await summed(workspace, "conversation", model="(no usage)"), "withoutUsage") == [
        ("imported", 1)
    ]
    assert totals(await summed(workspace, "conversation", day="2026-12-03")) == [("big", 220)]
    assert totals(await summed(workspace, user="u_sam")) == [("gpt-5", 33)]
    assert not (await summed(workspace, user="u_maya"))["totals"]["incomplete"]
    assert totals(await summed(workspace, since=moment(days=2))) == [("gemini", 220)]
    assert totals(await summed(workspace, until=moment(days=2))) == [("gpt-5", 1043), ("(no usage)", 0)]


async def check_that_an_earlier_compaction_does_not_count(workspace):
    for earlier, later in (
        ({"since": moment()}, {"since": moment(days=2)}),
        ({"day": "2026-12-01"}, {"day": "2026-12-03"}),
    ):
        assert (await summed(workspace, **earlier))["totals"]["incomplete"]
        assert not (await summed(workspace, **later))["totals"]["incomplete"]


async def test_groups_and_filters(write_memory_store):
    async with opened(write_memory_store(STORE)) as workspace:
        await check_groups_and_filters(workspace)
        await check_that_an_earlier_compaction_does_not_count(workspace)


async def test_groups_and_filters_on_a_custom_store(tmp_path):
    async with await as_custom_store(write_memory(tmp_path / "m.sqlite", STORE)) as workspace:
        await check_groups_and_filters(workspace)
        await check_that_an_earlier_compaction_does_not_count(workspace)


ODD = st.sampled_from([None, True, False, "5", -1, 0, 2.5, 3.0, 2**40, 2**70, [], [1], {}, "", "m"])


@st.composite
def generations(draw):
    """Valid ones, with up to two things changed."""
    counters = usage(draw(st.integers(0, 50)), 7)
    details = {"a": 2, "b": 3, "total": 5}
    generation = {"provider": "p", draw(st.sampled_from(["model", "modelId"])): "gpt", "usage": counters}
    if draw(st.booleans()):
        counters["details"] = details
    spots = [(generation, key) for key in ("provider", "model", "modelId", "usage")]
    spots += [(counters, key) for key in (*COUNTERS, "details")] + [
        (details, key) for key in ("a", "c", "total")
    ]
    for owner, key in draw(st.lists(st.sampled_from(spots), max_size=2)):
        owner.pop(key, None)
        owner.update(draw(st.dictionaries(st.just(key), ODD)))
    return generation


def test_validity_is_exactly_that_of_one_generation(write_each_database):
    workspace, names = opened(write_each_database()), count()

    @settings(max_examples=12, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.one_of(*[generations()] * 9, ODD), min_size=60, max_size=60))
    def check(stored):
        name = f"u{next(names)}"
        write_each_database(
            Conversation(str(n), [with_generation(one)] * 2, user_id=name) for n, one in enumerate(stored)
        )
        groups = runner.run(summed(workspace, "conversation", user=name))["groups"]
        for number, one in enumerate(stored):
            valid, group = decode_generation(one), groups[str(number)]
            assert (group["responses"], group["withoutUsage"]) == (2, 0 if valid else 2), one
            assert [group[key] for key in COUNTERS] == [
                2 * valid.usage[key] if valid else 0 for key in COUNTERS
            ]

    with asyncio.Runner() as runner:
        runner.run(workspace.refresh())
        check()
        runner.run(workspace.close())


async def test_parts_in_workers_and_several_sources_add_up(write_each_database, tmp_path, monkeypatch):
    monkeypatch.setattr(anvia_reader, "USAGE_PART_ROWS", 50)
    long = Conversation("long", [assistant("x", tokens=(n, 0)) for n in range(300)], user_id="u_maya")
    async with opened(write_each_database([long]), write_memory(tmp_path / "b.sqlite", STORE)) as workspace:
        assert totals(await summed(workspace, "user"))[0] == ("u_maya", sum(range(300)) + 1230)
        assert totals(await summed(workspace, "conversation"), "source")[:2] == [
            ("long", "agent-memory-1"),
            ("big", "agent-memory-2"),
        ]


async def test_a_bad_row_spoils_no_other(tmp_path):
    deep = with_generation({"provider": json.loads("[" * 300 + '"],\\""' + "]" * 300)})
    good = assistant("x", tokens=(1, 1))
    rows = [good, deep, Row(good, at="soon"), Row(good, at="2026-12-01T23:30:00-02:00"), with_generation("[")]
    async with opened(write_memory(tmp_path / "m.sqlite", [Conversation("c", rows)])) as workspace:
        body = await summed(workspace, "day")
    assert totals(body) == [("2026-12-02", 2), ("2026-12-01", 2), ("unknown", 2)]
    assert body["totals"]["withoutUsage"] == 2


def test_the_command(tmp_path):
    body = answer("usage", "--demo", "--by", "conversation", "--limit", "1")
    assert [(group["sessionId"], group["userId"]) for group in body["groups"]] == [
        ("year-end-statement", "u_lena")
    ]
    assert body["total"] > 1 and body["totals"]["totalTokens"] > body["groups"][0]["totalTokens"]
    done = run("usage", "--db", write_memory(tmp_path / "m.sqlite", STORE), "--db", tmp_path / "gone.sqlite")
    assert done.returncode == 2 and "gone.sqlite: no such file" in done.stderr
    assert "≥ 1,263 tokens · ≥ $0.0007 · 4 responses · 49% of input cached" in done.stdout
