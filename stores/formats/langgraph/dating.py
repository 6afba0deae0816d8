"""When each message was saved. A message has no time, so this is that of the checkpoint that took it in."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from stores.formats.langchain.shapes import shape_or_none
from stores.formats.langgraph.ids import time_of
from stores.formats.langgraph.queries import Queries
from stores.formats.langgraph.rows import CheckpointSpan, Write
from stores.formats.langgraph.state import State

_CHECKPOINTS_A_MESSAGE = 4
"""A first guess at how far back the writes of the current messages go."""


async def read_times(queries: Queries, states: Sequence[State]) -> list[list[str | None]]:
    """For each state, the time of each message. None where no write is left, or none was ever stored.

    Writes are read from the newest back, so a long past that has been summarised is not read at all.
    """
    datings = [_Dating(state) for state in states]
    unfinished = datings
    while wanted := [(dating, span) for dating in unfinished if (span := dating.next_span())]:
        writes = await queries.writes([span for _, span in wanted])
        for dating, span in wanted:
            dating.take(writes[span.thread])
        unfinished = [dating for dating, _ in wanted]
    return [dating.times() for dating in datings]


class _Dating:
    def __init__(self, state: State) -> None:
        self._state = state
        self._shapes = [shape_or_none(message) for message in state.messages]
        self._unread = bisect_left(state.thread.checkpoint_ids, state.writes_from)
        """How many of the thread's first checkpoints have not had their writes read."""
        self._length = _CHECKPOINTS_A_MESSAGE * (len(state.messages) + 1)
        self._by_id: dict[str, str] = {}
        self._by_content: dict[str, list[str]] = defaultdict(list)
        """For writes without an id, which the reducer only gives them later. The newest come first."""
        self._rewritten: dict[str | None, str] = {}
        """For the messages of a write that replaces the whole list. Most of them are older than it."""
        self.take(state.writes)

    def next_span(self) -> CheckpointSpan | None:
        if not self._unread or all(self._checkpoints(is_final=False)):
            return None
        thread = self._state.thread
        span = thread.span_to(thread.checkpoint_ids[self._unread - 1], self._length, self._state.channel)
        self._unread, self._length = max(0, self._unread - self._length), 2 * self._length
        return span

    def take(self, writes: list[Write]) -> None:
        """They are older than all that were taken before."""
        for write in reversed(writes):
            if write.channel == self._state.channel:
                saved_in, update = self._state.thread.saved_in(write), write.update
                for shape in filter(None, update.shapes):
                    if update.clears_first and not shape.is_summary:
                        self._rewritten[shape.id] = saved_in
                    elif shape.id is None:
                        self._by_content[str(shape.fields.get("content"))].append(saved_in)
                    elif shape.type != "remove":
                        self._by_id[shape.id] = saved_in

    def times(self) -> list[str | None]:
        return [(time_of(saved_in) or None) if saved_in else None for saved_in in self._checkpoints(True)]

    def _checkpoints(self, is_final: bool) -> list[str | None]:
        """For each message, the id of the checkpoint that took it in, as far as that is known."""
        found: list[str | None] = []
        used: dict[str, int] = defaultdict(int)
        next_saved_in = self._state.head.id
        for shape in reversed(self._shapes):
            saved_in = self._by_id.get(shape.id or "") if shape else None
            if shape and not saved_in and self._by_content:
                # The same words may have been sent several times, and on another branch.
                content = str(shape.fields.get("content"))
                candidates = self._by_content.get(content, [])
                while not saved_in and used[content] < len(candidates):
                    candidate = candidates[used[content]]
                    used[content] += 1
                    saved_in = candidate if candidate <= next_saved_in or shape.is_summary else None
            if shape and shape.id and not saved_in and is_final:
                saved_in = self._rewritten.get(shape.id)
            found.append(saved_in)
            next_saved_in = saved_in or next_saved_in
        return found[::-1]
