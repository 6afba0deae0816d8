"""The installed command in a real pty."""

import base64
import os
import re
import signal
import string
import sys
import termios
import time
from pathlib import Path

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from studio_tui.ui.typeahead import DOUBLE_CLICK_SECONDS
from tests.support.commands import COMMAND
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE_SECONDS, wait_until

READY = "Conversations 16", "the gift wrap stay the same"


WITH_LONGER_LIMITS = """
from studio_tui.ui import typeahead
typeahead.LONGEST_WAIT_SECONDS, typeahead.DOUBLE_CLICK_SECONDS = 30, 600
from studio_tui.cli import main; main()
"""


def demo(ready=READY, patient=False, **options):
    """A `patient` one keeps keys waiting, and takes two clicks as a double one, however busy the machine."""
    command = [sys.executable, "-c", WITH_LONGER_LIMITS] if patient else [COMMAND]
    terminal = Terminal([*command, "--demo"], **options)
    terminal.until(*ready)
    return terminal


def test_browse_copy_and_quit():
    with demo(patient=True) as terminal:
        terminal.send("/teiki\ry")  # in one burst, as over a slow link
        terminal.until("Conversations 1 /teiki", "teiki-bin · u_keiko")
        terminal.until("to the terminal's clipboard")
        copied = base64.b64decode(re.search(rb"\x1b]52;c;(.*?)\x07", terminal.output)[1])
        assert re.fullmatch(rb"[0-9a-f-]{36}", copied)
        terminal.send("q")
        assert terminal.exit_status() == 0
        assert terminal.is_restored


def test_nothing_is_sent_while_idle_even_when_following_or_typing():
    with demo() as terminal:
        terminal.send("F/")
        terminal.until("following", "Filter the conversations", "5,334", "✗")
        terminal.until_silent(2.5)


@pytest.mark.parametrize(("stop", "status"), [("\x03", 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_the_terminal_is_always_restored(stop, status):
    with demo() as terminal:
        terminal.send(stop) if isinstance(stop, str) else terminal.child.kill(stop)
        assert terminal.exit_status() == status
        assert terminal.is_restored
        assert termios.tcgetattr(terminal.child.child_fd)[3] & termios.ECHO


@pytest.mark.parametrize("before", [None, signal.SIGCONT], ids=["at once", "after SIGCONT"])
@pytest.mark.parametrize("wrapper", [(), ("setsid", "--wait")], ids=["with SIGHUP", "without"])
def test_it_ends_when_the_connection_drops(before, wrapper):
    script = "import os; print('pid', os.getpid(), flush=True); from studio_tui.cli import main; main()"
    with Terminal([*wrapper, sys.executable, "-c", script, "--demo"]) as terminal:
        terminal.until(*READY)
        pid = int(re.search(rb"pid (\d+)", terminal.output)[1])
        if before:
            os.kill(pid, before)
            terminal.send("n")
            terminal.until("Nothing to find yet")
        terminal.child.ptyproc.fileobj.close()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while is_running(pid):
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
                pytest.fail("it outlived its terminal")
            time.sleep(0.05)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("before", ["", ":"], ids=["a screen", "a dialog"])
def test_it_comes_back_from_the_shell_whole(before):
    with Terminal(["bash", "--norc", "-i"], env={"PS1": "ready> "}) as terminal:
        terminal.send(f"{COMMAND} --demo\r")
        terminal.until(*READY)
        terminal.send(before)
        terminal.until("Type a few letters" if before else "q quit")
        terminal.send("\x1a")
        terminal.until("Stopped")
        terminal.send("clear; fg\r")
        terminal.until_screen(lambda screen: all(text in screen for text in ("Sources 3", "Users 7")))
        terminal.send("\x03")
        wait_until(lambda: terminal.burst(0) and terminal.output.count(b"ready> ") == 3)
        terminal.send("echo status $?\r")
        terminal.until("status 0")


def test_it_survives_a_tiny_window():
    with demo() as terminal:
        terminal.resize(20, 5)
        terminal.send("l4k?")
        terminal.until("Keys")
        terminal.send("?1h")
        terminal.resize(120, 40)
        terminal.until(*READY[:1], "Users 7")


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "xterm", "COLORTERM": ""}])
def test_few_colours_use_only_the_terminals_own(env):
    with demo(env=env, size=(80, 24)) as terminal:
        codes = {
            code for found in re.findall(rb"\x1b\[([\d;]*)m", terminal.output) for code in found.split(b";")
        }
        forbidden = (
            range(30, 39) if "NO_COLOR" in env else (30, 37, 38)
        )  # black or white may be the background
        assert not {str(code).encode() for code in (*forbidden, *range(40, 49))} & codes
        assert "▌gift-before" in terminal.text


def test_stored_escape_sequences_never_reach_the_terminal(tmp_path):
    hostile = "\x1b]0;pwned\x07\x9b2J\u202e[/x] [link=https://example.test]y[/link] \ud83d"
    chat = Conversation(
        "\x1b]0;pwned\x07", [user(hostile), assistant(hostile)], user_id="[/u]\x1b]0;pwned\x07"
    )
    write_memory(tmp_path / "m.sqlite", [chat])
    with Terminal([COMMAND, "tui", "--db", str(tmp_path / "m.sqlite")], env={"LC_ALL": "C"}) as terminal:
        terminal.until(r"\u001b]0;pwned\u0007\u009b2J\u202e[/x]", r"y[/link] \ud83d")
        tabs = '"role"', "Preview", "1 response", "The model gets", "Scope key"
        for key, shown in zip("23456", tabs, strict=True):
            terminal.send(key)
            terminal.until(shown)
        assert not re.search(rb"\x1b\]0;pwned|\x1b\]8;|\xc2\x9b|\xe2\x80\xae|internal error", terminal.output)


def test_a_crash_shows_no_password_and_does_not_exit_0():
    script = """
from studio_tui import Agent, Studio
from studio_tui.ui.app import StudioApp
def crash(self):
    url = "redis://u:" + "hunter" + "2@host"
    raise RuntimeError(f"at {url}")
StudioApp.action_theme = crash
raise SystemExit(Studio([Agent(id="a", memory="redis://u:" + "hunter" + "2@host")]).run())
"""
    with Terminal([sys.executable, "-c", script]) as terminal:
        terminal.until("unknown scheme")
        terminal.send("T")
        assert terminal.exit_status() == 1
        assert terminal.is_restored
        assert b"RuntimeError" in terminal.output
        assert b"hunter2" not in terminal.output


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("je", "▌  ✗ unanswered-call · error · #3"),
        ("cG\r6", '["standing-order","u_idris","northside-cafe"]'),
        ("fINV-2291\r\r", "charged-twice · u_sam · 7 messages"),
        ("u3\r", "year-end-statement · u_lena · 16 messages"),
        ("jlg", "▌user · #0"),
    ],
)
def test_keys_in_one_burst_do_what_they_do_one_by_one(keys, shown):
    with demo(patient=True) as terminal:
        terminal.send(keys)
        terminal.until(shown)


def test_esc_alone_is_a_key_and_an_arrow_is_not_esc():
    with demo() as terminal:
        terminal.send("?")
        terminal.until("Esc closes")
        terminal.send("\x1b[B")
        terminal.until("▌  1-6 ")
        assert "Esc closes" in terminal.text
        terminal.send("\x1b")
        terminal.until_screen(lambda screen: "Esc closes" not in screen)


def test_bytes_that_are_no_utf_8_do_not_end_it():
    with demo() as terminal:
        os.write(terminal.child.child_fd, b"/caf\xe9 ")  # as a Latin-1 terminal sends it
        terminal.until("caf\ufffd")


@pytest.mark.parametrize(
    ("key", "shown", "back"), [(":", "Commands", "\x1b"), ("?", "Esc closes", "?"), ("s", "Counts", "m")]
)
def test_coming_back_to_a_screen_paints_it_whole_only_once(key, shown, back):
    with demo() as terminal:
        terminal.until("5,334")
        terminal.send(key)
        terminal.until(shown)
        start = len(terminal.output)
        terminal.send(back)
        terminal.until_screen(lambda screen: shown not in screen)
        terminal.send("n")
        terminal.until("Nothing to find yet")
        assert terminal.output[start:].count(b"Pipelines") == 1


def test_a_prompt_does_not_paint_the_whole_screen():
    with demo() as terminal:
        terminal.send("/")
        terminal.until("Filter the conversations")
        terminal.send("\x1b")
        terminal.until("q quit")
        start = len(terminal.output)
        for key, shown in (("/", "Filter the conversations"), ("\x1b", "q quit")):
            terminal.send(key)
            terminal.until(shown)
        assert b"Pipelines" not in terminal.output[start:]


@pytest.mark.parametrize("keys", ["q\r", "q?", "q/", "qx", "qu", "\x03:"])
def test_keys_that_come_with_quit_are_dropped(keys):
    with demo() as terminal:
        terminal.send(keys)
        assert terminal.exit_status() == 0
        assert b"Traceback" not in terminal.output


def test_esc_counts_when_it_comes_in_one_packet_with_other_keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with demo() as terminal:
        terminal.send("x")
        terminal.until("Export")
        terminal.send("\x1bj\r/abc\x1b\x1bu")
        terminal.until("Tokens")
    assert not list(tmp_path.iterdir())


def test_enter_does_not_overtake_a_paste():
    with demo() as terminal:
        terminal.send("/")
        terminal.until("Filter the conversations")
        terminal.send("\x1b[200~teiki\x1b[201~\r")
        terminal.until("Conversations 1 /teiki")


@pytest.mark.parametrize("opening", ["/", "l/", "f", "f\t", "u/", "c/", "S/", "R2", ":"])
def test_every_character_can_be_typed_in_every_field(opening):
    with demo(size=(200, 40)) as terminal:
        terminal.send(f"{opening}q{string.punctuation}q")
        terminal.until_screen(lambda screen: f"q{string.punctuation}q" in screen)


def click(column, row):
    return f"\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m"


@pytest.mark.parametrize(
    ("burst", "shown"),
    [
        ("S\x1bu", "By model"),
        (f"{click(52, 1)}quota\r", "No hits"),
        (f"S{click(10, 10)}", "Restock Guji Highlands ·"),
        (":search\rquota\r", "No hits"),
    ],
    ids=["Esc to Memory", "a click on a screen", "a click after a key", "the palette"],
)
def test_what_comes_in_one_packet_is_done_in_order(burst, shown):
    with demo(patient=True) as terminal:
        terminal.send(burst)
        terminal.until(shown)


def click_on(terminal, words):
    """At their last place on the screen."""
    places = [(line.index(words), y) for y, line in enumerate(terminal.text.split("\n")) if words in line]
    return click(places[-1][0] + 1, places[-1][1] + 1)


@pytest.mark.parametrize("second_click", ["in the same packet", "once it shows", "much later"])
def test_a_double_click_does_not_answer_the_question_that_it_opens(second_click):
    is_double = second_click != "much later"
    with demo(size=(80, 14), ready=READY[:1], patient=is_double) as terminal:
        terminal.send("Ri")
        terminal.until("active chunks", "indexed just now", "▌2026")
        terminal.send("\r")
        terminal.until("Esc close")
        forget = click_on(terminal, "d forget  o")
        terminal.send(forget * (2 if second_click == "in the same packet" else 1))
        terminal.until("n keep")
        assert click_on(terminal, "y forget") == forget
        if not is_double:
            time.sleep(DOUBLE_CLICK_SECONDS)
        if second_click != "in the same packet":
            terminal.send(forget)
        terminal.send("n3" if is_double else "")
        terminal.until("Nothing is forgotten" if is_double else "is forgotten")


@pytest.mark.parametrize(
    ("typed", "label", "shown"),
    [("/teiki", "Usage", "By model"), ("/teiki", "Ledger", "input tokens"), ("fteiki", "Usage", "By model")],
)
def test_a_click_on_a_label_is_not_typed_into_a_field(typed, label, shown):
    with demo() as terminal:
        terminal.send(typed)
        terminal.until_screen(lambda screen: re.search(r"(/|Text +)teiki ", screen))
        terminal.send(click_on(terminal, label))
        terminal.until_screen(lambda screen: shown in screen)
        terminal.send("m" if typed[0] == "/" else "f")
        terminal.until_screen(lambda screen: re.search(r"(/|Text +)teiki ", screen))


def test_an_enter_typed_before_the_first_paint_counts():
    with Terminal([COMMAND, "--demo"]) as terminal:
        terminal.send(":usage\r")
        terminal.until("By model")


def test_keys_after_a_short_export_wait_for_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with demo(patient=True) as terminal:
        terminal.send("x\x15a.md\rjx\x15b.md\rq")
        assert terminal.exit_status() == 0
    assert (tmp_path / "a.md").read_text() != (tmp_path / "b.md").read_text()


def double_click(terminal, words, first_effect):
    """The second click comes when the first has shown its effect."""
    place = click_on(terminal, words)
    terminal.send(place)
    terminal.until(first_effect)
    terminal.send(place)


def test_a_double_click_does_not_replace_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.md").write_text("mine")
    with demo(patient=True) as terminal:
        terminal.send("x\x15mine.md")
        terminal.until("mine.md")
        double_click(terminal, "Enter export", "exists. Enter again")
        terminal.send("\x12")
        terminal.until("[x] mask")
    assert (tmp_path / "mine.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("model", "first_effect"),
    [("gpt-5 ", "By conversation"), ("claude-sonnet", "▌claude-sonnet")],
    ids=["selected", "not selected"],
)
def test_a_double_click_on_a_row_opens_one_level(model, first_effect):
    with demo(patient=True) as terminal:
        terminal.send("u")
        terminal.until("By model", "Usage unavailable")  # its last row, as Memory names the model too
        double_click(terminal, model, first_effect)
        terminal.send("n")
        terminal.until("By conversation", "Nothing to find yet")


def test_a_click_on_a_notice_only_dismisses_it():
    with demo() as terminal:
        hidden = click_on(terminal, "q quit")
        terminal.send("n")
        terminal.until("Nothing to find yet")
        terminal.send(hidden)
        terminal.until("q quit")
        terminal.send("u")
        terminal.until("By model")
