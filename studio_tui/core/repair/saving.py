"""Writes a plan's scripts. They quote stored messages, so they are as private as an export."""

import os
from contextlib import ExitStack
from pathlib import PurePath

from stores import StoreError
from studio_tui.core.export.destination import new_file
from studio_tui.core.repair.plan import RepairPlan
from studio_tui.core.text.paths import expanded
from studio_tui.core.workspace import Workspace


def check_names(file: str | None, undo_file: str | None) -> None:
    if "-" in (file, undo_file):
        raise StoreError(
            "-", "a script is only written to a file", "Name one, and review it before you run it."
        )
    if file and undo_file and full_path(file) == full_path(undo_file):
        raise StoreError(file, "the repair and its undoing cannot share a file", "Give them two names.")


def save_scripts(
    plan: RepairPlan,
    workspace: Workspace,
    file: str | None,
    undo_file: str | None,
    *,
    overwrite: bool = False,
) -> None:
    """If either file is refused, neither is written."""
    with ExitStack() as files:
        for name, is_undo in ((file, False), (undo_file, True)):
            if name is not None:
                opened = files.enter_context(new_file(name, workspace, overwrite))
                opened.write(plan.script(full_path(name), undo=is_undo).encode())


def undo_name(file: str) -> str:
    """`repair.undo.sql` for `repair.sql`."""
    suffix = PurePath(file).suffix
    return f"{file.removesuffix(suffix)}.undo{suffix}"


def full_path(typed: str) -> str:
    """The agent that runs a script has a working directory of its own."""
    return os.path.realpath(expanded(typed))
