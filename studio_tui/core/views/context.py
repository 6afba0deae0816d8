"""The answer to "what does the model get"."""

from dataclasses import dataclass, replace

from stores.errors import StoreError
from stores.models.base import Json, present
from stores.models.memory import History
from stores.models.messages import Message
from stores.models.paging import paging_body
from stores.models.record import Record
from studio_tui.core.context.find import FactSearch, find_fact
from studio_tui.core.context.next_history import Context, context_of
from studio_tui.core.context.past_request import context_at
from studio_tui.core.context.sizes import ContextSizes
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.project.sources import Source


@dataclass(frozen=True, kw_only=True)
class ContextQuery:
    at: int | None = None
    """The position of a response. None is the next one."""
    max_messages: int | None = None
    find: str | None = None
    redact: bool = False
    offset: int = 0
    limit: int | None = None
    """These two count the messages that are sent, a checkpoint's summary first."""
    media: bool = True


@dataclass
class ContextAnswer:
    context: Context
    offset: int
    history: History
    """The records of the page as they are sent, with their conversation and checkpoint. It may be masked."""
    has_summary: bool
    """The page starts with the checkpoint's summary."""
    sizes: ContextSizes
    fact: FactSearch | None

    @property
    def summary(self) -> Message | None:
        return self.history.checkpoint.summary if self.has_summary and self.history.checkpoint else None

    def body(self) -> Json:
        """In `positions`, null stands for a checkpoint's summary."""
        context, records, checkpoint = self.context, self.history.records, self.history.checkpoint
        sent: list[tuple[int | None, Message]] = [(None, self.summary)] if self.summary else []
        sent += [(record.position, record.message) for record in records if record.message]
        return present(
            source=context.thread.source.body(),
            conversation=self.history.conversation.body(),
            at=context.at,
            messages=[message.stored for _, message in sent],
            positions=[position for position, _ in sent],
            invalid=[record.body() for record in records if not record.message] or None,
            summarisedMessages=context.summarised,
            deletedMessages=context.deleted,
            notSent=self.sizes.not_sent or None,
            checkpoint=checkpoint.stored if checkpoint else None,
            problem=context.problem,
            notes=list(context.notes),
            window=context.use.body() if context.use else None,
            size=self.sizes.whole.body(),
            addedSince=self.sizes.added.body() if self.sizes.added.messages else None,
            maxMessages=context.max_messages,
            leftOut=context.left_out if context.max_messages else None,
            find=self.fact.body() if self.fact else None,
        ) | paging_body(self.offset, len(records) + self.has_summary, self.sizes.whole.messages)


async def read_context(source: Source, ref: str, query: ContextQuery) -> ContextAnswer:
    """Reads every message that is sent, and keeps only the page."""
    if query.find is not None and not query.find.strip():
        raise StoreError("--find", "the text is blank", "Give a word or a number to look for.")
    thread = await Thread.open(source, ref)
    context = await (context_of(thread) if query.at is None else context_at(thread, query.at))
    if query.max_messages:
        context = await context.last(query.max_messages)
    page = range(query.offset, len(context) if query.limit is None else query.offset + query.limit)
    sizes, records = ContextSizes(context), list[Record]()
    async for some in context.scan(media=query.media):
        for record in some:
            index = sizes.whole.messages
            sizes.add(record)
            if index in page and (sent := context.sent(record)):
                records.append(sent)
    history = History(thread.conversation, records, [], thread.checkpoint)
    fact = await find_fact(context, query.find) if query.find else None
    answer = ContextAnswer(context, query.offset, history, bool(context.summary) and 0 in page, sizes, fact)
    return await _redacted(answer, source) if query.redact else answer


async def _redacted(answer: ContextAnswer, source: Source) -> ContextAnswer:
    from studio_tui.core.export.redaction import Redactor

    redactor = Redactor(answer.context.format)
    await redactor.learn(source.reader, answer.history.conversation.ref)
    if fact := answer.fact:
        # A snippet may be cut in the middle of a secret, so none is given.
        fact.text = redactor.value(fact.text)
        fact.sightings = [
            replace(
                one,
                snippet=None,
                conversation=redactor.history(History(one.conversation, [])).conversation,
            )
            for one in fact.sightings
        ]
    return replace(answer, history=redactor.history(answer.history))
