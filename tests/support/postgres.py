"""Fixtures for a throwaway PostgreSQL, and for stores in every layout.

`python -m tests.support.postgres COMMAND...` runs a command with such a server's URL in $POSTGRES_URL.
"""

import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.support.layouts import ADAPTERS, POSTGRES_MEMORY, SQLITE_MEMORY, Adapter, write_postgres
from tests.support.server import Server, binaries, throwaway_server

NOT_INSTALLED = "PostgreSQL is not installed: no initdb in `pg_config --bindir`"


def require(installed, reason):
    """Skip a test that lacks a program, except where REQUIRE_POSTGRES=1 says that it must be there."""
    if not installed:
        (pytest.fail if os.environ.get("REQUIRE_POSTGRES") == "1" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def postgres():
    """The server that all tests share. One that stops it or changes its settings starts its own."""
    require(binaries(), NOT_INSTALLED)
    with throwaway_server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    url = postgres.create_database()
    yield url
    postgres.drop_database(url)


@dataclass
class StoreWriter:
    """Call it with conversations to add them to the store. It returns the target, as `--db` takes it."""

    adapter: Adapter
    target: object  # a path or a URL
    server: Server | None = None

    def __call__(self, conversations=()):
        if self.server:
            return write_postgres(self.server, self.target, conversations, self.adapter.layout)
        return str(self.adapter.write_file(self.target, conversations))


@pytest.fixture
def store_writer(request, tmp_path):
    """`store_writer("drizzle")` is a writer for that one layout."""

    def make(name):
        adapter = ADAPTERS[name]
        if adapter.on_postgres:
            return StoreWriter(adapter, *map(request.getfixturevalue, ("postgres_url", "postgres")))
        return StoreWriter(adapter, tmp_path / f"{name}.sqlite")

    return make


@pytest.fixture(params=[adapter.name for adapter in (*SQLITE_MEMORY, *POSTGRES_MEMORY)])
def write_memory_store(request, store_writer):
    """Runs the test once for each layout of agent memory."""
    return store_writer(request.param)


@pytest.fixture(params=list(ADAPTERS))
def write_any_store(request, store_writer):
    """Runs the test once for each layout of agent memory and each version of Studio's store."""
    return store_writer(request.param)


@pytest.fixture(params=["sqlite-checkpoint", "postgres"])
def write_each_database(request, store_writer):
    """Runs the test once on SQLite and once on Postgres."""
    return store_writer(request.param)


def main(command):
    if not command:
        return __doc__
    if not binaries():
        return NOT_INSTALLED
    with throwaway_server() as server:
        return subprocess.run(command, env=os.environ | {"POSTGRES_URL": server.url()}).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
