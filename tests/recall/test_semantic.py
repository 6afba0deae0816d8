import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stores import StoreError
from studio_tui.recall.searching.hits import DEFAULT_MODEL
from tests.recall.talk import talk
from tests.support.commands import answer

PUPPY = "We adopted a puppy last week."
FACTS = [PUPPY, "Invoice INV-2291 was charged twice.", "私の猫の名前はタマです。"]


@pytest.fixture
async def facts(world):
    await world.indexed(*(talk(f"s{n}", fact) for n, fact in enumerate(FACTS)))
    assert await world.texts("Do I own a dog?") == []
    await world.open(semantic=True)
    return world


async def test_meaning_finds_what_shares_no_word_and_words_still_count(facts):
    assert [await facts.texts(query) for query in ("Do I own a dog?", "2291", "猫")] == [
        [one] for one in FACTS
    ]
    for query in "What is the boiling point of ethanol?", "天気はどうですか", "":
        assert await facts.texts(query) == []
    assert await facts.texts("Do I own a dog?", "bo") == []


async def test_a_forgotten_chunk_loses_its_vector(facts):
    await facts.recall.update()
    chunk = await facts.recall.forget(await facts.id_of(PUPPY))
    assert await facts.texts("Do I own a dog?") == []
    with closing(sqlite3.connect(facts.index)) as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (2,)
    await facts.recall.restore(chunk.id)
    assert await facts.texts("Do I own a dog?") == [PUPPY]


async def test_a_model_from_a_folder(facts):
    from huggingface_hub import try_to_load_from_cache

    await facts.open(model=str(Path(try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json")).parent))
    assert await facts.texts("Do I own a dog?") == [PUPPY]
    with pytest.raises(StoreError, match="cannot be loaded"):
        await facts.open(model=str(facts.folder))


async def test_no_telemetry_is_started(facts):
    from huggingface_hub import constants

    home = facts.folder / "home"
    home.mkdir()
    # An empty switch, since this process has set its own.
    env = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "ORT_DISABLE_TELEMETRY": ""}
    asking = "recall", "search", "Do I own a dog?", "--user", "ana", "--semantic", *facts.options
    assert answer(*asking, env=env | {"HF_HUB_CACHE": constants.HF_HUB_CACHE})["results"][0]["text"] == PUPPY
    assert list(home.rglob("*")) == []
