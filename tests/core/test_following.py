"""A follower of a conversation whose rows are added, deleted and rewritten."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation
from sample_data.messages import user
from sample_data.writing import write_memory
from stores.models.memory import Ends, History
from stores.models.record import Record
from studio_tui.core.conversation.following import Follower
from studio_tui.core.conversation.thread import TAIL
from tests.support.commands import COMMAND
from tests.support.scans import opened
from tests.support.screens import running
from tests.support.writer import append, connect

REWRITE = """UPDATE anvia_memory_messages SET message_json = '{"role":"user","content":"rewritten"}'"""


def chat(length):
    return Conversation("chat", [user(f"old {number}") for number in range(length)], ref="chat")


@pytest.mark.parametrize(
    ("form", "said"), [([], "#2 to #3 have been deleted"), (["--json"], '"removed": [2, 3]')]
)
def test_the_command_prints_what_was_written_over_a_deleted_tail(tmp_path, form, said):
    path = write_memory(tmp_path / "memory.sqlite", [chat(4)])
    command = [COMMAND, "messages", "chat", "--db", path, "--follow", *form]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following,
        closing(connect(path)) as db,
    ):
        try:
            for words, change in [
                ("old 3", lambda: db.execute("DELETE FROM anvia_memory_messages WHERE position >= 2")),
                (said, lambda: append(db, "chat", ["new 2", "new 3"])),
                ("new 3", lambda: db.execute(f"{REWRITE} WHERE position = 3")),
                ("rewritten", lambda: None),
            ]:
                assert any(words in line for line in following.stdout)
                change()
        finally:
            following.kill()


async def test_the_screen_shows_a_row_that_was_rewritten_in_place(tmp_path):
    path = write_memory(tmp_path / "memory.sqlite", [chat(4)])
    async with running(path) as screen:
        await screen.press("F")
        await screen.until("old 3")
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f"{REWRITE} WHERE position = 3")
        await screen.until("rewritten")
        assert "#3 has been deleted or replaced." in screen.text


async def test_every_store_tells_the_ends_of_a_conversation(write_any_store):
    target = write_any_store([full := Conversation("a", [user("Hi")] * 3), empty := Conversation("b")])
    async with opened(target) as workspace:
        reader = workspace.source().reader
        refs = {one.session_id: one.ref for one in (await reader.page()).items}
        assert await reader.ends(refs[full.session_id]) == Ends(range(3), [])
        assert await reader.ends(refs[empty.session_id]) == Ends(range(0), [])
        assert await reader.ends("gone") is None


class ListReader:
    """A conversation that is a list of texts. It counts the records that are read."""

    def __init__(self, texts):
        self.texts, self.read = texts, 0

    async def ends(self, ref):
        return Ends(range(len(self.texts)), [])

    async def records(self, ref, positions):
        found = [
            Record(at, "user", stored_text=text) for at, text in enumerate(self.texts) if at in positions
        ]
        self.read += len(found)
        return found


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 90), st.integers(0, 90), st.integers(0, TAIL)), max_size=8))
async def test_the_changes_add_up_to_the_conversation_and_cost_only_their_size(edits):
    reader, shown = ListReader([f"first {number}" for number in range(1000)]), {}
    follower = Follower(reader, History(chat(0), []))
    for step, (popped, pushed, rewritten) in enumerate([(0, 0, 0), *edits]):
        if rewritten:
            reader.texts[-rewritten] = f"rewritten {step}"
        reader.texts[len(reader.texts) - popped :] = [f"{step} {number}" for number in range(pushed)]
        reader.read = 0
        change = await follower.look()
        for position in change.removed:
            del shown[position]
        for body in map(Record.body, change.added.records):
            assert shown.setdefault(body["position"], body) is body
        assert [shown[position]["raw"] for position in sorted(shown)] == reader.texts
        assert not step or reader.read <= 6 * (TAIL + popped + pushed)
