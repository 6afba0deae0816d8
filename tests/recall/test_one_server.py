"""One server for all users, whose scope comes with each call."""

import asyncio
import json
import random
import re
import subprocess
from datetime import UTC, datetime

import pytest
from mcp import Client

from studio_tui.mcp.scopes import META_KEY, ScopeFromHost
from studio_tui.recall import indexing
from studio_tui.recall.passages import NOTHING
from studio_tui.recall.scope import Scope
from tests.recall.talk import talk
from tests.recall.test_mcp import FACT, make_server, server
from tests.support.commands import COMMAND, run

QUESTION = "What is my locker combination?"


async def call(client, scope, tool="recall", **arguments):
    return await client.call_tool(tool, arguments, meta=None if scope is None else {META_KEY: scope})


async def told(*arguments, **options):
    done = await call(*arguments, **options)
    assert not done.is_error, done.content
    return done.content[0].text


@pytest.mark.parametrize(
    "scope",
    [
        None,
        {},
        "ana",
        {"userId": " "},
        {"userId": ["ana"]},
        {"tenant": "a"},
        {"userId": "ana", "tenantId": "a"},
    ],
)
async def test_a_call_without_a_proper_scope_is_refused_whatever_its_arguments_say(world, scope):
    widening = {"userId": "ana", "_meta": {META_KEY: {"userId": "ana"}}, "context": {"userId": "ana"}}
    async with Client(make_server(await world.indexed(talk("a", FACT)), ScopeFromHost())) as client:
        for tool in "recall", "briefing":
            done = await call(client, scope, tool, query=QUESTION, **widening)
            assert (done.is_error, "4471" in done.model_dump_json()) == (True, False)


async def test_the_named_conversation_is_left_out_by_either_server(world):
    recall = await world.indexed(talk("a", FACT), now := talk("now", QUESTION))
    for served, scope in [
        (ScopeFromHost(), {"userId": "ana", "conversation": "now"}),
        (ScopeFromHost(), {"userId": "ana", "tenant": None, "conversation": now.ref}),
        (Scope("ana"), {"conversation": "now"}),
        (Scope("ana", conversation="now"), None),
    ]:
        async with Client(make_server(recall, served)) as client:
            recalled = await told(client, scope, query=QUESTION)
            assert (FACT in recalled, QUESTION in recalled) == (True, False)
            assert f"user: {QUESTION}" in await told(client, scope, "briefing", conversation="a")


async def test_a_one_user_server_refuses_another_users_scope(world):
    async with Client(make_server(await world.indexed(talk("a", FACT)), Scope("ana"))) as client:
        for scope in {"userId": "bo"}, {"userId": "ana", "tenant": "acme"}:
            assert (await call(client, scope, query=QUESTION)).is_error


async def test_the_operator_is_told_of_a_tenant_and_the_model_is_not(world):
    warned = []
    recall = await world.indexed(talk("a", FACT, metadata={"orgId": "acme"}))
    async with Client(make_server(recall, ScopeFromHost(), warned.append)) as client:
        for tool in "recall", "briefing":
            assert (
                "acme" not in (await call(client, {"userId": "ana"}, tool, query=QUESTION)).model_dump_json()
            )
    assert warned == ["user ana has memory under tenant acme, which is not recalled as no tenant was given"]


async def test_one_users_first_indexing_holds_up_nobody(world, monkeypatch):
    world.write(talk("a", FACT), slow := talk("b", "Bo's locker", user_id="bo"))
    started, may_end, read_documents = asyncio.Event(), asyncio.Event(), indexing.read_documents

    async def read(ownership, reader, refs):
        if slow.ref in refs:
            started.set()
            await may_end.wait()
        return await read_documents(ownership, reader, refs)

    monkeypatch.setattr(indexing, "read_documents", read)
    async with Client(make_server(await world.open(), ScopeFromHost())) as client:
        bos = asyncio.create_task(told(client, {"userId": "bo"}, query="locker"))
        await started.wait()
        assert FACT in await told(client, {"userId": "ana"}, query=QUESTION)
        may_end.set()
        assert "Bo's locker" in await bos


async def test_seeded_concurrent_calls_see_their_own_saves_and_nobody_elses(world):
    """Every text names its owner, and all owners use the same session ids and words."""
    owners = [(f"u{user}", tenant) for user in range(6) for tenant in (None, "acme", "globex")]

    def save(user, tenant, number):
        text = f"Locker parcel{number} belongs to <{user} {tenant}>."
        world.write(talk(f"s{number}", text, user_id=user, tenant=tenant, at=datetime.now(UTC)))
        return text

    async def act(client, chance, user, tenant):
        for number in range(1, 7):
            await asyncio.sleep(chance.random() / 100)
            scope = {"userId": user, "tenant": tenant, "conversation": chance.choice([None, "s0", "new"])}
            saved = save(user, tenant, number)
            tool = chance.choice(["recall", "recall", "briefing"])
            other_user, other_tenant = chance.choice(owners)
            asked = {"query": f"locker parcel{number}", "userId": other_user, "tenant": other_tenant}
            done = await call(client, scope, tool, **asked)
            assert saved in done.content[0].text
            assert set(re.findall(r"<u\d \w+>", done.model_dump_json())) == {f"<{user} {tenant}>"}

    for owner in owners:
        save(*owner, 0)
    async with server(world, "--scope-from-host") as client:
        await asyncio.gather(*(act(client, random.Random(seed), *owner) for seed, owner in enumerate(owners)))
        assert await told(client, {"userId": "nobody"}, query="locker") == NOTHING


def test_a_batch_keeps_the_index_current(world):
    world.write(talk("a", "Hello"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "recall", "search", "--batch", *world.options], **pipes) as process:
        for expected in [], [FACT]:
            print(json.dumps({"query": QUESTION, "userId": "ana"}), file=process.stdin, flush=True)
            assert [one["text"] for one in json.loads(process.stdout.readline())["results"]] == expected
            world.rewrite(talk("b", FACT))


@pytest.mark.parametrize("options", [[], ["--scope-from-host", "--user", "ana"]])
def test_the_scope_comes_from_one_place(world, options):
    done = run("mcp", *options, *world.options, input="")
    assert (done.returncode, "--scope-from-host" in done.stderr) == (2, True)
