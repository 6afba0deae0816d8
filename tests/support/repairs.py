"""Plans repairs, and runs their scripts as people would: in the real shells, with their defaults."""

import os
import shutil
import subprocess
from pathlib import Path

from studio_tui.core.checks import CheckQuery, StoreCheck
from studio_tui.core.project.agents import Setup
from studio_tui.core.repair import plan_repairs
from studio_tui.core.workspace import Workspace
from tests.support.postgres import require


def is_url(target):
    return "://" in str(target)


def shell(target, script, env=None):
    """All that `sqlite3` or `psql` prints for a script."""
    program = ["psql", "-X", "-At"] if is_url(target) else ["sqlite3", "-init", os.devnull]
    require(shutil.which(program[0]), f"{program[0]} is not installed")
    done = subprocess.run(
        [*program, str(target)],
        input=(script.read_text() if isinstance(script, Path) else script).encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | (env or {}),
        timeout=120,
    )
    return done.stdout.decode(errors="replace")


async def planned(target, **query):
    async with Workspace(Setup(targets=[str(target)])) as workspace:
        return await plan_repairs(workspace, CheckQuery(**query))


async def repair(target, **query):
    """Plan it and apply it."""
    plan = await planned(target, **query)
    printed = shell(target, plan.script("repair.sql"))
    assert ("Repaired" if plan.repairs else "nothing to change") in printed, printed
    return plan


async def histories(target):
    """By session id."""
    async with Workspace(Setup(targets=[str(target)])) as workspace:
        reader = workspace.source().reader
        return {one.conversation.session_id: one for one in await reader.histories(await reader.refs())}


async def errors(target, provider=None):
    async with Workspace(Setup(targets=[str(target)])) as workspace:
        check = StoreCheck(workspace, CheckQuery(provider=provider))
        return [one async for some in check.steps() for one in some if one.severity == "error"]
