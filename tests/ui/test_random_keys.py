"""Whatever is pressed, clicked or resized, and however fast, nothing breaks. Set SEEDS for a longer run."""

import asyncio
import os
import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from textual import events

import sample_data
from sample_data.conversation import Conversation, Failure
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from studio_tui.core.setup import choose_setup
from tests.support.screens import running
from tests.support.writer import append, connect

KEYS = [
    *"jjjkkgGhlllnNeE123456oOyzxrFLPTidDawwW+mmmmStpfcuRs/?:[",
    "enter",
    "enter",
    "escape",
    "escape",
    "escape",
]
KEYS += ["tab", "shift+tab", "pagedown", "pageup", "up", "down", "backspace", "ctrl+r"]
NAMES = {"/": "slash", "?": "question_mark", ":": "colon", "+": "plus", "[": "left_square_bracket"}
SIZES = [(20, 5), (80, 24), (100, 30), (200, 50), (3, 2)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
async def test_random_keys(seed, tmp_path, monkeypatch):
    project = shutil.copytree(Path(sample_data.__file__).parent, tmp_path / "project")
    monkeypatch.chdir(project)
    turns = [user("a \x1b[/b] \ud83d"), assistant("| a |\n|-|\n| b |\n```py\n語\n```"), "{", user("")] * 40
    odd = [
        Conversation("[/x]", turns, metadata="{", updated_at="never"),
        Conversation("", failures=[Failure("")]),
    ]
    write_memory(project / "memory.sqlite", odd)
    chance = random.Random(seed)
    async with running(choose_setup()) as screen:
        app = screen.app
        for _ in range(250):
            roll = chance.random()
            if roll < 0.03:
                await screen.pilot.resize_terminal(*chance.choice(SIZES))
            elif roll < 0.1:
                kind = chance.choice(
                    [events.MouseDown, events.Click, events.MouseScrollUp, events.MouseScrollDown]
                )
                x, y = chance.randrange(app.size.width), chance.randrange(app.size.height)
                app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
            elif roll < 0.12:
                with closing(connect(project / "memory.sqlite")) as db:
                    append(db) if roll < 0.11 else db.execute(
                        "DELETE FROM anvia_memory_messages WHERE rowid % 9 = 0"
                    )
            else:
                key = chance.choice(KEYS)
                app.post_message(events.Key(NAMES.get(key, key), key if len(key) == 1 else None))
            await asyncio.sleep(chance.choice([0, 0, 0.002, 0.02]))
        await screen.settle()
        assert app.is_running
