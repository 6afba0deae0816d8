"""The OpenAI Agents SDK's plain and advanced sessions."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any

from tests.support.frameworks.chats import Chat, Framework, Rows, Turn

_PLAIN = """
    CREATE TABLE agent_sessions (session_id TEXT PRIMARY KEY, created_at TIMESTAMP, updated_at TIMESTAMP);
    CREATE TABLE agent_messages (
        id INTEGER PRIMARY KEY, session_id TEXT REFERENCES agent_sessions, message_data TEXT,
            created_at TIMESTAMP);
    CREATE INDEX by_session ON agent_messages (session_id, id);"""
_ADVANCED = """
    CREATE TABLE message_structure (
        session_id TEXT REFERENCES agent_sessions, message_id INTEGER, branch_id TEXT,
        sequence_number INTEGER, user_turn_number INTEGER);
    CREATE INDEX by_branch ON message_structure (session_id, branch_id, sequence_number);
    CREATE TABLE turn_usage (
        session_id TEXT REFERENCES agent_sessions, branch_id TEXT, user_turn_number INTEGER,
            input_tokens INTEGER,
        output_tokens INTEGER, total_tokens INTEGER, input_tokens_details JSON, created_at TIMESTAMP,
        UNIQUE (session_id, branch_id, user_turn_number));"""
ids = count(1)


def _items(turn: Turn) -> Iterator[dict[str, Any]]:
    yield {"content": turn.prompt, "role": "user"}
    for call in turn.calls:
        arguments = json.dumps(call.arguments)
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}
    for call in (call for call in turn.calls if call.result is not None):
        yield {"type": "function_call_output", "call_id": call.id, "output": call.result}
    if turn.is_finished:
        content = [{"annotations": [], "text": turn.reply, "type": "output_text", "logprobs": []}]
        yield {
            "id": "msg_1",
            "content": content,
            "role": "assistant",
            "status": "completed",
            "type": "message",
        }


def _rows(chat: Chat, is_advanced: bool = False) -> Rows:
    yield "agent_sessions", (chat.id, f"{chat.at:%F %T}", f"{chat.updated_at:%F %T}")
    for number, turn in enumerate(chat.turns, 1):
        time = f"{chat.time(number - 1):%F %T}"
        for item, id in zip(_items(turn), ids, strict=False):
            yield "agent_messages", (id, chat.id, item, time)
            if is_advanced:
                yield "message_structure", (chat.id, id, "main", id, number)
        if is_advanced and turn.is_finished:
            yield "turn_usage", (chat.id, "main", number, *turn.tokens, sum(turn.tokens), {}, time)


PLAIN = Framework("openai-agents", lambda _: _PLAIN, _rows, {"times"})
ADVANCED = Framework(
    "openai-agents-advanced",
    lambda _: _PLAIN + _ADVANCED,
    lambda chat: _rows(chat, is_advanced=True),
    {"times", "usage"},
    on_postgres=False,
)
