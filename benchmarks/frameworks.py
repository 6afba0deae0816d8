"""Other frameworks' stores of about 1M messages, beside Anvia's and beside decoding every message once."""

import asyncio
import statistics
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import count, islice
from pathlib import Path
from random import Random

from benchmarks.harness import Bench, Result, command, once_ms, tree_mb
from benchmarks.harness.session import is_filled, opened, press
from stores.discovery import store_for
from tests.support.frameworks.chats import START, Call, Chat, Framework, FrameworkStore, Turn
from tests.support.frameworks.registry import FRAMEWORKS

TIMED = ["langgraph", "langchain", "openai-agents-advanced", "mastra", "adk-v1", "agno-3"]
CONVERSATIONS, USERS = 50_000, 5_000
TURNS = 7
"""With a call in three of them, that makes 20 messages in most formats."""
LAUNCHES = 5
WORDS = "order parcel refund kettle invoice address delivery coffee grinder receipt please thanks".split()  # noqa: SIM905


def run(bench: Bench) -> Iterator[Result]:
    for name in TIMED:
        store = bench.cached(f"{name}.sqlite", partial(_write, FRAMEWORKS[name]))
        anvia, ours = launch_ms(bench.store("large"), store)
        yield Result(f"{name}: launch", ours, baseline=anvia, baseline_name="on Anvia's store", target=1.5)
        with opened(str(store)) as terminal:
            press(terminal, "j" * 30 + "l2341")
            assert terminal.child.pid
            yield Result(f"{name}: memory after browsing", tree_mb(terminal.child.pid), unit="MB", target=150)
        scans = (
            command("search", "zeppelin", "--json", "--db", store),
            command("check", "--json", "--db", store),
        )
        *times, baseline = once_ms(store, *scans, partial(_decode_all, store), ok=(0, 1))
        for job, ours in zip(("search", "check"), times, strict=True):
            yield Result(
                f"{name}: `{job}`", ours, baseline=baseline, baseline_name="decoding once", target=1.5
            )


def launch_ms(*stores: Path) -> list[float]:
    times: list[list[float]] = [[] for _ in stores]
    for _ in range(1 + LAUNCHES):
        for store, taken in zip(stores, times, strict=True):
            with opened(str(store), wait=False) as terminal:
                taken.append(terminal.until_screen(is_filled))
    return [statistics.median(taken[1:]) for taken in times]


def _decode_all(store: Path) -> None:
    """Every current message, through the format's own reader, on one core."""

    async def decode() -> None:
        (reader,) = (await store_for(store).inspect()).readers
        async for _ in reader.stream(await reader.refs(), media=False):
            pass

    asyncio.run(decode())


def _write(framework: Framework, path: Path) -> None:
    store, left = FrameworkStore(framework, path).create(), chats()
    for _ in range(CONVERSATIONS // 1000):
        store.add(islice(left, 1000))


def chats() -> Iterator[Chat]:
    random = Random(1)

    def said(words: int) -> str:
        return " ".join(random.choices(WORDS, k=words)) + f" {random.randrange(10**6)}"

    for number in count():
        turns = [
            Turn(
                said(12), said(40), [Call(f"call_{number}_{at}", "find", {"q": said(2)}, said(25))] * (at % 2)
            )
            for at in range(TURNS)
        ]
        yield Chat(
            f"chat-{number}", turns, f"u_{random.randrange(USERS)}", START + timedelta(seconds=10 * number)
        )
