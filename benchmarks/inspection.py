"""A coding agent's calls, redacted, against the commands that they are named after."""

import asyncio
import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.harness import Bench, Result, command, process_ms
from benchmarks.harness.generate import COMMON_WORD


def run(bench: Bench) -> Iterator[Result]:
    for shape, name in (("large", "1M messages"), ("long", "a conversation of 10,000")):
        store = bench.store(shape)
        listed = subprocess.check_output(command("conversations", "--json", "--limit", "1", "--db", store))
        ref = json.loads(listed)["conversations"][0]["ref"]
        calls = {"conversations": {}, "search": {"text": COMMON_WORD}}
        calls |= {tool: {"ref": ref} for tool in ("messages", "context", "check")}
        for (tool, arguments), ours in zip(calls.items(), asyncio.run(_calls_ms(store, calls)), strict=True):
            (baseline,) = process_ms(command(tool, *arguments.values(), "--json", "--db", store), ok=(0, 1))
            job = f"`mcp --inspect`, {name}: `{tool}`"
            yield Result(job, ours, baseline=baseline, baseline_name="the command", target=1)


async def _calls_ms(store: Path, calls: dict[str, dict[str, str]]) -> list[float]:
    program, *options = command("mcp", "--inspect", "--db", store)
    async with Client(StdioServerParameters(command=program, args=options)) as client:

        async def once(tool: str) -> float:
            start = time.perf_counter()
            assert not (await client.call_tool(tool, calls[tool])).is_error
            return (time.perf_counter() - start) * 1000

        return [statistics.median([await once(tool) for _ in range(5)]) for tool in calls]
