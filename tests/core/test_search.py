import asyncio
import json
import sqlite3
import sys
from contextlib import closing
from functools import partial
from random import Random
from unicodedata import normalize

import pytest
import regex
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import (
    answer,
    approval,
    assistant,
    call,
    checkpoint,
    compact,
    denial,
    file,
    image,
    in_dialect_a,
    reasoning,
    result,
    summary,
    tool,
    user,
)
from sample_data.writing import write_memory
from stores import StoreError
from stores.db.prefilter import FOLDED_RANGES, Prefilter
from stores.db.query import Query
from stores.folding import fold
from stores.sql import lists, row_ranges, searching
from studio_tui.core.search import pattern as search_pattern
from studio_tui.core.search import searching as search_module
from studio_tui.core.search.pattern import required_text
from studio_tui.core.search.query import Search
from studio_tui.core.search.texts import Matcher
from tests.support.commands import answer as json_of
from tests.support.commands import run
from tests.support.scans import as_custom_store, opened, searched

SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)
AWKWARD = [
    *"aSsſßẞkK\u212afiIﬁﬃİı\u0307nŉσΣςзЗоᲂéÉ注😀𐐀𐐨u1 \"\\/\n\t\x01%_^*?[]<'.",
    *"ü\u0308\u0323\u0301ệᾳ’“–-…\u00a0\u00ad\u200b\ufe0fＳｶﾞガ한\u1112\u1161\u11abﻻल\u093c\u0958",
    "type",
    "text",
    "\\u0061",
]
TEXTS = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=8).map("".join)
CASES = st.sampled_from([str, str.upper, str.lower, str.casefold, str.swapcase, partial(normalize, "NFD")])


def escape_everything(value):
    """As no writer does, and any may."""

    def escaped(string):
        units = json.loads(string[0]).encode("utf-16-be").hex(" ", 2).upper()
        return '"' + "".join(f"\\u{unit}" for unit in units.split()) + '"'

    return regex.sub(r'"(?:[^"\\]|\\.)*"', escaped, compact(value))


WRITERS = [compact, json.dumps, escape_everything, lambda value: compact(value).replace("/", "\\/")]
SHAPES = [
    user,
    lambda text: in_dialect_a(user(text)),
    lambda text: assistant(reasoning(text), "", tokens=(1, 2)),
    lambda text: assistant(call("0", "0", {"0": [text]})),
    lambda text: assistant(call("0", "0", {text: None})),
    lambda text: tool(result("0", "0", text)),
    lambda text: in_dialect_a(tool(result("0", "0", text))),
    lambda text: tool(result("0", text, {"0": "0"})),
    lambda text: summary(text, 2),
]


def places(results):
    return [(hit.session_id, hit.position) for hit in results.hits]


@pytest.fixture
def small_parts(monkeypatch):
    """Makes a small store take every path of a large one."""
    monkeypatch.setattr(searching, "PART_ROWS", 64)
    monkeypatch.setattr(searching, "FIRST_ROWS", 8)
    monkeypatch.setattr(searching, "_ROWS_A_READ", 20)
    monkeypatch.setattr(lists, "FEW_MESSAGES", -1)


def test_search_equals_a_naive_scan_of_the_decoded_text(write_each_database):
    random = Random(4)
    texts = ["".join(random.choices(AWKWARD, k=random.randint(1, 12))) for _ in range(400)]
    rows = [Row(random.choice(WRITERS)(random.choice(SHAPES)(text)), run_id="0") for text in texts]
    workspace = opened(write_each_database([Conversation("0", rows)]))
    inside = st.builds(
        lambda text, at, n: text[at % len(text) :][:n], st.sampled_from(texts), *[st.integers(1, 9)] * 2
    )

    @SEEDED
    @given(st.one_of(inside, TEXTS), CASES)
    @example("role", str)
    @example("tokens", str)
    def check(needle, change_case):
        needle = change_case(needle)
        if fold(needle).strip("0"):  # which every id is
            hits = runner.run(searched(workspace, needle)).hits
            naive = [n for n, text in enumerate(texts) if fold(needle) in fold(text)]
            assert [hit.position for hit in hits] == naive[::-1]
            assert all(fold(needle) in fold(hit.snippet[hit.start : hit.end]) for hit in hits)

    with asyncio.Runner() as runner:
        runner.run(workspace.refresh())
        check()
        runner.run(workspace.close())


def test_the_prefilter_never_drops_a_match(write_each_database):
    workspace = opened(write_each_database())

    @settings(SEEDED, max_examples=800, suppress_health_check=[HealthCheck.too_slow])
    @given(TEXTS, st.integers(0, 9), st.integers(1, 9), st.sampled_from([compact] * 4 + WRITERS))
    def check(text, start, length, write):
        db, q, folded = workspace.source().reader.db, Query(), fold(text) or text
        cell = q.bind(write([text])) + ("::text::jsonb" if db.kind == "postgres" else "")
        prefilter = Prefilter(folded[start % len(folded) :][:length])
        passes = db.scanning.may_hold(cell, prefilter, q)
        if db.kind == "sqlite":
            source = f"(SELECT 1 AS rowid, {cell} AS cell) AS m"
            narrowed = db.scanning.narrowed(range(1, 2), source, "TRUE", ["m.cell"], prefilter, q)
            passes = f"({passes}) AND {narrowed} FROM {source}"
        assert runner.run(db.fetch(q.of(f"SELECT {passes}")))[0][0]

    with asyncio.Runner() as runner:
        runner.run(workspace.refresh())
        check()
        runner.run(workspace.close())


@settings(SEEDED, max_examples=400)
@given(st.lists(st.sampled_from([*"ssfitn- .'ßſﬃﬅİıŉＦ–\u00a0…’\u00ad\u2069\ufe0f", "i\u0307"]), min_size=5))
def test_a_block_passes_wherever_like_would_miss_the_text(pieces):
    stored = "".join(pieces)
    for needle in (fold(stored), fold(stored)[1:-1]):
        likes, passes = Prefilter(needle).block_test()
        assert passes(stored.encode()) or all(like.strip("%") in stored for like in likes)


def test_ordinary_typography_does_not_make_a_block_pass():
    assert not Prefilter("address").block_test().passes("Größe’s ❤\ufe0f — café".encode())


def test_no_character_folds_beyond_those_that_the_prefilter_knows():
    rest = " ".join(map(chr, set(range(sys.maxunicode + 1)).difference(*FOLDED_RANGES)))
    assert fold(rest) == rest


LOOK_ALIKES = [
    *(("Menü", "Menu\u0308"), ("don't", "don’t"), ("10 km", "10\u00a0km"), ("istanbul", "İSTANBUL")),
    *(("ISPARTA", "ısparta"), ('"a" - b...', "“a” – b…"), ("INV-22", "ＩＮＶ\u201122"), ("ガス", "ｶﾞｽ")),
    *(("office", "o\ufb03\u00adce"), ("한글", normalize("NFD", "한글")), ("❤ you", "❤\ufe0f you")),
]


async def test_text_that_looks_the_same_is_found_either_way(write_each_database):
    pairs = [Conversation(str(n), [user(f"<{one}>") for one in pair]) for n, pair in enumerate(LOOK_ALIKES)]
    workspace = opened(write_each_database(pairs))
    await workspace.refresh()
    for number, pair in enumerate(LOOK_ALIKES):
        for needle in pair:
            hits = (await searched(workspace, needle)).hits
            assert {(hit.session_id, hit.snippet[hit.start : hit.end]) for hit in hits} == {
                (str(number), one) for one in pair
            }
    assert places(await searched(workspace, "menu")) == []
    assert places(await searched(workspace, "\u00ad")) == [("8", 1)]
    await workspace.close()


@SEEDED
@given(TEXTS, TEXTS, st.sampled_from([0, 125, 8190]))
def test_a_span_holds_the_match_and_little_more(before, needle, padding):
    text = "ŉ-" * bool(padding) + "-" * padding + before + needle.upper() + "0" + needle
    assert Matcher(needle).matches(text)
    spans = list(Matcher(needle).spans(text))[-3:]
    assert spans
    for start, end in spans:
        assert fold(needle) in fold(text[start:end])
        assert end - start <= 3 * len(fold(needle)) + len(before) + 2 * len(needle)


SHOP = [
    Conversation(
        "parcel-77",
        [
            user(
                "Where is my Straße parcel?",
                image("aW52b2ljZQ=="),
                file("aW52b2ljZQ==", "text/csv", "sums.csv"),
            ),
            assistant(reasoning("ponder"), call("call_x1", "find_parcel", {"zip": 47816}), tokens=(5, 5)),
            tool(
                result("call_x1", "find_parcel", {"photo": "data:image/png;base64,QUJDREVG", "at": "depot"})
            ),
            assistant("Your parcel is at the depot.", tokens=(5, 5), model="google/gemini"),
        ],
        user_id="u_maya",
    ),
    Conversation("other", [user("A parcel for Sam")], user_id="u_sam", at=moment(days=2)),
]


async def test_every_layout_finds_text_reasoning_tools_and_ids(write_any_store):
    expected = {
        "STRASSE": [0],
        "sums.csv": [0],
        "ponder": [1],
        "47816": [1],
        "zip": [1],
        "CALL_X1": [2, 1],
        "find_p": [2, 1],
        "depot": [3, 2],
        "parcel-77": [None],
        **{envelope: [] for envelope in ("toolCallId", "content", "inputTokens", "aW52b2lj", "QUJDREVG")},
    }
    async with opened(write_any_store(SHOP)) as workspace:
        found = {text: [hit.position for hit in (await searched(workspace, text)).hits] for text in expected}
    assert found == expected


async def test_filters(write_memory_store, small_parts):
    async with opened(write_memory_store(SHOP)) as workspace:

        async def found(text="parcel", **filters):
            return [hit.position for hit in (await searched(workspace, text, **filters)).hits]

        assert await found() == [0, 3, None, 2, 1, 0]
        assert await found(user="u_sam") == [0]
        assert await found(role="assistant") == [3, 1]
        assert await found(tool="FIND_parcel") == await found("", tool="find_parcel") == [2, 1]
        assert await found(tool="find") == []
        assert await found(model="gemini") == [3]
        assert await found(since=moment(seconds=1), until=moment(seconds=3)) == [2, 1]


TROUBLE = Conversation(
    "trouble",
    [
        Row(summary("likes cats", 4), run_id="run-alpha"),
        assistant(call("a", "pay"), call("b", "pay"), call("c", "ask")),
        tool(approval("a", "pay", False, "too dear"), answer("c", "ask", size="medium"), denial("b", "pay")),
    ],
    checkpoint=checkpoint("owns a dog", 1),
    failures=[
        Failure({"name": "E", "message": "503 overloaded"}, [user("unsaved words")], run_id="run-beta")
    ],
)


@pytest.mark.parametrize("through", ["tables", "an inspector"])
async def test_summaries_failed_runs_and_run_ids(write_each_database, through):
    target = write_each_database([TROUBLE])
    expected = {
        "cats": [("summary", 0)],
        "dog": [("summary", 1)],
        "too dear": [("message", 2)],
        "medium": [("message", 2)],
        "run-alpha": [("message", 1), ("summary", 0)],
        **{text: [("failure", None)] for text in ("overloaded", "unsaved", "run-beta")},
        **{ours: [] for ours in ("Execution denied", "message", "summarizedThrough")},
    }
    async with opened(target) if through == "tables" else await as_custom_store(target) as workspace:
        for text, hits in expected.items():
            assert [(hit.kind, hit.position) for hit in (await searched(workspace, text)).hits] == hits, text
        assert len((await searched(workspace, "unsaved", role="user")).hits) == 1
        assert not (await searched(workspace, "unsaved", role="tool")).hits


@pytest.mark.parametrize("own_work", [60, 0], ids=["here", "in workers"])
async def test_a_limit_keeps_the_newest_wherever_they_are_stored(
    write_each_database, small_parts, monkeypatch, own_work
):
    monkeypatch.setattr(search_module, "OWN_WORK", own_work)
    hours = Random(1).sample(range(60), 60)
    stored = [Conversation(f"c{hour}", [user("needle")] * 5, at=moment(hours=hour)) for hour in hours]
    newest = [(f"c{hour}", position) for hour in reversed(range(60)) for position in reversed(range(5))]
    target = write_each_database(stored)
    for workspace in (opened(target), await as_custom_store(target)):
        async with workspace:
            for limit in (7, 299, 300):
                results = await searched(workspace, "needle", limit)
                assert places(results) == newest[:limit]
                assert results.body().get("total") == (300 if limit == 300 else None)


async def test_bad_rows_are_searched_as_far_as_they_can_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(row_ranges, "MOST_PARTS", 5)
    odd = {"role": "user", "content": [{"type": "hologram", "label": "needle", "data": "hidden"}]}
    rows = ['{"cut": "a needle', odd, user("needle \ud83d \0"), Row(user("needle"), at="soon"), user("x")]
    path = write_memory(tmp_path / "m.sqlite", [Conversation("bad", rows)])
    with closing(sqlite3.connect(path)) as db, db:
        blob = compact(user("needle")).encode()
        db.execute(
            "UPDATE anvia_memory_messages SET message_json = ?, rowid = 1 << 60 WHERE position = 4", [blob]
        )
    async with opened(path) as workspace:
        assert [hit.position for hit in (await searched(workspace, "needle")).hits] == [4, 2, 1, 0, 3]
        assert places(await searched(workspace, "\ud83d \0")) == [("bad", 2)]
        assert places(await searched(workspace, "hidden")) == []
        assert 3 not in [hit.position for hit in (await searched(workspace, "needle", since=moment())).hits]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le"])
async def test_a_hit_is_found_whatever_shares_its_block_of_rows(tmp_path, encoding):
    rows = [Row(user("hay"), run_id="0") for _ in range(1200)]
    needles = dict.fromkeys((0, 143, 144, 350, 550, 1199), "ｎeedle") | {750: "hay " * 20_000 + "needle"}
    for position, text in needles.items():
        rows[position] = Row(user(text), run_id="0")
    rows[1000] = Row(user("hay"), run_id="needle")
    with closing(
        sqlite3.connect(write_memory(tmp_path / "first.sqlite", [Conversation("0", rows)]))
    ) as first:
        script = "".join(first.iterdump())
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as db, db:
        db.executescript(f"PRAGMA encoding = '{encoding}'; {script}")
        for position, cell in ((349, "CAST(x'fffe' AS TEXT)"), (549, "char(0)")):
            db.execute(f"UPDATE anvia_memory_messages SET message_json = {cell} WHERE position = {position}")
    async with opened(tmp_path / "store.sqlite") as workspace:
        hits = (await searched(workspace, "needle")).hits
    assert {hit.position for hit in hits} == {*needles, 1000}


async def test_large_results_and_images(write_each_database):
    log = "line of a log\n" * 100_000 + "the needle" + " and so on" * 1000
    rows = [
        user("look", image("needle" * 200_000)),
        assistant(call("a", "log")),
        tool(result("a", "log", log)),
    ]
    async with opened(write_each_database([Conversation("big", rows)])) as workspace:
        (hit,) = (await searched(workspace, "needle")).hits
    assert (hit.position, hit.tool, hit.snippet[hit.start : hit.end]) == (2, "log", "needle")
    assert len(hit.snippet) < 210


async def test_a_database_that_stores_bytes_finds_any_script(postgres, store_writer):
    write = store_writer("postgres")
    postgres.sql("CREATE DATABASE bytes ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    write.target = postgres.url("bytes")
    async with opened(write([Conversation("c", [user("Мой ЗАКАЗ 注文")])])) as workspace:
        assert places(await searched(workspace, "заказ 注文")) == [("c", 0)]


async def test_regular_expressions(write_each_database):
    async with opened(write_each_database(SHOP)) as workspace:
        (hit,) = (await searched(workspace, r"^\d{5}$", regex=True)).hits
        assert hit.snippet[hit.start : hit.end] == "47816"
        assert places(await searched(workspace, "PONDER|for s.m", regex=True)) == [
            ("other", 0),
            ("parcel-77", 1),
        ]


@settings(SEEDED, max_examples=500)
@given(
    st.lists(
        st.sampled_from([*"abIks.*+?|()[]^-", r"\.", r"\w", "{0}", "{2}", "{e<=1}", "(?x) "]), max_size=6
    ),
    st.text("aAbıİſ\u212a.-]", max_size=6),
)
def test_the_text_that_a_pattern_requires_is_in_every_match(atoms, text):
    pattern = "".join(atoms)
    try:
        matches = search_pattern.PatternMatcher(pattern).matches(text)
    except StoreError:
        return
    assert not matches or Matcher(required_text(pattern)).matches(text)


def test_a_pattern_is_narrowed_by_its_plain_text():
    assert [required_text(one) for one in (r"\w+@example\.com", "colou?r", "a|b")] == [
        "@example.com",
        "colo",
        "",
    ]


async def test_a_runaway_pattern_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(search_pattern, "SECONDS_A_TEXT", 0.05)
    path = write_memory(tmp_path / "m.sqlite", [Conversation("c", [user("a" * 60 + "!")])])
    async with opened(path) as workspace:
        with pytest.raises(StoreError, match="ran for over"):
            await searched(workspace, "(a|aa)+$", regex=True)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"text": ""}, "nothing to look for"),
        ({"text": "x", "role": "robot"}, "no such role"),
        ({"text": "(", "regex": True}, "not a regular expression"),
        ({"text": "((a{999}){999}){999}", "regex": True}, "repeats more than"),
    ],
)
def test_what_cannot_be_run_is_refused(query, cause):
    with pytest.raises(StoreError, match=cause):
        Search(**query)


def test_the_command():
    body = json_of("search", "inv-2291", "--demo")
    assert body["total"] == 3
    first = body["results"][-1]
    assert (first["sessionId"], first["position"], first["role"]) == ("charged-twice", 0, "user")
    assert first["snippet"][slice(*first["match"])] == "INV-2291"
    assert "total" not in json_of("search", "inv-2291", "--demo", "--limit", "2")
    assert json_of("search", "inv-2291", "--demo", "--until", "2026-12-15")["total"] == 0
    refused = run("search", "x", "--demo", "--since", "03/08/2026")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "the day or the month" in refused.stderr


def test_the_command_names_what_it_skipped_and_prints_text_as_text(tmp_path):
    path = write_memory(tmp_path / "m.sqlite", [Conversation("[b]\x1b[2J", [user("\x1b]0;a needle\x07")])])
    done = run("search", "needle", "--db", path, "--db", tmp_path / "gone.sqlite")
    assert done.returncode == 2
    assert "gone.sqlite: no such file" in done.stderr
    assert "[b]\\u001b[2J" in done.stdout and "\\u001b]0;a needle\\u0007" in done.stdout


def test_the_command_prints_very_many_hits_as_one_document(tmp_path):
    path = write_memory(tmp_path / "m.sqlite", [Conversation("c", [user("needle")] * 1100)])
    body = json_of("search", "needle", "--db", path, "--limit", "0")
    assert ([hit["position"] for hit in body["results"]], body["total"]) == ([*range(1100)][::-1], 1100)


@pytest.mark.parametrize("text", ["C:\\new", '"hi"', "one\ntwo"])
def test_json_in_a_result_of_either_dialect_is_found_as_it_reads(tmp_path, text):
    said = tool(result("0", "read", {"value": f"before {text} after"}))
    path = write_memory(tmp_path / "m.sqlite", [Conversation("c", [said, in_dialect_a(said)])])
    hits = json_of("search", text, "--db", path)["results"]
    assert sorted(hit["position"] for hit in hits) == [0, 1]
    assert all(hit["snippet"][slice(*hit["match"])] == text for hit in hits)
