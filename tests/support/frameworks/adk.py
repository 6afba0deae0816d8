"""Google ADK's three layouts."""

import pickle
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from tests.support.frameworks.chats import MODEL, Chat, Framework, Rows, Turn

APP = "shop"
Event = dict[str, Any]


def _schema(layout: str, on_postgres: bool) -> str:
    time = "REAL" if layout == "cli" else "TIMESTAMP"
    json, blob = ("json", "bytea") if on_postgres else ("TEXT", "BLOB")
    data = f"event_data {json}"
    if layout == "v0":
        data = f"author TEXT, actions {blob}, content {json}, usage_metadata {json}, error_code TEXT"
    state = f"state {json}, update_time {time}"
    return f"""
        CREATE TABLE sessions (
            app_name TEXT, user_id TEXT, id TEXT, create_time {time}, {state},
            PRIMARY KEY (app_name, user_id, id));
        CREATE TABLE user_states (app_name TEXT, user_id TEXT, {state});
        CREATE TABLE app_states (app_name TEXT, {state});
        CREATE TABLE events (
            id TEXT, app_name TEXT, user_id TEXT, session_id TEXT, invocation_id TEXT,
            timestamp {time}, {data});
        CREATE INDEX by_session ON events (app_name, user_id, session_id, timestamp DESC, id DESC);"""


def stamp(layout: str, time: datetime) -> float | str:
    return time.timestamp() if layout == "cli" else f"{time:%F %T.%f}"


def event_row(layout: str, chat: Chat, turn: int, step: int, event: Event) -> tuple[str, tuple[Any, ...]]:
    time = chat.time(turn, step)
    place = f"{turn}-{step}", APP, chat.user, chat.id, f"turn-{turn}", stamp(layout, time)
    if layout != "v0":
        return "events", (*place, event | {"invocation_id": f"turn-{turn}", "timestamp": time.timestamp()})
    actions = pickle.dumps(
        {"compaction": None, "rewind_before_invocation_id": None} | event.get("actions", {})
    )
    others = (event.get(name) for name in ("content", "usage_metadata", "error_code"))
    return "events", (*place, event["author"], actions, *others)


def _events(turn: Turn) -> Iterator[Event]:
    yield {"author": "user", "content": {"role": "user", "parts": [{"text": turn.prompt}]}}
    calls = [{"function_call": {"id": one.id, "name": one.name, "args": one.arguments}} for one in turn.calls]
    results = [
        {"function_response": {"id": one.id, "name": one.name, "response": {"result": one.result}}}
        for one in turn.calls
        if one.result is not None
    ]
    for role, parts in (("model", calls), ("user", results)):
        if parts:
            yield {"author": "helper", "content": {"role": role, "parts": parts}}
    if turn.is_finished:
        usage = {"prompt_token_count": turn.tokens[0], "candidates_token_count": turn.tokens[1]}
        content = {"role": "model", "parts": [{"text": turn.reply}]}
        yield {"author": "helper", "content": content, "model_version": MODEL, "usage_metadata": usage}


def _rows(layout: str, chat: Chat) -> Rows:
    yield "sessions", (APP, chat.user, chat.id, stamp(layout, chat.at), {}, stamp(layout, chat.updated_at))
    for number, turn in enumerate(chat.turns):
        for step, event in enumerate(_events(turn)):
            yield event_row(layout, chat, number, step, event)


LAYOUTS = {
    layout: Framework(
        f"adk-{layout}",
        partial(_schema, layout),
        partial(_rows, layout),
        {"users", "times", "usage"},
        on_postgres=layout != "cli",
    )
    for layout in ("cli", "v1", "v0")
}
