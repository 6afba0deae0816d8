"""The Memory screen, by keys and by mouse."""

import sqlite3
from contextlib import closing

import pytest

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import assistant, call, result, tool, user
from sample_data.writing import write_memory
from tests.support.screens import SMALL, running
from tests.support.writer import append, connect

CHATS, LONG = 450, 900


def numbered(length):
    return [(assistant if n % 2 else user)(f"message {n}.") for n in range(length)]


@pytest.fixture
def db(tmp_path):
    """The newest conversation is long. Each of the others has a user of its own."""
    path = tmp_path / "memory.sqlite"
    chats = [
        Conversation(f"chat-{n}", numbered(2), user_id=f"u{n}", ref=f"r{n}", at=moment(minutes=-n))
        for n in range(1, CHATS)
    ]
    write_memory(path, [*chats, Conversation("long", numbered(LONG), ref="long")])
    return path


def change(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql)


def write(path, ref, *texts):
    with closing(connect(path)) as connection:
        append(connection, ref, texts)


async def test_it_opens_on_the_newest_conversation_at_its_end(db):
    async with running(db) as screen:
        assert screen.app.focused.id == "conversations"
        assert f"Conversations {CHATS}" in screen.text
        assert f"Users {CHATS}" in screen.text
        assert screen.cursor_line("#conversations").startswith("long")
        assert screen.cursor_line("#conversation") == f"message {LONG - 1}."


async def test_rails_have_no_caps(db):
    async with running(db) as screen:
        await screen.press("G")
        assert screen.cursor_line("#conversations").startswith(f"chat-{CHATS - 1} ")
        assert f"chat-{CHATS - 1} · u{CHATS - 1}" in screen.text
        await screen.press("h", "G", "k")
        assert "Conversations 1 " in screen.text
        assert f"chat-{CHATS - 2} · u{CHATS - 2}" in screen.text
        await screen.press("g", "j")
        assert "─ long · " in screen.text


async def test_filtering_a_rail_and_clearing_it_keeps_the_selection(db):
    async with running(db) as screen:
        await screen.press("slash")
        await screen.type("CHAT-33")
        await screen.press("enter", "j")
        assert "Conversations 11 /CHAT-33" in screen.text
        await screen.press("escape")
        assert f"Conversations {CHATS} ─" in screen.text
        assert screen.cursor_line("#conversations").startswith("chat-330 ")
        await screen.press("slash")
        await screen.type("%")
        assert "Esc clears this" in " ".join(screen.text_of("#conversations").split())
        await screen.press("escape")
        assert f"Conversations {CHATS} ─" in screen.text


async def test_it_opens_at_a_user_or_a_conversation(db):
    async with running(db, user="u321") as screen:
        assert screen.cursor_line("#users").startswith("u321 ")
        assert "chat-321 · u321" in screen.text
    async with running(db, ref="r222") as screen:
        assert screen.cursor_line("#conversations").startswith("chat-222 ")
        assert "chat-222 · u222" in screen.text
    async with running(db, user="nobody") as screen:
        assert "nobody has no conversations" in screen.text
        assert f"Conversations {CHATS}" in screen.text


async def test_paging_shows_every_message_in_order(tmp_path):
    write_memory(
        tmp_path / "m.sqlite", [Conversation("long", [Row(user("first"), position=40), *numbered(150)])]
    )
    async with running(tmp_path / "m.sqlite") as screen:
        await screen.press("l", "g")
        seen = []
        while "message 149." not in seen:
            lines = (line[1:].strip() for line in screen.text_of("#conversation").split("\n"))
            seen += [line for line in lines if line.startswith("message") and line not in seen]
            await screen.press("pagedown")
        assert seen == [f"message {n}." for n in range(150)]


async def test_changing_tab_keeps_the_message_in_view(db):
    async with running(db) as screen:
        await screen.press("l", "slash")
        await screen.type("message 400.")
        await screen.press("enter")
        for key, shown in [
            ("2", "#400"),
            ("3", "400  user"),
            ("4", "399"),
            ("6", "Ref"),
            ("5", "#400"),
            ("1", "#400"),
        ]:
            await screen.press(key)
            assert shown in screen.cursor_line("#conversation"), key


async def test_find_goes_both_ways_around_the_end_and_opens_folds(tmp_path):
    calls = assistant(call("c", "look_up", {"q": "x"}))
    hidden = tool(result("c", "look_up", {"rows": ["filler"] * 80 + ["NEEDLE in a result"]}))
    write_memory(
        tmp_path / "m.sqlite",
        [Conversation("c", [user("a needle"), *numbered(600), calls, hidden, user("end")])],
    )
    async with running(tmp_path / "m.sqlite") as screen:
        await screen.press("l", "slash")
        await screen.type("Needle")
        lines = []
        for key in ("enter", "n", "n", "N"):
            await screen.press(key)
            lines.append(screen.cursor_line("#conversation"))
        assert lines == ["a needle", '"NEEDLE in a result"'] * 2
        await screen.press("slash")
        await screen.type("absent")
        await screen.press("enter")
        assert "No match for “absent”." in screen.text


async def test_enter_unfolds_and_folds_and_refresh_keeps_that():
    async with running() as screen:
        await screen.press("l", "g", "j", "j", "j", "j", "enter")
        assert screen.cursor_line("#conversation") == "▾ reasoning"
        await screen.press("j", "r")
        assert screen.cursor_line("#conversation") == "I need the order's state first."
        await screen.press("enter")
        assert screen.cursor_line("#conversation").startswith("▸ reasoning")
        await screen.press("3", "enter")
        assert '"position": 1' in screen.text


async def test_failed_runs_are_in_their_place_and_e_steps_through_them(tmp_path):
    failures = [
        Failure({"message": f"503 number {n}"}, [user(f"lost {n}")], at=moment(seconds=n + 0.5))
        for n in (3, 200)
    ]
    write_memory(tmp_path / "m.sqlite", [Conversation("c", numbered(300), failures=failures)])
    async with running(tmp_path / "m.sqlite") as screen:
        await screen.press("6", "e")
        text = screen.text_of("#conversation")
        assert text.index("message 3.") < text.index("503 number 3") < text.index("message 4.")
        assert "input was not saved" in screen.cursor_line("#conversation")
        await screen.press("e")
        assert "503 number 200" in screen.text
        await screen.press("E")
        assert "503 number 3" in screen.text


async def test_a_conversation_of_only_a_failed_run(tmp_path):
    write_memory(tmp_path / "m.sqlite", [Conversation("c", failures=[Failure('"boom"', [user("Hello?")])])])
    async with running(tmp_path / "m.sqlite") as screen:
        assert "input: Hello?" in screen.text
        for key in "234":
            await screen.press(key)
            assert "are stored." in screen.text


async def test_refresh_keeps_the_selection_filter_tab_and_scroll(db):
    async with running(db) as screen:
        await screen.press("slash")
        await screen.type("l")
        await screen.press("enter", "l", "3", "g", "pagedown", "j", "j")
        before = screen.text_of("#conversation")
        write(db, "long", "more", "and more")
        write(db, "later", "hi", "hello")
        await screen.press("r")
        assert "Conversations 2 /l" in screen.text
        assert f"{LONG + 2} messages" in screen.text
        assert screen.cursor_line("#conversations").startswith("long")
        assert screen.text_of("#conversation") == before


async def test_refresh_shows_a_row_that_was_mended_by_hand(db):
    async with running(db) as screen:
        change(db, "UPDATE anvia_memory_messages SET message_json = replace(message_json, '899.', 'mended')")
        await screen.press("r")
        assert screen.cursor_line("#conversation") == "message mended"


async def test_follow_sticks_to_the_end_only_from_the_end(db):
    async with running(db) as screen:
        await screen.press("F")
        write(db, "long", "new question", "new answer")
        await screen.until("new answer")
        await screen.press("l", "k", "k", "k")
        place = screen.text_of("#conversation")
        write(db, "long", "unseen question", "unseen answer")
        write(db, "newcomer", "hi", "hello")
        await screen.until("newcomer")
        await screen.until(f"{LONG + 4} messages")
        assert screen.text_of("#conversation") == place
        assert screen.cursor_line("#conversations").startswith("long")


async def test_follow_still_sticks_to_the_end_after_its_last_line_has_wrapped(db):
    write(db, "long", "a question", "word " * 20 + "finally")
    async with running(db, size=(200, 50)) as screen:
        await screen.press("F")
        await screen.pilot.resize_terminal(80, 24)
        await screen.until("finally")
        write(db, "long", "new question", "new answer")
        await screen.until("new answer")


async def test_a_new_theme_repaints_the_screen_on_show():
    async with running(theme="light") as screen:
        expected = screen.drawn[:-1]  # less the notice
    async with running() as screen:
        await screen.press("T")
        assert screen.drawn[:-1] == expected


async def test_a_cleared_conversation_gives_a_notice_and_its_neighbour(db):
    async with running(db) as screen:
        change(db, "DELETE FROM anvia_memory_sessions WHERE id = 'r1'")
        await screen.press("j")
        assert "has been cleared" in screen.text_of("#conversation")
        await screen.press("r")
        assert "chat-1 has been cleared." in screen.text
        assert "chat-2 · u2" in screen.text


async def test_a_file_that_goes_and_comes_back(db):
    async with running(db) as screen:
        db.rename(db.with_name("away"))
        await screen.press("r")
        assert "no such file" in screen.text
        assert f"message {LONG - 1}." in screen.text
        write_memory(db, [Conversation("fresh", numbered(2), ref="long")])
        await screen.press("r")
        assert "was replaced" in screen.text
        assert "─ fresh · " in screen.text


async def test_an_unavailable_source_says_why_and_the_others_work(db, tmp_path):
    async with running(tmp_path / "gone.sqlite", db) as screen:
        assert "─ long · " in screen.text
        await screen.press("h", "h", "k")
        assert "no such file" in " ".join(screen.text_of("#conversation").split())
        await screen.press("r", "j")
        assert "─ long · " in screen.text


async def test_an_empty_store_says_what_to_do(tmp_path):
    write_memory(tmp_path / "m.sqlite", [])
    async with running(tmp_path / "m.sqlite") as screen:
        assert "No conversations yet" in screen.text
        await screen.press("F")
        write(tmp_path / "m.sqlite", "first", "hi", "the first answer")
        await screen.until("the first answer")


async def test_copy_takes_what_the_tab_shows(db):
    async with running(db) as screen:
        copied = []
        for keys in (["y"], ["l", "y"], ["2", "y"], ["6", "j", "j", "y"]):
            await screen.press(*keys)
            copied.append(screen.app.clipboard)
        assert copied[:2] == ["long", "message 899."]
        assert copied[2].startswith('{\n  "role": "assistant"')
        assert copied[3] == '["long",null]'


async def test_on_a_small_screen_every_pane_can_be_reached(db):
    async with running(db, size=SMALL) as screen:
        seen = []
        for _ in range(4):
            titles = {"Sources": "Sources 1", "Conversations": "Conversations 4", "Transcript": "Transcript"}
            seen.append([name for name, title in titles.items() if title in screen.text])
            await screen.press("tab")
        rails = ["Sources", "Conversations"]
        assert seen == [["Conversations", "Transcript"], ["Transcript"], rails, rails]


async def test_zoom(db):
    async with running(db) as screen:
        await screen.press("h", "z")
        assert "Sources" not in screen.text
        assert "Transcript" not in screen.text
        await screen.press("escape")
        assert "Sources" in screen.text


async def test_the_mouse(db):
    async with running(db) as screen:
        await screen.pilot.click("#conversations", offset=(3, 4))
        await screen.settle()
        assert "chat-2 · u2" in screen.text
        await screen.pilot.click(offset=(screen.text.split("\n")[2].index("Records"), 2))
        await screen.settle()
        await screen.pilot.click("#conversation", offset=(5, 1))
        await screen.settle()
        assert '"position": 0' in screen.text
        assert screen.app.focused.id == "conversation"


async def test_help_and_the_palette_come_from_the_bindings():
    async with running(size=(140, 60)) as screen:
        await screen.press("question_mark")
        assert all(
            words in screen.text for words in ("Next finding", "Follow live", "Down a page", "Search:")
        )
        await screen.press("escape", "colon")
        await screen.type("ledger")
        await screen.press("enter")
        assert "4 responses" in screen.text


async def test_the_same_screen_on_every_kind_of_store(write_any_store):
    exchange = [user("Where is it?"), assistant(call("c", "track")), tool(result("c", "track", "Porto"))]
    async with running(write_any_store([Conversation("one", exchange, user_id="ana")])) as screen:
        assert all(
            words in screen.text for words in ("Conversations 1", "ana · 3 messages", "track", "→ Porto")
        )


async def test_giving_up_a_filter_goes_back_to_where_the_user_was(db):
    async with running(db) as screen:
        for typed in ("nothing", "chat-4"):
            await screen.press("g", "j", "j", "slash")
            await screen.type(typed)
            await screen.press("escape")
            assert "chat-2 · u2" in screen.text


async def test_a_scan_that_does_not_follow_says_when_it_is_out_of_date(db):
    async with running(db) as screen:
        await screen.press("u", "F")
        assert "● following" in screen.text
        write(db, "long", "more", "and more")
        await screen.until("changed · r reads again")
        await screen.press("r")
        assert "● following" in screen.text


async def test_an_error_goes_when_following_sees_the_file_come_back(db):
    async with running(db) as screen:
        await screen.press("F")
        away = db.rename(db.with_name("away"))
        await screen.until("no such file")
        write(away, "long", "back", "and back again")
        away.rename(db)
        await screen.until("and back again")
        assert "no such file" not in screen.text


@pytest.mark.parametrize(
    ("tab", "text", "line"),
    [
        ("1", "STRAßE 7", "Hauptstraße 7"),
        ("1", "overloaded", "overloaded"),
        ("2", '"content": "haupt', "Hauptstraße 7"),
        ("3", "straße", "Hauptstraße 7"),
        ("4", "1,234", "1,234"),
        ("4", "noted", "Noted"),
        ("4", "301", "301"),
        ("4", "Dec 01 09:05:01", "09:05:01"),
        ("5", "straße", "Hauptstraße 7"),
    ],
)
async def test_find_reaches_deep_into_a_long_conversation_in_every_tab(tmp_path, tab, text, line):
    messages = [*numbered(300), user("Hauptstraße 7"), assistant("Noted", tokens=(1234, 1)), *numbered(300)]
    failure = Failure('"overloaded"', at=moment(minutes=1))
    chat = Conversation("c", messages, failures=[failure])
    async with running(write_memory(tmp_path / "m.sqlite", [chat])) as screen:
        await screen.press("l", tab)
        assert line not in screen.text_of("#conversation").partition("\n\n")[2]
        await screen.press("slash")
        await screen.type(text)
        await screen.press("enter")
        assert line in screen.cursor_line("#conversation")


async def test_find_says_when_it_starts_over():
    async with running() as screen:
        await screen.press("l", "slash")
        await screen.type("slate")
        await screen.press("enter", "n")
        assert "Went on" not in screen.text
        await screen.press("n")
        assert "Went on from the start." in screen.text


async def test_a_heavy_message_is_folded_in_the_messages_tab_and_can_be_found(tmp_path):
    write_memory(tmp_path / "m.sqlite", [Conversation("c", [user("word " * 300_000 + "needle")])])
    async with running(tmp_path / "m.sqlite") as screen:
        await screen.press("l", "2")
        assert screen.cursor_line("#conversation") == "▸ message (1.5 MB)"
        await screen.press("slash")
        await screen.type("needle")
        await screen.press("enter")
        assert "needle" in screen.cursor_line("#conversation")


@pytest.mark.parametrize(
    ("stored", "typed", "marked"),
    [("Maß: Hauptstraße 1", "STRASSE", "straße"), ("ß HAUPTSTRASSE 1", "straße", "STRASSE")],
)
async def test_find_marks_a_match_whose_other_case_is_longer(tmp_path, stored, typed, marked):
    async with running(write_memory(tmp_path / "m.sqlite", [Conversation("c", [user(stored)])])) as screen:
        await screen.type(["l", "slash", *typed, "enter"])
        assert [one.text for line in screen.drawn for one in line if one.style.reverse] == [marked]
