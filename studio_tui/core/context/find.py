"""Where a fact is: in what the model gets next, or in something that it does not get."""

from collections import Counter
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Literal, get_args

from stores.models.base import Json, present
from stores.models.memory import Conversation
from stores.models.record import Record
from studio_tui.core.context.next_history import Context
from studio_tui.core.conversation.siblings import sibling_scopes
from studio_tui.core.running.pacing import give_way
from studio_tui.core.search.texts import Matcher, failure_texts, message_texts, record_texts

Where = Literal[
    "context",
    "left-out",
    "summarised",
    "not-sent",
    "later",
    "invalid-row",
    "left-behind",
    "failed-run",
    "sibling",
]
"""From the nearest to the model to the farthest."""

LISTED = 10
"""Matches of each kind that are kept. All are counted."""
AROUND = 50


@dataclass(frozen=True)
class Sighting:
    where: Where
    conversation: Conversation
    position: int | None
    role: str
    snippet: str | None

    def body(self) -> Json:
        ref = self.conversation.ref
        return present(
            where=self.where, ref=ref, position=self.position, role=self.role, snippet=self.snippet
        )


@dataclass
class FactSearch:
    text: str
    matcher: Matcher
    deleted: int
    """How many messages compaction deleted. Nobody can tell what they said."""
    sightings: list[Sighting] = field(default_factory=list)
    counts: Counter[Where] = field(default_factory=Counter)

    @property
    def nearest(self) -> Where | None:
        return next((where for where in get_args(Where) if self.counts[where]), None)

    def body(self) -> Json:
        return {
            "text": self.text,
            "where": self.nearest or "nowhere",
            "counts": dict(self.counts),
            "matches": [sighting.body() for sighting in self.sightings],
        }

    def look(
        self, where: Where, conversation: Conversation, position: int | None, role: str, texts: Iterable[str]
    ) -> None:
        if (text := self.matcher.first(texts)) is None:
            return
        self.counts[where] += 1
        if self.counts[where] <= LISTED:
            start, end = next(self.matcher.spans(text))
            before, after = max(0, start - AROUND), end + AROUND
            snippet = f"{'…' * (before > 0)}{text[before:after]}{'…' * (after < len(text))}"
            self.sightings.append(Sighting(where, conversation, position, role, snippet))


async def find_fact(context: Context, text: str, *, enough: bool = False) -> FactSearch:
    """With `enough`, stop at a match in the context: the verdict is then known, the counts are not."""
    found = FactSearch(text, Matcher(text), context.deleted)
    thread = context.thread
    own, reader = thread.conversation, thread.source.reader
    if context.summarised and thread.checkpoint and (summary := thread.checkpoint.summary):
        found.look("context" if context.summary else "left-out", own, None, "summary", [summary.text])
    for failure in thread.failures:
        found.look("failed-run", own, None, "failed run", failure_texts(failure))
    async with aclosing(thread.sift(range(len(thread)), [text])) as records:
        async for index, record in records:
            where = _standing(context, index, record, found.matcher)
            found.look(where, own, record.position, record.role, _texts(record))
            if enough and found.counts["context"]:
                return found
    for branch in (await reader.past(own.ref)).branches:
        for record in branch.records:
            found.look("left-behind", own, None, record.role, _texts(record))
    siblings = {one.ref: one for one in await sibling_scopes(thread.source, own)}
    async for part in reader.stream([*siblings], media=False):
        for record in part.records:
            found.look(
                "sibling", siblings[part.conversation.ref], record.position, record.role, _texts(record)
            )
        await give_way()
    found.sightings.sort(key=lambda sighting: get_args(Where).index(sighting.where))
    return found


def _texts(record: Record) -> Iterable[str]:
    return message_texts(record.message) if record.message else record_texts(record)


def _standing(context: Context, index: int, record: Record, matcher: Matcher) -> Where:
    if index >= context.stop:
        return "later"
    if index < context.start:
        return "summarised" if index < context.summarised else "left-out"
    if record.message is None:
        return "invalid-row"
    sent = context.sent(record)
    return "context" if sent is record or (sent and matcher.first(_texts(sent)) is not None) else "not-sent"
