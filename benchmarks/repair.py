"""`diff` and `repair`, whole process, against the commands that read the same rows."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Result, command, once_ms, process_ms
from sample_data.conversation import Conversation
from sample_data.messages import Json, assistant, call, result, tool, user
from sample_data.writing import write_memory

EXCHANGES = 2500
FINE = (0, 1)


def run(bench: Bench) -> Iterator[Result]:
    store = bench.cached("parting.sqlite", _write_parting)

    def on_store(*arguments: str) -> list[str]:
        return command(*arguments, "--db", store)

    jobs = {
        "`diff`, 10,000 messages, 100 differences": on_store("diff", "original", "edited"),
        "`diff --json`, 10,000 messages, 100 differences": on_store("diff", "original", "edited", "--json"),
        "`diff --json`, 10,000 messages, nothing in common": on_store("diff", "original", "other", "--json"),
        "`repair`, 10,000 messages, 100 faults": on_store("repair", "edited"),
    }
    reading = on_store("messages", "original", "--json")
    *times, baseline = process_ms(*jobs.values(), reading, repeat=3, ok=FINE)
    for name, ours in zip(jobs, times, strict=True):
        yield Result(name, ours, baseline=baseline, baseline_name="`messages --json` of one", target=3)

    large = bench.store("large")
    repair, check = (command(name, "--json", "--db", large) for name in ("repair", "check"))
    ours, baseline = once_ms(large, repair, check, ok=FINE)
    yield Result("`repair`, 1M messages", ours, baseline=baseline, baseline_name="`check`", target=1.5)


def _write_parting(path: Path) -> None:
    """Most messages repeat, which is the hard case for an alignment."""

    def exchange(number: int, word: str) -> list[Json]:
        id, found = f"call_{number}", json.dumps({word: ["late"] * 20})
        step = assistant(call(id, "find_order", {word: number % 50}), tokens=(900, 20))
        return [
            user(f"Next {word}"),
            step,
            tool(result(id, "find_order", found)),
            assistant(f"The {word} is late."),
        ]

    original, other = (
        [one for n in range(EXCHANGES) for one in exchange(n, word)] for word in ("order", "parcel")
    )
    edited = [message for index, message in enumerate(original) if index % 100 != 2]
    chats = {"original": original, "edited": edited, "other": other}
    write_memory(path, (Conversation(name, messages) for name, messages in chats.items()))
