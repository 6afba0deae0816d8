"""Messages that lie in heirs, partitions, foreign tables or behind a view are all scanned, and once."""

from urllib.parse import urlsplit

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from tests.support.layouts import write_postgres
from tests.support.scans import opened, searched, summed

MESSAGES = "anvia_memory_messages"
SPLIT = f"""
    INSERT INTO early SELECT * FROM {MESSAGES} WHERE position < 30;
    INSERT INTO late SELECT * FROM {MESSAGES} WHERE position >= 30;"""
PARTITIONED = f"""
    CREATE TABLE whole (LIKE {MESSAGES}) PARTITION BY RANGE (position);
    CREATE TABLE early PARTITION OF whole FOR VALUES FROM (0) TO (30);"""
SWAP = f"DROP TABLE {MESSAGES}; ALTER TABLE whole RENAME TO {MESSAGES}"
LAYOUTS = {
    "heirs": f"""
        CREATE TABLE early () INHERITS ({MESSAGES}); CREATE TABLE late () INHERITS (early);
        CREATE TABLE kept AS TABLE {MESSAGES}; TRUNCATE {MESSAGES}; {SPLIT.replace(MESSAGES, "kept")}
        DROP TABLE kept; ALTER TABLE {MESSAGES} DROP CONSTRAINT {MESSAGES}_memory_session_id_fkey;
        ALTER TABLE late ADD FOREIGN KEY (memory_session_id) REFERENCES anvia_memory_sessions""",
    "chunks in a schema of their own": f"""
        CREATE SCHEMA internal; CREATE TABLE internal.chunk () INHERITS ({MESSAGES});
        CREATE TABLE internal.chunk_2 () INHERITS (anvia_memory_sessions);
        INSERT INTO internal.chunk TABLE {MESSAGES}; DELETE FROM ONLY {MESSAGES}""",
    "partitions of partitions": f"""{PARTITIONED}
        CREATE TABLE late PARTITION OF whole DEFAULT PARTITION BY RANGE (position);
        CREATE TABLE later PARTITION OF late DEFAULT; {SPLIT} {SWAP}""",
    "a foreign partition": f"""{PARTITIONED}
        CREATE EXTENSION postgres_fdw; CREATE SCHEMA far;
        CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({{server}});
        CREATE USER MAPPING FOR postgres SERVER here OPTIONS (user 'postgres', password '{{password}}');
        CREATE TABLE far.late AS SELECT * FROM {MESSAGES} WHERE position >= 3;
        INSERT INTO early SELECT * FROM {MESSAGES} WHERE position < 3;
        CREATE FOREIGN TABLE late PARTITION OF whole DEFAULT SERVER here OPTIONS (schema_name 'far');
        {SWAP}""",
    "a view of two tables": f"""
        CREATE TABLE early (LIKE {MESSAGES}); CREATE TABLE late (LIKE {MESSAGES}); {SPLIT}
        CREATE VIEW whole AS TABLE early UNION ALL TABLE late; {SWAP}""",
    "views that repeat the tables": f"""
        CREATE SCHEMA reports; CREATE VIEW reports.anvia_memory_sessions AS TABLE anvia_memory_sessions;
        CREATE VIEW reports.{MESSAGES} AS TABLE {MESSAGES};
        CREATE VIEW {MESSAGES}_recent AS SELECT * FROM {MESSAGES} WHERE position > 30""",
}


@pytest.fixture
def rearranged(postgres, postgres_url):
    def rearrange(layout):
        turns = [user("a needle"), assistant("hay " * 100, tokens=(2, 1))] * 25
        write_postgres(postgres, postgres_url, [Conversation(f"c{number}", turns) for number in range(20)])
        server = f"host '127.0.0.1', port '{postgres.port}', dbname '{urlsplit(postgres_url).path[1:]}'"
        postgres.sql(LAYOUTS[layout].format(server=server, password=postgres.password), postgres_url)
        return postgres_url

    return rearrange


async def assert_all_is_read(target):
    async with opened(target) as workspace:
        (source,) = workspace.sources
        size = await source.reader.size()
        assert (size.conversations, size.messages) == (20, 1000)
        assert len((await searched(workspace, "needle")).hits) == 500
        assert (await summed(workspace))["totals"]["totalTokens"] == 1500
        return size


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_every_row_is_counted_and_scanned_once(rearranged, layout):
    size = await assert_all_is_read(rearranged(layout))
    assert size.bytes > 300_000 or "foreign" in layout


async def test_a_schema_of_views_is_read_when_it_is_named(rearranged):
    await assert_all_is_read(f"{rearranged('views that repeat the tables')}?schema=reports")


async def test_rewriting_an_heir_renumbers_its_parent(rearranged, postgres):
    async with opened(url := rearranged("heirs")) as workspace:
        reader = workspace.source().reader
        before = await reader.db.scanning.numbering(reader.layout.messages.table)
        postgres.sql("VACUUM FULL late", url)
        assert await reader.db.scanning.numbering(reader.layout.messages.table) != before
