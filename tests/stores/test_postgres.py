"""Postgres as it is deployed: URLs, roles, TLS, a pooler, a replica, and a network that fails."""

import asyncio
import os
import secrets
import shutil
import subprocess
import sys
import traceback
from contextlib import asynccontextmanager
from urllib.parse import quote, urlsplit

import pytest

from sample_data.conversation import Conversation, Failure
from sample_data.messages import assistant, user
from stores import StoreError
from stores.db.query import Query
from stores.discovery import store_for
from stores.sql.reader import SqlReader
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.project.agents import Setup
from studio_tui.core.running.workers import map_reader
from studio_tui.core.workspace import Workspace
from tests.support.layouts import write_postgres
from tests.support.postgres import NOT_INSTALLED, require
from tests.support.proxy import delayed
from tests.support.server import binaries, free_port, throwaway_server
from tests.support.services import make_certificate, pgbouncer, pgbouncer_program, replica_of
from tests.support.waiting import wait_until

FIRST = Conversation("first", [user("Hello"), assistant("Hi")], failures=[Failure({"message": "503"})])
SECOND = Conversation("second")
OURS = "FROM pg_stat_activity WHERE application_name = 'anvia-studio' AND datname = current_database()"


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


@pytest.fixture
def url(postgres, postgres_url):
    return write_postgres(postgres, postgres_url, [FIRST])


@pytest.fixture
def role(postgres, url):
    """`role(grants)` makes a role, named `{role}` in the grants, and gives its URL."""

    def make(grants="GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}", password="secret"):
        name = f"role_{secrets.token_hex(4)}"
        postgres.sql(f"CREATE ROLE {name} LOGIN PASSWORD $${password}$$; {grants.format(role=name)}", url)
        return url.replace(f"postgres:{postgres.password}", f"{name}:{password}")

    return make


@asynccontextmanager
async def opened(target):
    store = store_for(target)
    try:
        yield store
    finally:
        await store.close()


async def reader_of(store):
    return (await store.inspect()).memories[0]


async def sessions_in(reader):
    return sorted(one.session_id for one in (await reader.page()).items)


async def sessions_at(target):
    async with opened(target) as store:
        return await sessions_in(await reader_of(store))


async def refusal(target):
    """All that could be printed of the error."""
    with pytest.raises(StoreError) as caught:
        await sessions_at(target)
    assert caught.value.hint
    return "".join(traceback.format_exception_only(caught.value))


async def value(store, sql):
    return (await store.db.fetch(Query(sql)))[0][0]


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


@pytest.mark.parametrize(
    "parameters",
    [
        "schema=public&connection_limit=1&pool_timeout=20&connect_timeout=10&socket_timeout=5",
        "pgbouncer=true&statement_cache_size=0&supa=base-pooler.x",
        "sslmode=disable&application_name=shop&options=-c%20search_path%3Dother,public",
        "ssl=false&uselibpqcompat=true&channel_binding=prefer&keepalives=1&",
        "sslmode=prefer&sslaccept=accept_invalid_certs",
        "",
    ],
)
async def test_urls_from_node_projects_connect(url, parameters):
    assert await sessions_at(f"{url}?{parameters}") == ["first"]


async def test_every_way_to_name_a_server_reaches_it(postgres, url, monkeypatch, tmp_path):
    login, database, port = f"postgres:{postgres.password}", urlsplit(url).path[1:], postgres.port
    folder = str(postgres.folder)
    for target in [
        url.replace("postgresql:", "postgres:"),
        f"postgres://{login}@{quote(folder, safe='')}:{port}/{database}",
        f"postgres://{login}@localhost:{port}/{database}?host={folder}",
        f"postgres://{login}@/{database}?host={folder}&port={port}",
        f"postgres://127.0.0.1:{port}?user=postgres&password={postgres.password}&dbname={database}",
        f"postgres://{login}@127.0.0.1:{free_port()},127.0.0.1:{port}/{database}",
    ]:
        assert await sessions_at(target) == ["first"], target

    (tmp_path / ".pgpass").write_text(f"*:*:*:{login}\n")
    (tmp_path / ".pgpass").chmod(0o600)
    assert await sessions_at(url.replace(login, "postgres")) == ["first"]
    (tmp_path / ".pgpass").unlink()

    variables = {"HOST": "127.0.0.1", "PORT": port, "USER": "postgres", "DATABASE": database}
    for name, setting in (variables | {"PASSWORD": postgres.password}).items():
        monkeypatch.setenv(f"PG{name}", str(setting))
    assert await sessions_at("postgres://") == ["first"]
    assert store_for("postgres://").identity == store_for(url).identity


@pytest.mark.parametrize("password", ["p@ss/w#rd:1", "50%off?", "12/pässwörd [x]+&="])
async def test_a_password_works_encoded_or_pasted_as_it_is(role, password):
    pasted = role(password=password)

    assert await sessions_at(pasted) == ["first"]
    assert await sessions_at(pasted.replace(password, quote(password, safe=""))) == ["first"]


async def test_refusals_name_the_cause_and_never_the_password(postgres, url):
    wrong = url.replace(postgres.password, "hunter2")
    for target, cause in [
        (wrong, "password authentication failed"),
        (f"{url}?password=hunter2", "password authentication failed"),
        (url.replace(f":{postgres.password}", ""), "password"),
        (f"{url}_missing", "does not exist"),
        (wrong.replace(f":{postgres.port}/", f":{free_port()}/"), "connection refused"),
        (f"{wrong}?host={postgres.folder}/missing", "no server is listening"),
        (f"{wrong}?sslmode=require", "does not offer TLS"),
        (f"{wrong}?ssl=true", "does not offer TLS"),
        (f"{wrong}?target_session_attrs=hunter2", "settings are invalid"),
        (postgres.url(), "no memory tables"),
    ]:
        said = (await refusal(target)).replace("attrs=hunter2", "")
        assert cause in said.rpartition("***")[2]
        assert "hunter2" not in said
        assert postgres.password not in said


async def test_a_role_that_may_only_select_can_read_everything(role):
    async with opened(role()) as store:
        reader = await reader_of(store)
        (history,) = await reader.histories([FIRST.ref])
        size = await reader.size()

        assert (len(history.records), len(history.failures)) == (2, 1)
        assert size.bytes > 0
        assert await reader.version()


async def test_a_role_sees_only_the_tables_that_it_may_read(role):
    async with opened(
        role("GRANT SELECT ON anvia_memory_sessions, anvia_memory_messages TO {role}")
    ) as store:
        (history,) = await (await reader_of(store)).histories([FIRST.ref])
        assert (len(history.records), history.failures) == (2, [])

    said = await refusal(role("GRANT SELECT ON anvia_memory_sessions TO {role}"))
    assert "may not read public.anvia_memory_errors, public.anvia_memory_messages" in said


async def test_row_security_that_hides_every_row_is_not_an_empty_store(postgres, url, role):
    target = role()
    postgres.sql("ALTER TABLE anvia_memory_sessions ENABLE ROW LEVEL SECURITY", url)
    assert "row-level security" in await refusal(target)

    postgres.sql("CREATE POLICY everyone ON anvia_memory_sessions FOR SELECT USING (true)", url)
    assert await sessions_at(target) == ["first"]


async def test_a_role_with_one_connection_is_enough(role):
    target = role("ALTER ROLE {role} CONNECTION LIMIT 1; GRANT pg_read_all_data TO {role}")
    async with opened(target) as store:
        reader = await reader_of(store)

        assert await asyncio.gather(*(sessions_in(reader) for _ in range(6))) == [["first"]] * 6


async def test_even_a_superuser_cannot_write(url):
    async with opened(url) as store:
        with pytest.raises(StoreError, match="read-only transaction"):
            await store.db.fetch(Query("DELETE FROM anvia_memory_sessions"))

        assert await sessions_in(await reader_of(store)) == ["first"]


async def test_no_transaction_stays_open_while_idle_and_no_connection_after_closing(postgres, url):
    async with opened(url) as store:
        await (await reader_of(store)).size()
        await until(lambda: postgres.sql(f"SELECT DISTINCT state {OURS}", url) == "idle")
    await until(lambda: postgres.sql(f"SELECT count(*) {OURS}", url) == "0")


async def test_a_run_of_queries_does_not_hold_up_a_migration(postgres, url):
    async with opened(url) as store:
        reader = await reader_of(store)
        await reader.page()
        change = "SET lock_timeout = '10s'; ALTER TABLE anvia_memory_sessions ADD COLUMN note text"
        migration = asyncio.ensure_future(asyncio.to_thread(postgres.sql, change, url))
        while not migration.done():
            assert await sessions_in(reader) == ["first"]
        await migration


async def test_reads_take_few_round_trips(url, monkeypatch):
    for name in ("LINGER", "LONGEST_TRANSACTION"):  # so that a busy machine adds no transaction
        monkeypatch.setattr(f"stores.db.postgres.connection.{name}", 60)
    with delayed(url) as proxy:
        async with opened(f"{proxy.url}?connection_limit=1") as store:
            reader = await reader_of(store)
            for read, most in [(reader.version, 1), (reader.page, 1), (lambda: reader.outline(FIRST.ref), 3)]:
                await read()
                before = proxy.round_trips
                await read()
                assert proxy.round_trips - before <= most


async def test_a_launch_takes_ten_round_trips(url, monkeypatch):
    for name in ("LINGER", "LONGEST_TRANSACTION"):
        monkeypatch.setattr(f"stores.db.postgres.connection.{name}", 60)
    with delayed(url) as proxy:
        async with Workspace(Setup(targets=[proxy.url])) as workspace:
            (newest,) = (await workspace.source().reader.page(limit=100)).items
            thread = await Thread.open(workspace.source(), newest.ref, at_end=True)
            await thread.load(0, 1)
            assert proxy.round_trips <= 10
            assert (thread.get(1).message.text, len(thread.failures)) == ("Hi", 1)


@pytest.mark.parametrize("heavy_at", [0, 150, 199])
async def test_the_records_that_come_with_an_outline_are_the_stored_ones(postgres, url, heavy_at):
    messages = [user(secrets.token_hex(150_000 if number == heavy_at else 4)) for number in range(200)]
    write_postgres(postgres, url, [long := Conversation("long", messages)])
    async with Workspace(Setup(targets=[url])) as workspace:
        thread = await Thread.open(workspace.source(), long.ref, at_end=True)
        assert bool(thread.get(199)) == (heavy_at != 199)
        await thread.load(0, 199)
        assert [thread.get(index) for index in range(200)] == await thread.source.reader.records(
            long.ref, range(200), media=False
        )


@pytest.mark.parametrize(
    ("limit", "parameters", "spare"), [(1, "", 0), (7, "", 3), (-1, "?connection_limit=2", 1)]
)
async def test_a_scan_keeps_within_the_connections_that_are_allowed(role, limit, parameters, spare):
    target = (
        role(f"ALTER ROLE {{role}} CONNECTION LIMIT {limit}; GRANT pg_read_all_data TO {{role}}") + parameters
    )
    async with Workspace(Setup(targets=[target])) as workspace:
        source = workspace.source()
        assert await source.store.db.spare_connections() == spare
        found = map_reader(source, SqlReader.outline, [FIRST.ref] * 8)
        assert [outline.conversation.ref async for outline in found] == [FIRST.ref] * 8


async def test_a_slow_query_is_stopped_on_the_server(postgres, url):
    async with opened(f"{url}?statement_timeout=200") as store:
        with pytest.raises(StoreError, match="statement timeout"):
            await value(store, "SELECT pg_sleep(50)")
        assert await value(store, "SELECT 1") == 1


@pytest.mark.parametrize("closes_at_once", [False, True])
async def test_cancelling_a_read_stops_its_query(postgres, url, closes_at_once):
    sleeping = f"SELECT count(*) {OURS} AND wait_event = 'PgSleep'"
    async with opened(url) as store:
        read = asyncio.create_task(value(store, "SELECT pg_sleep(50)"))
        await until(lambda: postgres.sql(sleeping, url) == "1")
        read.cancel()
        if not closes_at_once:
            assert await asyncio.gather(*(value(store, f"SELECT {n}") for n in range(5))) == [0, 1, 2, 3, 4]
    wait_until(lambda: postgres.sql(sleeping, url) == "0")


async def test_partitioned_messages_are_one_table(postgres, url):
    postgres.sql(
        """CREATE TABLE parts (LIKE anvia_memory_messages) PARTITION BY HASH (position);
        CREATE TABLE part_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE part_1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO parts SELECT * FROM anvia_memory_messages; DROP TABLE anvia_memory_messages""",
        url,
    )
    async with opened(url) as store:
        reader = await reader_of(store)

        assert (await reader.size()).messages == 2
        assert await store.db.extent(reader.layout.messages.table) == range(1)


async def test_nothing_leaks_through_pgbouncer_to_another_client(postgres, url):
    require(pgbouncer_program(), "PgBouncer is not installed")
    state = """SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements),
        string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings"""
    with pgbouncer(postgres) as port:
        pooled = url.replace(f":{postgres.port}/", f":{port}/")
        before = postgres.sql(state, pooled)
        async with opened(f"{pooled}?pgbouncer=true") as store:
            reader = await reader_of(store)
            await asyncio.gather(reader.histories([FIRST.ref, SECOND.ref]), reader.users(), reader.size())
            with pytest.raises(StoreError):
                await value(store, "SELECT 1 / 0")

            assert await asyncio.to_thread(postgres.sql, state, pooled) == before
            await asyncio.to_thread(write_postgres, postgres, pooled, [SECOND])
            assert await sessions_in(reader) == ["first", "second"]
        assert postgres.sql(state, pooled) == before
        assert "authentication failed" in await refusal(pooled.replace(postgres.password, "wrong"))


@pytest.fixture
def own_server():
    require(binaries(), NOT_INSTALLED)
    with throwaway_server() as server:
        write_postgres(server, server.url(), [FIRST])
        yield server


async def test_a_read_replica_is_read_and_followed(own_server):
    with replica_of(own_server) as replica:
        async with opened(replica.url()) as store:
            reader = await reader_of(store)
            version = await reader.version()
            assert await value(store, "SELECT pg_is_in_recovery()")

            write_postgres(own_server, own_server.url(), [SECOND])
            await until(lambda: replica.sql("SELECT count(*) FROM anvia_memory_sessions") == "2")

            assert await reader.version() != version
            assert await sessions_in(reader) == ["first", "second"]


async def test_a_stopped_server_is_an_error_and_a_restarted_one_recovers(own_server):
    async with opened(own_server.url()) as store:
        before = await store.inspect()
        reader = before.memories[0]
        await asyncio.to_thread(own_server.stop)
        with pytest.raises(StoreError, match="connection refused"):
            await reader.page()

        own_server.start()

        assert await sessions_in(reader) == ["first"]
        assert (await store.inspect()).incarnation != before.incarnation


async def test_a_dropped_connection_is_replaced(postgres, url):
    async with opened(url) as store:
        reader = await reader_of(store)
        for _ in range(3):
            await reader.size()
            postgres.sql(f"SELECT pg_terminate_backend(pid) {OURS}", url)

            assert await sessions_in(reader) == ["first"]


@pytest.mark.parametrize("in_transaction", [False, True])
async def test_a_connection_is_replaced_between_the_servers_goodbye_and_its_closing(
    postgres, url, in_transaction, monkeypatch
):
    for name in ("LINGER", "LONGEST_TRANSACTION") * in_transaction:
        monkeypatch.setattr(f"stores.db.postgres.connection.{name}", 60)
    with delayed(url) as proxy:
        proxy.closing_delay = 60
        async with opened(proxy.url) as store:
            reader = await reader_of(store)
            await reader.page()
            await asyncio.to_thread(postgres.sql, f"SELECT pg_terminate_backend(pid, 5000) {OURS}", url)

            assert await sessions_in(reader) == ["first"]


async def test_a_silent_server_is_an_error_until_it_answers_again(url):
    with delayed(url) as proxy:
        async with opened(f"{proxy.url}?connect_timeout=1&statement_timeout=500") as store:
            reader = await reader_of(store)
            proxy.is_silent = True
            for _ in range(2):  # in the middle of a transaction, then when connecting
                with pytest.raises(StoreError, match="did not answer"):
                    await reader.page()

            proxy.is_silent = False
            assert await sessions_in(reader) == ["first"]


LEAVES_A_HUNG_READ = """
import asyncio, logging, sys
from stores.discovery import store_for
from tests.support.proxy import delayed

# On a busy machine any step can be slow. Asyncio's other warnings still count.
logging.getLogger("asyncio").addFilter(lambda record: not record.msg.startswith("Executing "))

async def main(proxy):
    asyncio.get_running_loop().slow_callback_duration = 60  # A busy machine is no fault.
    store = store_for(proxy.url)
    reader = (await store.inspect()).memories[0]
    await reader.size()
    proxy.is_silent = True
    read = asyncio.create_task(reader.page())
    while not proxy.lost_requests:
        await asyncio.sleep(0.002)
    read.cancel()
    await store.close()

with delayed(sys.argv[1]) as proxy:
    asyncio.run(main(proxy))
"""


def test_exit_is_prompt_and_quiet_while_the_server_hangs(url, pytestconfig):
    command = [sys.executable, "-X", "dev", "-c", LEAVES_A_HUNG_READ, f"{url}?connect_timeout=600"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=pytestconfig.rootpath)

    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture(scope="module")
def tls_server():
    """Its certificate names `localhost`. The role `machine` logs in with a certificate of its own."""
    require(binaries() and shutil.which("openssl"), "PostgreSQL or openssl is not installed")
    with throwaway_server() as server:
        write_postgres(server, server.url(), [FIRST])
        certificate, key = make_certificate(server.folder, "localhost")
        client, _ = make_certificate(server.folder, "machine")
        server.sql("CREATE ROLE machine LOGIN IN ROLE pg_read_all_data")
        for name, setting in {
            "": "on",
            "_cert_file": certificate,
            "_key_file": key,
            "_ca_file": client,
        }.items():
            server.sql(f"ALTER SYSTEM SET ssl{name} = '{setting}'")
        rules = server.data / "pg_hba.conf"
        rules.write_text(f"hostssl all machine 127.0.0.1/32 cert\n{rules.read_text()}")
        server.stop()
        server.start()
        yield server


def tls_url(server, host, parameters):
    files = {"root": server.folder / "localhost.crt", "machine": server.folder / "machine"}
    return f"{server.url().replace('127.0.0.1', host)}?{parameters.format(**files)}"


async def is_encrypted(target):
    async with opened(target) as store:
        await store.inspect()
        return await value(store, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


@pytest.mark.parametrize(
    ("host", "parameters"),
    [
        ("127.0.0.1", ""),
        ("127.0.0.1", "sslmode=disable"),
        ("127.0.0.1", "sslmode=require"),
        ("127.0.0.1", "sslmode=no-verify&sslrootcert={machine}.crt"),
        ("127.0.0.1", "sslmode=require&sslaccept=accept_invalid_certs"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={root}"),
        ("localhost", "sslmode=verify-full&sslrootcert={root}"),
        ("localhost", "sslmode=require&sslaccept=strict&sslcert={root}"),
        ("localhost", "user=machine&sslrootcert={root}&sslcert={machine}.crt&sslkey={machine}.key"),
    ],
)
async def test_tls_modes_that_connect(tls_server, host, parameters):
    assert await is_encrypted(tls_url(tls_server, host, parameters)) == ("disable" not in parameters)


VERIFYING = [
    "sslmode=verify-full",
    "sslmode=verify-ca",
    "ssl=true",
    "sslrootcert=system",
    "sslmode=require&sslaccept=strict",
    "sslmode=require&channel_binding=require",
]


@pytest.mark.parametrize("parameters", VERIFYING)
async def test_verifying_modes_use_the_systems_roots(tls_server, parameters, monkeypatch):
    target = tls_url(tls_server, "localhost", parameters)
    assert "certificate is not trusted" in await refusal(target)

    monkeypatch.setenv("SSL_CERT_FILE", str(tls_server.folder / "localhost.crt"))
    assert await is_encrypted(target)
    assert "mismatch" in await refusal(tls_url(tls_server, "127.0.0.1", parameters))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ("sslmode=verify-full&sslrootcert={root}", "mismatch"),
        ("sslmode=require&sslrootcert={machine}.crt", "not trusted"),
        ("sslmode=prefer&sslrootcert={machine}.crt", "not trusted"),
        ("sslmode=verify-ca&sslrootcert={machine}.key", "TLS failed"),
        ("sslmode=verify-ca&sslrootcert={machine}.missing", "sslrootcert file cannot be read"),
        ("sslmode=require&user=machine", "client certificate"),
    ],
)
async def test_tls_is_never_weakened(tls_server, parameters, cause):
    assert cause in await refusal(tls_url(tls_server, "127.0.0.1", parameters))
