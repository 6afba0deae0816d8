"""Mastra's threads and messages."""

from datetime import datetime
from typing import Any

from tests.support.frameworks.chats import MODEL, Call, Chat, Framework, Rows


def _schema(on_postgres: bool) -> str:
    time, json = ("timestamp", "jsonb") if on_postgres else ("TEXT", "TEXT")
    zoned = ', "createdAtZ" timestamptz' if on_postgres else ""
    return f"""
        CREATE TABLE mastra_threads (
            id TEXT PRIMARY KEY, "resourceId" TEXT, title TEXT, metadata {json},
            "createdAt" {time}, "updatedAt" {time} {zoned});
        CREATE TABLE mastra_messages (
            id TEXT PRIMARY KEY, thread_id TEXT, content TEXT, role TEXT, type TEXT, "createdAt" {time},
            "resourceId" TEXT {zoned});
        CREATE INDEX by_thread ON mastra_messages (thread_id, "createdAt");
        CREATE TABLE mastra_resources (id TEXT PRIMARY KEY, "workingMemory" TEXT, "updatedAt" {time});
        CREATE TABLE mastra_observational_memory (
            "lookupKey" TEXT, "resourceId" TEXT, "activeObservations" TEXT, "generationCount" INTEGER,
            "lastObservedAt" {time}, "updatedAt" {time});
        CREATE TABLE mastra_ai_spans ("threadId" TEXT, "spanType" TEXT, attributes {json},
            "startedAt" {time});"""


THREADS = 'mastra_threads (id, "resourceId", title, metadata, "createdAt", "updatedAt")'
MESSAGES = 'mastra_messages (id, thread_id, content, role, type, "createdAt", "resourceId")'


def stamp(time: datetime) -> str:
    return f"{time:%FT%T}.000Z"


def _invocation(call: Call) -> dict[str, Any]:
    state = {"state": "call"} if call.result is None else {"state": "result", "result": call.result}
    named = {"toolCallId": call.id, "toolName": call.name, "args": call.arguments}
    return {"type": "tool-invocation", "toolInvocation": state | named}


def _rows(chat: Chat) -> Rows:
    yield THREADS, (chat.id, chat.user, "", None, stamp(chat.at), stamp(chat.updated_at))
    for number, turn in enumerate(chat.turns):
        answer = [_invocation(call) for call in turn.calls]
        if turn.is_finished:
            answer += [*[{"type": "step-start"}] * bool(answer), {"type": "text", "text": turn.reply}]
        metadata = {"modelId": MODEL, "provider": "openai.chat"}
        prompt = {"format": 2, "parts": [{"type": "text", "text": turn.prompt}]}
        reply = {"format": 2, "parts": answer, "content": turn.reply, "metadata": metadata}
        for step, (role, content) in enumerate((("user", prompt), ("assistant", reply))):
            time = stamp(chat.time(number, step))
            yield MESSAGES, (f"{chat.id}-{number}-{step}", chat.id, content, role, "v2", time, chat.user)


MASTRA = Framework("mastra", _schema, _rows, {"users", "times"})
