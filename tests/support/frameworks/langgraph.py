"""LangGraph's savers, and the history tables, which hold the same messages."""

from collections.abc import Iterator
from functools import partial
from itertools import count

from sample_data.langgraph_writing import Json, Saver, ThreadWriter, ai, human, tool
from tests.support.frameworks.chats import Chat, Framework, Rows

SAVERS = {
    "langgraph": Saver(),
    "langgraph-js": Saver(is_js=True),
    "langgraph-delta": Saver(snapshot_every=5),
    "langgraph-postgres": Saver(is_postgres=True),
    "langgraph-js-postgres": Saver(is_js=True, is_postgres=True),
    "langgraph-delta-postgres": Saver(is_postgres=True, snapshot_every=5),
}
row_ids = count(1)


def messages_of(chat: Chat, number: int) -> Iterator[Json]:
    """Those of one turn."""
    turn, ids = chat.turns[number], (f"{chat.id}-{number}-{at}".rjust(36, "0") for at in count())
    yield human(next(ids), turn.prompt)
    calls = [{"id": call.id, "name": call.name, "args": call.arguments} for call in turn.calls]
    if calls:
        yield ai(next(ids), "", calls)
    for call, stored in zip(turn.calls, calls, strict=True):
        if call.result is not None:
            yield tool(next(ids), stored, call.result)
    if turn.is_finished:
        yield ai(next(ids), turn.reply, tokens=turn.tokens)


def thread_of(saver: Saver, chat: Chat) -> ThreadWriter:
    thread = ThreadWriter(saver, chat.id, chat.user, chat.at)
    for number in range(len(chat.turns)):
        thread.now = chat.time(number)
        prompt, *others = messages_of(chat, number)
        thread.prompt(prompt)
        for message in others:
            thread.step(message)
    return thread


def _framework(name: str, saver: Saver) -> Framework:
    return Framework(
        name,
        lambda _: saver.schema(),
        lambda chat: iter(thread_of(saver, chat).rows),
        {"times", "usage"} if saver.is_js else {"users", "times", "usage"},
        on_sqlite=not saver.is_postgres,
        on_postgres=saver.is_postgres,
    )


def _history_schema(table: str, kind: str, is_postgres: bool) -> str:
    key = "SERIAL" if is_postgres else "INTEGER"
    return f"CREATE TABLE {table} (id {key} PRIMARY KEY, session_id TEXT, message {kind});"


def _history_rows(table: str, is_nested: bool, chat: Chat) -> Rows:
    for number in range(len(chat.turns)):
        for fields in messages_of(chat, number):
            stored = {"type": fields["type"], "data": fields} if is_nested else fields
            yield table, (next(row_ids), chat.id, stored)


LAYOUTS = [
    *(_framework(name, saver) for name, saver in SAVERS.items()),
    Framework(
        "langchain",
        partial(_history_schema, "message_store", "TEXT"),
        partial(_history_rows, "message_store", True),
        {"usage"},
    ),
    Framework(
        "n8n",
        partial(_history_schema, "n8n_chat_histories", "JSONB"),
        partial(_history_rows, "n8n_chat_histories", False),
        {"usage"},
        on_sqlite=False,
    ),
]
