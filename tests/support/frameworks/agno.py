"""Agno 2, which keeps runs in a column, and Agno 3, which has a table of them."""

import json
from functools import partial
from typing import Any

from tests.support.frameworks.chats import MODEL, Chat, Framework, Rows

Run = dict[str, Any]


def _schema(version: int, on_postgres: bool) -> str:
    value = "jsonb" if on_postgres else "JSON"
    runs = f"""
        CREATE TABLE agno_runs (
            run_id TEXT PRIMARY KEY, session_id TEXT REFERENCES agno_sessions,
            run_index BIGINT, run_data {value},
            created_at BIGINT);
        CREATE INDEX by_session ON agno_runs (session_id, run_index);"""
    return f"""
        CREATE TABLE agno_sessions (
            session_id TEXT PRIMARY KEY, session_type TEXT, agent_id TEXT, team_id TEXT, workflow_id TEXT,
            user_id TEXT, session_data {value}, agent_data {value}, metadata {value},
            {f"runs {value}," * (version == 2)} summary {value}, created_at BIGINT, updated_at BIGINT);
        CREATE TABLE agno_memories (
            memory_id TEXT, memory {value}, user_id TEXT, topics {value}, created_at BIGINT,
            updated_at BIGINT);
        {runs * (version == 3)}"""


def runs_of(chat: Chat) -> list[Run]:
    runs = []
    for number, turn in enumerate(chat.turns):
        messages: list[dict[str, Any]] = [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": turn.prompt},
        ]
        if turn.calls:
            calls = [
                {"id": call.id, "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}
                for call in turn.calls
            ]
            messages.append({"role": "assistant", "tool_calls": calls})
        for call in (call for call in turn.calls if call.result is not None):
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "tool_name": call.name, "content": call.result}
            )
        if turn.is_finished:
            metrics = {"input_tokens": turn.tokens[0], "output_tokens": turn.tokens[1]}
            messages.append({"role": "assistant", "content": turn.reply, "metrics": metrics})
        time = int(chat.time(number).timestamp())
        runs.append(
            {
                "run_id": f"{chat.id}-{number}",
                "model": MODEL,
                "model_provider": "OpenAI",
                "status": "COMPLETED" if turn.is_finished else "PAUSED",
                "created_at": time,
                "messages": [message | {"from_history": False, "created_at": time} for message in messages],
            }
        )
    return runs


def rows_of(version: int, chat: Chat, runs: list[Run] | None = None, summary: Any = None) -> Rows:
    runs = runs_of(chat) if runs is None else runs
    about = chat.id, "agent", "shop", None, None, chat.user, {}, {}, "null"
    encoded_twice = [json.dumps(json.dumps(runs))] * (version == 2)
    times = int(chat.at.timestamp()), int(chat.updated_at.timestamp())
    yield "agno_sessions", (*about, *encoded_twice, json.dumps(summary), *times)
    for number, run in enumerate(runs if version == 3 else ()):
        yield "agno_runs", (run["run_id"], chat.id, number, run, run["created_at"])


VERSIONS = {
    version: Framework(
        f"agno-{version}", partial(_schema, version), partial(rows_of, version), {"users", "times", "usage"}
    )
    for version in (2, 3)
}
