"""An index of the first release opens whole. Its fixture was written by that release: never write it anew."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from studio_tui.recall.scope import Scope
from tests.recall.talk import talk

BICYCLE, DOOR, GATE = "I bought a bicycle at Café 東京.", "My door code is 4471.", "The gate opens at dawn."


def old_index(world, *statements, store=None, **options):
    """Of three conversations, the door's is erased and the gate's is forgotten."""
    said = [talk(name, text, **options) for name, text in zip("abc", (BICYCLE, DOOR, GATE), strict=True)]
    world.write(*said)
    world.index.parent.mkdir()
    shutil.copy(Path(__file__).with_name("format-1.sqlite"), world.index)
    with closing(sqlite3.connect(world.index)) as db, db:
        identity = f"{os.path.realpath(store or world.store)}#anvia_memory_sessions"
        db.execute("UPDATE sources SET identity = ?", (identity,))
        for statement in statements:
            db.execute(statement)
    world.wait(days=50)
    return said


async def test_it_still_works(world):
    said = old_index(world)
    await world.open()
    assert await world.texts("bicycles") == await world.texts("cafe 東京") == [BICYCLE]
    world.rewrite(said[0])
    world.write(talk("d", f"{DOOR} {GATE}"))
    assert (await world.recall.update()).changes.added == 1
    assert await world.texts("door gate") == []
    assert (await world.recall.chunk("2-0")).state == "erased"
    assert (await world.recall.restore("3-0")).text == GATE


@pytest.mark.parametrize("tenant", [None, "acme"])
@pytest.mark.parametrize("since", ["stayed", "moved", "copied"])
async def test_all_stays_forgotten_wherever_the_project_is_and_under_a_newly_seen_tenant(
    world, since, tenant
):
    old_index(
        world, store=None if since == "stayed" else world.folder / "old.sqlite", metadata={"orgId": tenant}
    )
    if since == "copied":
        shutil.copy(world.store, world.folder / "old.sqlite")
    recent = (await (await world.open()).briefing(Scope("ana", tenant))).recent
    assert recent == []
    world.wait(days=-45)
    recent = (await world.recall.briefing(Scope("ana", tenant))).recent
    assert sorted(run.request for run in recent) == [BICYCLE, "[forgotten]", "[forgotten]"]
    await world.recall.update()
    assert await world.texts("bicycle door gate", tenant=tenant) == [BICYCLE]
    assert b"4471" not in world.index_bytes()
    (gate,) = await world.chunks(forgotten=True)
    await world.recall.restore(gate.id)
    assert await world.texts("gate", tenant=tenant) == [GATE]


async def test_forgetting_again_takes_the_reply_that_the_first_release_left(world):
    old_index(world)
    world.rewrite(talk("c", GATE, "So dawn it is."))
    await world.indexed()
    again = await world.recall.forget_with_turn("3-0")
    assert [(one.text, one.forgotten_at) for one in again.also] == [
        ("So dawn it is.", again.chunk.forgotten_at)
    ]
    await world.recall.restore("3-0")
    assert len(await world.chunks()) == 3


async def test_its_secrets_are_wiped_when_it_is_opened_even_without_its_source(world):
    text = "Deploy with OPENAI_API_KEY=sk-proj-" + "zq7xw0mbat" * 4
    old_index(
        world,
        f"INSERT INTO chunks VALUES (4398046511105, 1, 'user', '2026-12-01', 1, NULL, NULL, '{text}')",
        f"INSERT INTO terms (rowid, text) VALUES (4398046511105, '{text}')",
        f"INSERT INTO queries VALUES (1, '2027-01-10', 1, 'ana', NULL, NULL, 0, '{text}')",
        f"UPDATE withheld SET text = text || ' {text}'",
    )
    world.store.unlink()
    await world.open()
    assert (await world.texts("deploy"))[0] == "Deploy with OPENAI_API_KEY=[secret]"
    assert b"zq7" not in world.index_bytes()
