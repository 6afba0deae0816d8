import gc
import shutil
from typing import NamedTuple

import pytest

from sample_data.conversation import Conversation, moment
from sample_data.messages import assistant, call, result, tool, user
from sample_data.writing import write_memory
from studio_tui.cli.app import run


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _own_index(monkeypatch, tmp_path):
    monkeypatch.setenv("ANVIA_STUDIO_INDEX", str(tmp_path / "index.sqlite"))


@pytest.fixture
def cli(capfd):
    """Runs a command in this process, which is quick enough to try them all. A crash is an exception."""

    def run_here(*arguments):
        with pytest.raises(SystemExit) as ended:
            run([str(one) for one in arguments])
        return Done(ended.value.code or 0, *capfd.readouterr())

    thresholds = gc.get_threshold()
    yield run_here
    gc.unfreeze()
    gc.set_threshold(*thresholds)


@pytest.fixture(scope="session")
def _many(tmp_path_factory):
    turns = [user("Where is it?"), assistant(call("c", "track", {})), tool(result("c", "track", "Leeds"))]
    turns.append(assistant("In Leeds.", tokens=(2, 1)))
    chats = (Conversation(f"chat-{n}", turns, user_id="u", at=moment(minutes=n)) for n in range(2000))
    return write_memory(tmp_path_factory.mktemp("many") / "memory.sqlite", chats)


@pytest.fixture
def many(_many, tmp_path):
    """2,000 sound conversations: enough for worker processes to start."""
    return shutil.copy(_many, tmp_path / "memory.sqlite")
