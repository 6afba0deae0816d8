"""Signals, full disks, closed pipes and stores that hang, with the installed command."""

import fcntl
import io
import os
import resource
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import user
from tests.support.commands import COMMAND, answer, run
from tests.support.proxy import delayed
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")


def workers_of(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # its thread has ended
            children = listing.read_text().split()
            found += [int(one) for one in children if b"workers" in Path(f"/proc/{one}/cmdline").read_bytes()]
    return found


def freeze_a_worker(pid):
    """The job cannot end now, however fast the machine is."""
    worker = wait_until(lambda: workers_of(pid))[0]
    os.kill(worker, signal.SIGSTOP)
    return worker


def is_full(pipe):
    """Whether less than one write's room is left. Elsewhere than on Linux, a pipe holds at least 16 kB."""
    waiting = int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
    return waiting > (65536 if sys.platform == "linux" else 16384) - 2 * io.DEFAULT_BUFFER_SIZE


def started(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([COMMAND, *map(str, arguments)], **pipes)


@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("job", [["check"], ["recall", "index"]], ids=" ".join)
def test_a_signal_ends_a_command_and_its_workers(many, job, number):
    with started(*job, "--db", many) as process:
        worker = freeze_a_worker(process.pid)
        process.send_signal(number)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 128 + number)
    assert not Path(f"/proc/{worker}").exists()


@linux_only
def test_a_killed_worker_is_an_error_and_not_a_clean_bill(many):
    with started("check", "--db", many) as process:
        os.kill(freeze_a_worker(process.pid), signal.SIGKILL)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.count("\n")) == (2, 1)
    assert "a worker process ended early" in errors


@linux_only
@pytest.mark.parametrize(("keys", "stop", "status"), [("c", signal.SIGTERM, 143), ("Ri", signal.SIGHUP, 129)])
def test_a_signal_ends_the_screen_in_the_middle_of_a_job(many, keys, stop, status):
    with Terminal([COMMAND, "--db", str(many)]) as terminal:
        terminal.until("In Leeds.")
        terminal.send(keys)
        worker = wait_until(lambda: terminal.burst(0.002) and workers_of(terminal.pid))[0]
        os.kill(worker, signal.SIGSTOP)
        terminal.child.kill(stop)
        assert terminal.exit_status() == status
        assert terminal.is_restored
        assert b"Traceback" not in terminal.output
    assert not Path(f"/proc/{worker}").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_command_whose_reader_has_stopped_reading(many, number):
    with started("export", "--db", many) as process:
        process.stdout.read(1)
        wait_until(lambda: is_full(process.stdout))
        process.send_signal(number)
        assert process.wait(timeout=60) == 128 + number
        assert process.stderr.read() == ""


@pytest.mark.parametrize(
    "command", [["export"], ["conversations", "--limit", "0"], ["search", "Leeds", "--limit", "0", "--json"]]
)
def test_a_closed_pipe_ends_a_command_quietly(many, command):
    with started(*command, "--db", many) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait(timeout=60)) == ("", 141)


def little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


def test_an_export_without_room_keeps_the_older_file(many, tmp_path):
    older = tmp_path / "all.json"
    older.write_text("older")
    done = run("export", "--db", many, "-o", older, "--force", preexec_fn=little_room)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Free some space" in done.stderr
    assert (sorted(tmp_path.iterdir()), older.read_text()) == ([older, many], "older")


def test_indexing_without_room_goes_on_later(many, tmp_path):
    index, other = ("--db", many, "--index", tmp_path / "a"), ("--db", many, "--index", tmp_path / "b")
    done = run("recall", "index", *index, preexec_fn=little_room)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    totals = []
    for options in (index, other):
        answer("recall", "index", *options)
        totals.append(answer("recall", "list", *options)["total"])
    assert totals[0] == totals[1] >= 2000


HANGING = """
import sys, threading
from studio_tui import Agent, Studio
class Hanging:
    def list_conversations(self, limit, user_id=None):
        return [{"ref": "stuck-one", "updatedAt": "2026-01-01T00:00:00Z", "messageCount": 1}]
    def get_conversation(self, ref):
        open(sys.argv[1], "w").close()
        threading.Event().wait()
raise SystemExit(Studio([Agent(id="a", memory=Hanging())]).run())
"""


def test_a_custom_store_that_hangs_does_not_hold_up_exit(tmp_path):
    with Terminal([sys.executable, "-c", HANGING, str(tmp_path / "hangs")]) as terminal:
        terminal.until("Hanging")
        wait_until((tmp_path / "hangs").exists)
        terminal.send("q")
        assert terminal.exit_status() == 0
        assert terminal.is_restored


def test_the_screen_quits_while_postgres_hangs_in_a_scan(store_writer):
    url = store_writer("postgres")([Conversation("chat", [user("Where is it?")])])
    with delayed(url) as proxy, Terminal([COMMAND, "--db", proxy.url]) as terminal:
        terminal.until("Where is it?")
        proxy.is_silent = True
        terminal.send("u")
        terminal.until("By model")
        wait_until(lambda: proxy.lost_requests)
        terminal.send("q")
        assert terminal.exit_status() == 0
        assert terminal.is_restored
        assert b"Traceback" not in terminal.output
