"""Custom stores, with the examples of docs/custom-stores.md run as they stand."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sample_data.messages import assistant, user
from stores import MemoryInspector
from studio_tui import Agent
from studio_tui.core.project.agents import Setup
from studio_tui.core.workspace import Workspace
from tests.support.commands import answer
from tests.support.screens import running
from tests.support.terminal import Terminal

PAGE = (Path(__file__).parent.parent / "docs/custom-stores.md").read_text()
STORE, LINE, ENTRY_POINT, SNAPSHOT_TEST = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def example(tmp_path, monkeypatch):
    (tmp_path / "chats").mkdir()
    (tmp_path / "chats/welcome.jsonl").write_text(LINE)
    (tmp_path / "folder_store.py").write_text(STORE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("stop", "status"), [("q", 0), (signal.SIGTERM, 143)])
def test_the_example_opens_the_inspector(example, stop, status):
    with Terminal([sys.executable, "folder_store.py"]) as terminal:
        terminal.until("support memory", "folder · 1 agent", "welcome · ana", "Hello there")
        terminal.send(stop) if stop == "q" else terminal.child.kill(stop)
        assert terminal.exit_status() == status
        assert terminal.is_restored


def test_an_installed_package_adds_a_scheme(example):
    installed = example / "folder_store-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: folder-store\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        ENTRY_POINT.replace("project.entry-points.", "").replace('"', "")
    )
    options = {"env": {"PYTHONPATH": str(example)}}
    assert answer("messages", "welcome", "--db", "folder://chats", **options)["messages"] == [
        user("Hello there")
    ]
    assert answer("search", "THERE", "--db", "folder://chats", **options)["total"] == 1


def test_the_snapshot_example_passes_until_the_data_changes(example, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # else its mismatch lands in our own report
    (example / "test_view.py").write_text(SNAPSHOT_TEST)

    def status(*options):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q", *options], capture_output=True
        ).returncode

    assert (status("--snapshot-update"), status()) == (0, 0)
    (example / "chats/welcome.jsonl").write_text(LINE.replace("Hello", "Goodbye"))
    assert status() == 1


class Remote:
    def __init__(self):
        self.messages = [user("Hi"), assistant("Hello", tokens=(3, 1)), {"role": "critic"}]

    async def list_conversations(self, limit, user_id):
        return [{"ref": 7, "updated_at": "2026-08-03T11:00:00+02:00", "message_count": len(self.messages)}]

    async def get_conversation(self, ref):
        assert ref == 7  # refs are handed back as they were given
        return {"messages": self.messages}


async def test_two_methods_serve_every_tab_and_follow():
    store = Remote()
    assert isinstance(store, MemoryInspector)
    async with running(Setup([Agent("a", memory=store), Agent("b", memory=store)])) as screen:
        assert all(words in screen.text for words in ("Shared agent memory", "─ 7 · ", "unknown role"))
        for key, words in [
            ("2", '"role"'),
            ("3", "Preview"),
            ("4", "4 total"),
            ("5", "Hello"),
            ("6", "09:00:00"),
        ]:
            await screen.press(key)
            assert words in screen.text
        await screen.press("1", "F")
        store.messages.append(user("One more"))
        await screen.until("One more")


class Failing(Remote):
    def list_conversations(self, limit, user_id):
        raise ConnectionError("no route to redis://u:hunter2@host")


class Wrong(Remote):
    def list_conversations(self, limit, user_id):
        return [{"ref": "x"}]


@pytest.mark.parametrize(
    ("store", "reason"),
    [
        (object(), "has no inspector"),
        (Failing(), "raised ConnectionError"),
        (Wrong(), "updatedAt: Field required"),
    ],
)
async def test_a_store_that_cannot_be_inspected_is_unavailable(store, reason):
    async with Workspace(Setup([Agent("a", memory=store)])) as workspace:
        body = workspace.source().body()
    assert not body["available"]
    assert reason in body["reason"]
    assert "hunter2" not in body["reason"]
