"""The answers about one conversation: its messages, its steps and its ledger."""

from dataclasses import dataclass, field, replace

from stores import StoreError
from stores.models.base import Json, present
from stores.models.memory import Conversation, History
from stores.models.paging import Listed, paging_body, part_of
from stores.models.past import Past
from studio_tui.core.conversation.steps import derive_steps
from studio_tui.core.conversation.thread import Thread, cleared
from studio_tui.core.project.prices import PriceList
from studio_tui.core.project.sources import Source
from studio_tui.core.usage.ledger import Response, RunningLedger
from studio_tui.core.usage.totals import Totals
from studio_tui.core.views.cutting import cut_branch, cut_to

AROUND_LIMIT = 11
"""How many messages are given around a position, unless there is a limit."""


@dataclass(frozen=True)
class MessageWindow:
    """Which messages to give, and how much of each. `offset` is a count; `around` is a position."""

    offset: int = 0
    around: int | None = None
    limit: int | None = None
    max_chars: int | None = None

    def __post_init__(self) -> None:
        if self.offset and self.around is not None:
            raise StoreError("around", "it cannot be combined with an offset", "Leave one out.")

    @property
    def has_every_message(self) -> bool:
        return self.around is None and not self.offset and self.limit is None

    def indexes_in(self, thread: Thread) -> range:
        everything = range(len(thread))
        if self.around is None:
            return everything[self.offset :][: self.limit]
        limit = self.limit or AROUND_LIMIT
        start = min(thread.index_of(self.around) - limit // 2, len(thread) - limit)
        return everything[max(0, start) :][:limit]


@dataclass
class Messages:
    """Some or all of a conversation's records, with the failed and cancelled runs that lie among them."""

    source: Source
    history: History
    window: MessageWindow
    offset: int
    total: int
    cut_positions: list[int] = field(default_factory=list)

    def body(self) -> Json:
        history, records = self.history, self.history.records
        body = _about(self.source, history.conversation) | present(
            messages=[record.message.stored for record in records if record.message],
            records=[record.body() for record in records],
            transcript=derive_steps(records),
            errors=[failure.body() for failure in history.failures if not failure.is_cancelled],
            cutPositions=self.cut_positions or None,
        )
        if history.checkpoint:
            body["checkpoint"] = history.checkpoint.stored
        if history.past:
            body |= history.past.body()
        if not self.window.has_every_message:
            body |= {"offset": self.offset} | paging_body(self.offset, len(records), self.total)
        return body


@dataclass
class Ledger:
    """A page of a conversation's responses, and the totals of all of them."""

    responses: Listed[Response]
    totals: Totals
    price_label: str | None

    def body(self) -> Json:
        return self.responses.body() | present(totals=self.totals.body(), prices=self.price_label)


async def read_messages(source: Source, ref: str, window: MessageWindow, *, media: bool = True) -> Messages:
    """Only the messages in the window are read. Without `media`, large base64 gives way to a note."""
    if window.has_every_message:
        history = await _whole_history(source, ref, media)
        history.failures += await source.reader.cancelled_runs(ref)
        offset, total = 0, len(history.records)
    else:
        thread = await Thread.open(source, ref)
        indexes = window.indexes_in(thread)
        records = await thread.read(indexes.start, indexes.stop, media=media)
        places = [-1, *indexes] if indexes.start == 0 else indexes
        failures = [failure for index in places for failure in thread.failures_after.get(index, ())]
        history = History(thread.conversation, records, failures, thread.checkpoint)
        offset, total = indexes.start, len(thread)
    past = history.past or await source.reader.past(ref)
    shown = {record.position for record in history.records} | ({None} if offset == 0 else set())
    history = replace(history, past=Past([branch for branch in past.branches if branch.after in shown]))
    shorter = cut_history(history, window.max_chars)
    pairs = zip(history.records, shorter.records, strict=True)
    cut_positions = [whole.position for whole, cut in pairs if cut is not whole and cut != whole]
    return Messages(source, shorter, window, offset, total, cut_positions)


def cut_history(history: History, max_chars: int | None) -> History:
    """The history with each record, failure and summary cut to about `max_chars`."""
    if max_chars is None:
        return history
    return replace(
        history,
        conversation=cut_to(history.conversation, max(max_chars, 1000)),
        records=[cut_to(record, max_chars) for record in history.records],
        failures=[cut_to(failure, max_chars) for failure in history.failures],
        checkpoint=history.checkpoint and cut_to(history.checkpoint, max_chars),
        past=history.past and Past([cut_branch(branch, max_chars) for branch in history.past.branches]),
    )


async def read_steps(
    source: Source, ref: str, offset: int = 0, limit: int | None = None, *, media: bool = True
) -> Listed[Json]:
    """The conversation as Studio's flat list of steps."""
    history = await _whole_history(source, ref, media)
    steps, about = derive_steps(history.records), _about(source, history.conversation)
    return Listed(part_of(steps, offset, limit), len(steps), offset, "steps", dict, about)


async def read_ledger(
    source: Source, ref: str, prices: PriceList, offset: int = 0, limit: int | None = None
) -> Ledger:
    history = await _whole_history(source, ref, media=False)
    past = history.past or await source.reader.past(ref)
    ledger = RunningLedger(prices, history.checkpoint, past)
    for record in history.records:
        ledger.add(record)
    responses = [ledger.response(record) for record in history.records if record.is_response]
    responses += ledger.other_responses(past)
    shown, about = part_of(responses, offset, limit), _about(source, history.conversation)
    listed = Listed(shown, len(responses), offset, "responses", Response.body, about)
    return Ledger(listed, ledger.totals, prices.label() if ledger.totals.has_usage else None)


async def _whole_history(source: Source, ref: str, media: bool) -> History:
    histories = await source.reader.histories([ref], media=media)
    if not histories:
        raise cleared(ref)
    return histories[0]


def _about(source: Source, conversation: Conversation) -> Json:
    return {"source": source.body(), "conversation": conversation.body()}
