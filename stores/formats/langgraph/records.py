"""From a thread's state to the model."""

from typing import Any

from stores.cells import make_conversation, preview_of
from stores.decoder import Decoder
from stores.formats.langgraph.ids import time_of
from stores.formats.langgraph.reducer import id_of
from stores.formats.langgraph.rows import INTERRUPT, Write
from stores.formats.langgraph.state import State
from stores.formats.langgraph.values import PLACEHOLDER, Unread, as_json, json_text, unpack
from stores.models.memory import Checkpoint, Conversation, Failure
from stores.models.record import Record

UNFINISHED = "its step has not finished, and a new prompt would discard it"


def record_of(format: Decoder, position: int, message: Any, created_at: str | None = None) -> Record:
    if isinstance(message, Unread):
        record = Record(position, "unknown", created_at=created_at, stored_text="")
        if message.unloaded_size:
            return record.unloaded(message.unloaded_size)
        if message.is_damaged:
            record.error = message.reason
            return record
        message = {PLACEHOLDER: message.reason}
    try:
        text = json_text(message)
    except ValueError as error:
        return record_of(format, position, Unread(str(error), is_damaged=True), created_at)
    return format.record(position, text, created_at=created_at, key=id_of(message))


def records_of(format: Decoder, state: State, times: list[str | None]) -> list[Record]:
    records = [record_of(format, at, message, times[at]) for at, message in enumerate(state.messages)]
    if unfinished := set(map(id, state.unfinished)):
        for record, message in zip(records, state.messages, strict=True):
            record.left_out = UNFINISHED if id(message) in unfinished else None
    return records


def conversation_of(format: Decoder, state: State, agents: list[str]) -> Conversation:
    """Its metadata is the head's, with the head's id and whatever the thread is waiting for."""
    thread, head = state.thread, state.head
    conversation = make_conversation(
        ref=thread.id,
        session_id=thread.id,
        user_id=thread.user,
        title=None,
        scope_key=None,
        metadata=head.metadata,
        created_at=time_of(thread.checkpoint_ids[0]) or None,
        updated_at=time_of(head.id) or None,
        agent_ids=agents,
        message_count=len(state.messages),
        preview=preview_of(record_of(format, 0, message) for message in state.messages),
    )
    stored = conversation.metadata if isinstance(conversation.metadata, dict) else {}
    waiting = {INTERRUPT: [_json_or_placeholder(one) for one in state.interrupts]} if state.interrupts else {}
    conversation.metadata = waiting | stored | {"checkpoint_id": head.id, "messages_channel": state.channel}
    if state.is_incomplete:
        problem = "its earlier messages are lost: checkpoints that its delta channel needs have been deleted"
        conversation.error = "; ".join(filter(None, (conversation.error, problem)))
    return conversation


def checkpoint_of(format: Decoder, state: State) -> Checkpoint | None:
    event = state.summary_event
    return None if event is None or isinstance(event, Unread) else format.checkpoint(as_json(event))


def failure_of(format: Decoder, error: Write) -> Failure:
    """What a node raised. Its task stands for the run, which has no id here."""
    return format.failure(
        error.task_id, time_of(error.checkpoint_id), _json_or_placeholder(unpack(error.cell))
    )


def _json_or_placeholder(value: Any) -> Any:
    return {PLACEHOLDER: value.reason} if isinstance(value, Unread) else as_json(value)
