"""Tries an installed `anvia-studio`, away from the checkout: `python -m tests.installed COMMAND`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from studio_tui.ui.navigation import SCREENS
from tests.support.terminal import Terminal


def try_out(command, folder):
    os.chdir(folder)
    os.environ["ANVIA_STUDIO_INDEX"] = str(folder / "index.sqlite")
    (folder / "data").mkdir()
    write_memory(
        folder / "data/anvia-memory.sqlite", [Conversation("mine", [user("Hi"), assistant("Hello")])]
    )

    with Terminal([command, "tui", "--db", "data/anvia-memory.sqlite"]) as terminal:
        terminal.until("Conversations 1", "Hello")
    with Terminal([command, "--demo"]) as terminal:
        terminal.until("Conversations 16", "the gift wrap")
        for screen in reversed(SCREENS.values()):
            terminal.send(screen.key + "\t" * 2 * (screen.title == "Search") + "?")
            terminal.until("Esc closes")
            terminal.send("?")
            terminal.until_screen(lambda text: "Esc closes" not in text and "Reading…" not in text)
        assert b"internal error" not in terminal.output
        terminal.send("\x03")
        assert terminal.exit_status() == 0

    subprocess.run([command, "recall", "index", "--demo"], check=True, stdout=subprocess.DEVNULL)
    search = [command, "recall", "search", "fruity coffee", "--user", "u_maya", "--demo", "--json"]
    assert json.loads(subprocess.check_output(search))["results"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try_out(sys.argv[1], Path(scratch))
