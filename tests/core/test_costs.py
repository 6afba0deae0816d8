"""Money, zones, two groupings, drops of the cache, and tools."""

import csv
import io
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ClauseEquals, ClauseOr
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Row, moment
from sample_data.messages import approval, assistant, call, checkpoint, denial, result, summary, tool, user
from sample_data.writing import write_memory
from stores.models.generation import Generation
from studio_tui.core.project.prices import PriceList
from tests.support.commands import answer, run
from tests.support.scans import opened, summed

NOW = datetime(2027, 1, 2, tzinfo=UTC)


def names_of(clause):
    if isinstance(clause, ClauseOr):
        return [name for one in clause.or_ for name in names_of(one)]
    return [clause.equals] if isinstance(clause, ClauseEquals) else []


EVERY_MODEL = [
    (one.id, name)
    for one in get_snapshot().providers
    for model in one.models
    for name in names_of(model.match)[:1]
]
TIERED_OR_DATED = [
    ("google", "gemini-2.5-pro"),
    ("anthropic", "claude-sonnet-4-5"),
    ("deepseek", "deepseek-chat"),
    ("openai", "o3"),
]
TOKENS = (
    st.integers(0, 3000) | st.integers(0, 700_000) | st.sampled_from([128_000, 200_000, 200_001, 272_000])
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(EVERY_MODEL) | st.sampled_from(TIERED_OR_DATED),
    TOKENS,
    TOKENS,
    st.floats(0, 0.5),
    st.floats(0, 0.5),
    st.datetimes(datetime(2025, 1, 1), datetime(2027, 6, 1), timezones=st.just(UTC)),
)
def test_a_cost_is_the_librarys_own(named, read, written, cached_share, written_share, time):
    cached, cache_writes = int(read * cached_share), int(read * written_share)
    usage = {
        "inputTokens": read,
        "outputTokens": written,
        "cachedInputTokens": cached,
        "cacheCreationInputTokens": cache_writes,
    }
    theirs = Usage(
        input_tokens=read, output_tokens=written, cache_read_tokens=cached, cache_write_tokens=cache_writes
    )
    expected = calc_price(theirs, named[1], provider_id=named[0], genai_request_timestamp=time).total_price
    assert PriceList(NOW).cost(Generation(*named, usage), time) == pytest.approx(float(expected), rel=1e-9)


async def test_a_scan_prices_each_response_by_its_own_tier_and_time(write_each_database):
    responses = [
        ("google/gemini-2.5-pro", 150_000, "2026-12-01T09:00:00Z"),
        ("google/gemini-2.5-pro", 150_000, "2026-12-01T09:00:01Z"),
        ("google/gemini-2.5-pro", 250_000, "2026-12-01T09:00:02Z"),
        ("deepseek/deepseek-chat", 9000, "2025-06-01T16:29:59.999Z"),
        ("deepseek/deepseek-chat", 9000, "2025-06-01T16:30:00Z"),
        ("openai/o3", 9000, "2025-06-09T23:59:59.999Z"),
        ("openai/o3", 9000, "2025-06-10T00:00:00Z"),
    ]
    rows, expected = [], 0
    for name, read, at in responses:
        provider, model = name.split("/")
        time, tokens = (
            datetime.fromisoformat(at),
            Usage(input_tokens=read, output_tokens=70, cache_read_tokens=500),
        )
        rows.append(Row(assistant("x", tokens=(read, 70), cached=500, model=name), at=time))
        expected += calc_price(tokens, model, provider_id=provider, genai_request_timestamp=time).total_price
    async with opened(write_each_database([Conversation("c", rows)])) as workspace:
        assert (await summed(workspace))["totals"]["cost"] == pytest.approx(float(expected), rel=1e-9)


@pytest.fixture
def db(tmp_path):
    def said(model, hours):
        return Row(assistant("x", tokens=(1_000_000, 0), model=model), at=moment(hours=hours))

    return write_memory(
        tmp_path / "m.sqlite",
        [
            Conversation(
                "a",
                [said("openai/gpt-5", 0), said("local/homemade", 14)],
                user_id="=ada",
                metadata={"orgId": "acme", "agentId": "shop"},
            ),
            Conversation("b", [said("openai/gpt-5", 1)], user_id="bo"),
        ],
    )


def costs(*arguments):
    return {one["key"]: (one.get("cost"), one["unpriced"]) for one in answer("usage", *arguments)["groups"]}


def test_an_unknown_model_is_never_free(db):
    assert costs("--db", db) == {"gpt-5": (2.5, 0), "homemade": (None, 1)}
    shown = run("usage", "--db", db).stdout
    assert all(
        words in shown for words in ("no price", "≥ $2.50", "1 without a price", "list prices as of 20")
    )


def test_the_configuration_adds_and_overrides_prices(db, tmp_path):
    (config := tmp_path / "a.toml").write_text(
        '[prices]\nHomemade = {input = 3, output = 1}\n"openai/gpt-5" = {input = 0.5, output = 1}'
    )
    assert costs("--db", db, "--config", config) == {"gpt-5": (1, 0), "homemade": (3, 0)}
    for wrong, words in (
        ("[prices.gpt-4.1]\ninput = 1\noutput = 1", "in quotes"),
        ("prices.a = {input = 1}", "output is missing"),
    ):
        config.write_text(wrong)
        assert words in run("usage", "--db", db, "--config", config).stderr


def test_an_override_covers_the_dated_names_of_its_model(tmp_path):
    models = "gpt-5-2025-08-07", "gpt-5-mini", "o3-2025-04-16"
    replies = [assistant("Hi", tokens=(1_000_000, 0), model=f"openai/{model}") for model in models]
    db = write_memory(tmp_path / "dated.sqlite", [Conversation("s", replies)])
    prices = {"gpt-5": 7, "o3": 8, "o3-2025-04-16": 9}
    (config := tmp_path / "a.toml").write_text(
        "".join(f"prices.{name} = {{input = {price}, output = 1}}\n" for name, price in prices.items())
    )
    assert costs("--db", db, "--config", config) == dict(
        zip(models, [(7, 0), (0.25, 0), (9, 0)], strict=True)
    )


def test_groupings_and_zones(db):
    assert "with a time in that period" in run("usage", "--db", db, "--until", "2020-01-01").stdout
    assert list(costs("--db", db, "--by", "tenant")) == ["acme", "(none)"]
    assert list(costs("--db", db, "--by", "agent")) == ["shop", "(none)"]
    assert set(costs("--db", db, "--by", "user,model")) == {"=ada,gpt-5", "=ada,homemade", "bo,gpt-5"}
    assert list(costs("--db", db, "--by", "day")) == ["2026-12-01"]
    assert list(costs("--db", db, "--by", "day", "--tz", "europe/berlin")) == ["2026-12-02", "2026-12-01"]
    assert list(costs("--db", db, "--by", "hour", "--tz", "Asia/Kolkata", "--since", "2026-12-02")) == [
        "2026-12-02T04:00+05:30"
    ]
    for wrong in (("--by", "user,user"), ("--by", "user,day,model"), ("--by", "week"), ("--tz", "Mars/Base")):
        done = run("usage", "--db", db, *wrong)
        assert done.returncode == 2 and repr(wrong[1]) in done.stderr


async def test_the_conversations_behind_a_tenant_and_an_hour(db):
    async with opened(db) as workspace:
        assert list((await summed(workspace, "conversation", tenant="acme"))["groups"]) == ["a"]
        assert list((await summed(workspace, "conversation", hour="2026-12-01T10:00Z"))["groups"]) == ["b"]


def test_csv_keeps_stored_text_as_text(db):
    rows = list(
        csv.DictReader(io.StringIO(run("usage", "--db", db, "--by", "user,model", "--format", "csv").stdout))
    )
    assert [(row["user"], row["model"], row["cost"]) for row in rows] == [
        ("'=ada", "gpt-5", "1.25"),
        ("'=ada", "homemade", ""),
        ("bo", "gpt-5", "1.25"),
    ]


def test_a_drop_of_the_cache_has_its_cause(tmp_path):
    def said(minutes, cached, read=900, model="openai/gpt-5"):
        return Row(assistant("x", tokens=(read, 1), cached=cached, model=model), at=moment(minutes=minutes))

    rows = [
        said(0, 500),
        said(1, 600),
        said(30, 0),
        said(31, 600),
        said(32, 0),
        said(33, 600),
        said(34, 0, model="openai/o3"),
    ]
    path = write_memory(
        tmp_path / "m.sqlite",
        [
            Conversation("causes", rows),
            Conversation("deleted", [Row(summary("s", 4), at=moment(minutes=1)), said(0, 500), said(2, 0)]),
            Conversation("kept", [said(0, 500), said(1, 0, read=100)], checkpoint=checkpoint("s", 0)),
        ],
    )

    def causes(name):
        return [
            one.get("cacheDrop", {}).get("cause") for one in answer("ledger", name, "--db", path)["responses"]
        ]

    assert causes("causes") == [None, None, "pause", None, "unknown", None, "model"]
    assert causes("deleted") == causes("kept") == [None, "compaction"]
    assert "#2 ↓ cached fell from 600: after a pause" in run("ledger", "causes", "--db", path).stdout


def test_tools(write_each_database):
    def exchange(id, outcome, seconds, at):
        return [
            Row(assistant(call(id, "track", {})), at=moment(hours=at)),
            Row(tool(outcome), at=moment(hours=at, seconds=seconds)),
        ]

    db = write_each_database(
        [
            Conversation(
                "a",
                [
                    *exchange("1", result("1", "track", "é" * 10), 1, 0),
                    *exchange("1", result("1", "track", "503 for M-1909", error=True), 2, 1),
                    *exchange("2", result("2", "track", "503 for M-4711", error=True), 9, 2),
                ],
                user_id="ada",
            ),
            Conversation(
                "b",
                [
                    assistant(call("1", "refund", {}), call("2", "refund", {})),
                    tool(approval("1", "refund", False)),
                    tool(denial("1", "refund")),
                    user("Well?"),
                ],
            ),
        ]
    )
    track, refund = answer("tools", "--db", db)["tools"]
    (example,) = track.pop("topErrors")
    assert (example["message"], example["count"]) == ("503 for M-1909", 2)
    assert "503 for M-1909" in str(
        answer("messages", example["ref"], "--source", example["source"], "--db", db)
    )
    assert track == {
        "name": "track",
        "calls": 3,
        "errors": 2,
        "denied": 0,
        "unanswered": 0,
        "resultBytes": {"median": 14, "max": 20},
        "durationMs": {"median": 2000, "max": 9000},
    }
    assert (refund["calls"], refund["denied"], refund["unanswered"]) == (2, 1, 1)
    narrowed = answer("tools", "--db", db, "--user", "ada", "--since", "2026-12-01T10:30")["tools"]
    assert [(one["name"], one["calls"]) for one in narrowed] == [("track", 1)]


def test_a_studio_session_has_the_durations_of_its_traces():
    assert all(
        "durationMs" in one for one in answer("tools", "--demo", "--source", "studio-sessions")["tools"][:2]
    )


def test_an_indented_error_is_quoted_past_its_indentation(tmp_path):
    rows = [
        assistant(call("c", "track")),
        tool(result("c", "track", f"Failed:{' ' * 900}timeout", error=True)),
    ]
    db = write_memory(tmp_path / "memory.sqlite", [Conversation("s", rows)])
    assert answer("tools", "--db", db)["tools"][0]["topErrors"][0]["message"] == "Failed: timeout"
