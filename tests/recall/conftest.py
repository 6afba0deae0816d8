import sqlite3
from contextlib import AsyncExitStack, closing
from datetime import timedelta

import pytest

from sample_data.conversation import moment
from sample_data.writing import iso, write_memory
from studio_tui.core.project.agents import Setup
from studio_tui.core.workspace import Workspace
from studio_tui.recall.scope import Scope
from studio_tui.recall.service import Recall
from tests.support.layouts import ADAPTERS


class World:
    """An agent's store, a place for the index, and a clock that tests move."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.store, self.index = folder / "memory.sqlite", folder / "data" / "recall.sqlite"
        self.now = moment(days=1)
        self.options = ["--db", self.store, "--index", self.index]

    def write(self, *conversations):
        write_memory(self.store, conversations, ADAPTERS["sqlite-checkpoint"].layout)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.store)) as db, db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute(statement, values)

    def clear(self, session_id):
        self.sql("DELETE FROM anvia_memory_sessions WHERE session_id = ?", session_id)

    def rewrite(self, conversation):
        """As an append or a compaction leaves it: the same ref, and a later update time."""
        self.sql("DELETE FROM anvia_memory_sessions WHERE id = ?", conversation.ref)
        self.wait(seconds=1)
        conversation.updated_at = iso(self.now)
        self.write(conversation)

    def wait(self, **time):
        self.now += timedelta(**time)

    async def open(self, setup=None, **options):
        workspace = Workspace(setup or Setup(targets=[self.store]), lambda: self.now)
        await self.stack.enter_async_context(workspace)
        self.recall = await self.stack.enter_async_context(Recall(workspace, self.index, **options))
        return self.recall

    async def indexed(self, *conversations, setup=None, **options):
        if conversations:
            self.write(*conversations)
        await (await self.open(setup, **options)).update()
        return self.recall

    async def texts(self, query, user="ana", tenant=None, agent=None):
        return [hit.text for hit in await self.recall.search(query, Scope(user, tenant, agent))]

    async def chunks(self, **which):
        return (await self.recall.chunks(await self.recall.select(), **which)).items

    async def id_of(self, text):
        return next(chunk.id for chunk in await self.chunks() if chunk.text.startswith(text))

    def index_bytes(self):
        return b"".join(path.read_bytes() for path in self.index.parent.iterdir()).lower()


@pytest.fixture
async def world(tmp_path):
    async with AsyncExitStack() as stack:
        yield World(tmp_path, stack)


@pytest.fixture(autouse=True)
def _own_default_index(tmp_path, monkeypatch):
    monkeypatch.setenv("ANVIA_STUDIO_INDEX", str(tmp_path / "data" / "recall.sqlite"))
