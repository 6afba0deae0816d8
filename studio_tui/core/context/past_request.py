"""What was sent for one stored response, as far as compaction has left that to be seen."""

from dataclasses import replace

from stores.errors import StoreError
from stores.models.record import Record
from stores.times import parse_time
from studio_tui.core.context.next_history import Context, context_of, dropped_calls
from studio_tui.core.context.window_use import window_use
from studio_tui.core.conversation.thread import PAGE, Thread


async def context_at(thread: Thread, position: int) -> Context:
    response, index = await _response_at(thread, position)
    now = await context_of(thread)
    past = Context(thread=thread, stop=index, deleted=now.deleted, use=window_use(response), at=position)
    past = replace(past, dropped_calls=await dropped_calls(thread, index), left_out_later=response.left_out)
    if not now.format.sends_unanswered_calls:
        past = replace(
            past,
            notes=(
                now.format.context_note,
                "What is not sent now may still have been sent then.",
            ),
        )
    if now.summary and thread.checkpoint:
        first_compacted = await _first_smaller_request(now)
        if index >= now.start and position >= (first_compacted or position):
            doubt = (
                "A checkpoint has no time. If this one came later, the model got the rows that it summarises."
            )
            notes = () if first_compacted else (doubt,)
            return replace(past, summary=now.summary, start=now.start, summarised=now.start, notes=notes)
        if thread.checkpoint.generation > 1:
            note = "An earlier checkpoint, which is not kept, may have stood for the oldest of these rows."
            past = replace(past, notes=(note,))
    for summary_index, record in enumerate(await thread.read(0, min(PAGE, index))):
        if record.message and record.message.is_summary and _is_newer(record, response):
            note = f"The summary at #{record.position} came later. The model also got rows that it replaced."
            return replace(past, start=summary_index + 1, notes=(*past.notes, note))
    return past


async def _response_at(thread: Thread, position: int) -> tuple[Record, int]:
    """The record, and its index."""
    index = thread.index_of(position)
    first = max(0, index - PAGE)
    near = await thread.read(first, index + PAGE)
    found = near[index - first] if near and near[index - first].position == position else None
    if found and found.role == "assistant":
        return found, index
    responses = [record.position for record in near if record.role == "assistant"]
    nearest = sorted(sorted(responses, key=lambda one: abs(one - position))[:2])
    hint = f"The nearest: {' and '.join(f'#{one}' for one in nearest)}." if nearest else "None is near it."
    cause = f"this is a {found.role} message, not a response" if found else "no response is stored there"
    raise StoreError(f"position {position}", cause, hint)


async def _first_smaller_request(now: Context) -> int | None:
    """The last response after the checkpoint's rows whose input was smaller than the one before it.

    A history only grows until it is compacted, so that was the first to get the checkpoint's summary.
    """
    previous = found = None
    async for records in replace(now, start=max(0, now.start - PAGE)).scan():
        for record in records:
            if record.generation and (tokens := record.generation.usage.get("inputTokens")):
                if previous and tokens < previous and record.position > now.thread.positions[now.start - 1]:
                    found = record.position
                previous = tokens
    return found


def _is_newer(summary: Record, response: Record) -> bool:
    written, answered = parse_time(summary.created_at), parse_time(response.created_at)
    return bool(written and answered and written > answered)
