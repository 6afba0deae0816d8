"""An index of 0.2 opens whole. Its fixture was written by that release: never write it anew."""

import shutil
from pathlib import Path

from tests.recall.talk import talk

BICYCLE, DOOR, CAT = "I bought a bicycle at Café 東京.", "My door code is 4471.", "My cat is called Miso."
SAID = [talk("a", BICYCLE), talk("b", DOOR, "Your door code is 4471, noted."), talk("c", CAT, user_id="bo")]
"""The door's chunk is forgotten, and bo is erased."""


async def test_it_still_works(world):
    world.write(*SAID, talk("d", f"Again: {DOOR}"))
    world.index.parent.mkdir()
    shutil.copy(Path(__file__).with_name("format-2.sqlite"), world.index)
    await world.indexed()
    assert await world.texts("bicycles") == await world.texts("cafe 東京") == [BICYCLE]
    assert "4471" not in str(await world.texts("door code 4471"))
    assert await world.texts("cat Miso", "bo") == []
    assert (await world.recall.restore("3-0")).text == DOOR
    assert "4471" in str(await world.texts("door code"))
