"""The real Anvia: an agent that is stuck answers again, and a busy adapter loses nothing."""

import json
import subprocess
from pathlib import Path

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import user
from sample_data.writing import Layout, write_memory
from tests.core.checks.cases import HI, asks
from tests.support.commands import run
from tests.support.node import require_anvia, run_node, with_real_imports
from tests.support.repairs import shell


def runnable(name, folder):
    require_anvia()
    (folder / name).write_text(with_real_imports(Path(__file__).with_name(name).read_text()))
    return folder / name


@pytest.mark.parametrize(("policy", "applied_by"), [("turn", "agent"), ("message", "shell")])
def test_a_stuck_agent_answers_after_the_repair(tmp_path, policy, applied_by):
    path, script, agent = (
        tmp_path / "memory.sqlite",
        tmp_path / "fix.sql",
        runnable("support_agent.mjs", tmp_path),
    )

    def steps(*some):
        return run_node(agent, path, policy, *some).splitlines()

    suspended, *refusals = steps("Refund INV-1.", "Hello?", "Anyone?")
    assert suspended == "suspended" and [one[:3] for one in refusals] == ["400", "400"]
    assert run("check", "--db", path).returncode == 1

    assert run("repair", "refund", "--db", path, "-o", script).returncode == 0
    assert steps("Still nothing?")[0].startswith("400")
    if applied_by == "shell":
        assert "Repaired 1 conversation." in shell(path, script)
    else:
        assert steps(script) == ["applied"]
    assert run("check", "--db", path).returncode == 0

    refused, reply = steps(script, "Did it work?")
    assert "is repaired already" in refused
    assert reply.startswith("I was told:") and "The outcome of this call is unknown" in reply
    assert run("check", "--db", path).returncode == 0


def test_the_real_adapter_saves_every_message_while_we_read_and_repair(tmp_path):
    chats = [Conversation(f"chat-{n}", [*HI * 10, user("Go"), asks("a"), *HI]) for n in range(30)]
    path, script = (
        write_memory(tmp_path / "memory.sqlite", chats, Layout(has_checkpoint=False)),
        tmp_path / "fix.sql",
    )
    command = ["node", "--no-warnings", runnable("busy_adapter.mjs", tmp_path), path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as adapter:
        assert adapter.stdout.readline() == "writing\n"
        commands = [("check",), ("diff", "chat-0", "chat-1"), ("search", "Hello"), ("repair", "-o", script)]
        statuses = [run(*one, "--db", path, "--json").returncode for one in commands]
        counts = json.loads(adapter.communicate(f"{script}\n", timeout=60)[0])
    assert statuses == [1, 0, 0, 0]
    assert counts["failed"] == 0 and counts["appended"] > 20
    live = "SELECT count(*) FROM anvia_memory_messages WHERE run_id LIKE 'run-%';"
    assert int(shell(path, live)) == 2 * counts["appended"]
    assert run("check", "--db", path).returncode == 0
