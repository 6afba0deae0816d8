"""The screens when a store is not what it was a moment ago, or is not there at all."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from sample_data.conversation import Conversation, moment
from sample_data.messages import assistant, call, user
from sample_data.writing import write_memory
from stores import StoreError
from studio_tui import Agent, Studio
from studio_tui.core.views import survey
from studio_tui.ui.navigation import SCREENS
from tests.support.screens import Driver, running
from tests.support.writer import append, connect

GONE = "no longer stored"


def numbered(length):
    return [
        assistant(f"reply {n}.", tokens=(10, 1)) if n % 2 else user(f"prompt {n}.") for n in range(length)
    ]


def change(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


async def test_a_mark_stays_with_its_source(tmp_path):
    """A repaired copy has the same refs and times as its original."""
    newest = Conversation("newest", numbered(2), at=moment(days=1))
    broken = Conversation("twin", [user("Hi"), assistant(call("c", "t")), user("Well?")], ref="twin")
    sound = replace(broken, messages=[user("Hi"), assistant("Hello"), user("Well?")])
    paths = (
        write_memory(tmp_path / "a.sqlite", [newest, broken]),
        write_memory(tmp_path / "b.sqlite", [newest, sound]),
    )
    async with running(*paths) as screen:
        marked = ["✗" in screen.text_of("#conversations")]
        for keys in ("hhj", "k"):
            await screen.press(*keys)
            marked.append("✗" in screen.text_of("#conversations"))
        assert marked == [True, False, True]


def failing_while(is_down, read):
    async def wrapper(*arguments, **options):
        if is_down:
            raise StoreError("store", "the connection was lost")
        return await read(*arguments, **options)

    return wrapper


@pytest.mark.parametrize(
    ("read", "keys", "pane", "shown"),
    [
        ("page", ["G"], "#conversations", "chat-299 "),
        ("records", ["l", *["pageup"] * 14], "#conversation", "prompt"),
    ],
    ids=["a list", "a conversation"],
)
async def test_a_page_that_failed_is_asked_for_again_at_the_next_key(tmp_path, read, keys, pane, shown):
    chats = [Conversation(f"chat-{n}", numbered(2 if n else 600), at=moment(days=-n)) for n in range(300)]
    is_down = []
    async with running(write_memory(tmp_path / "m.sqlite", chats)) as screen:
        reader = screen.app.workspace.source().reader
        setattr(reader, read, failing_while(is_down, getattr(reader, read)))
        is_down.append(True)
        await screen.press(*keys)
        assert "the connection was lost" in screen.text and screen.cursor_line(pane) == "…"
        is_down.clear()
        await screen.press("j")
        assert shown in screen.text_of(pane) and screen.cursor_line(pane) != "…"


@pytest.mark.parametrize("agents", [[], [Agent(id="forgetful")]], ids=["no agents", "no memory"])
async def test_with_no_sources_every_screen_opens_and_memory_says_what_to_do(agents):
    async with Studio(agents).app().run_test(size=(120, 30)) as pilot:
        screen = Driver(pilot)
        await screen.settle()
        assert "✗" in screen.text_of("#conversation") and "Reading…" not in screen.text
        for entry in SCREENS.values():
            await screen.press(entry.key, "tab", "tab", *"jeoyxM2r", "enter", "slash")
            await screen.type("a")
            await screen.press("enter", "escape", "escape")
        assert screen.app.is_running


@pytest.mark.parametrize(
    ("script", "notice"),
    [
        ("", None),
        ("DELETE FROM anvia_memory_messages WHERE position < 4", GONE),
        (
            "UPDATE anvia_memory_messages SET created_at = '2026-12-09T00:00:00.000Z',"
            """ message_json = '{"role":"system","content":"They said prompt 2."}' WHERE position = 2""",
            GONE,
        ),
        ("DELETE FROM anvia_memory_sessions WHERE session_id = 'c'", "has been cleared"),
    ],
    ids=["unchanged", "deleted", "replaced by a summary", "cleared"],
)
async def test_a_hit_that_has_since_gone_says_so(tmp_path, script, notice):
    path = write_memory(
        tmp_path / "m.sqlite", [Conversation("c", numbered(8)), Conversation("other", [user("Hi")])]
    )
    async with running(path) as screen:
        await screen.press("f")
        await screen.type([*"prompt 2.", "enter"])
        change(path, script)
        await screen.press("enter")
        assert (notice or "q quit") in screen.text


async def test_following_reads_what_is_new_and_the_whole_only_now_and_then(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "WHOLE_READ_SHARE", 1e-6)
    path = write_memory(tmp_path / "m.sqlite", [Conversation("long", numbered(3000), ref="long")])
    async with running(path, follow=True) as screen:
        await screen.sees("16,500 tokens")
        read = []
        monkeypatch.setattr(survey, "check_conversations", lambda *_: read.append("all"))
        reader = screen.app.workspace.source().reader
        records = reader.records
        reader.records = lambda ref, positions, **rest: (
            read.append(len(positions)) or records(ref, positions, **rest)
        )
        with closing(connect(path)) as db:
            append(db, "long", ["more", "and more"])
        await screen.sees("3,002 messages · ≥ 16,500 tokens")
        assert "all" not in read and sum(read) < 500


async def test_following_finds_a_new_fault_in_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "WHOLE_READ_SHARE", 0.2)
    path = write_memory(tmp_path / "m.sqlite", [Conversation("long", numbered(3000), ref="long")])
    async with running(path, follow=True) as screen:
        with closing(connect(path)) as db:
            append(db, "long", [" ", "Pardon?"])
        await screen.sees("empty-content")
