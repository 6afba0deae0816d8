"""A tab is a document over the open conversation, so one viewer moves, finds and copies in all of them."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from stores import jsontext
from stores.models.record import Record
from studio_tui.core.conversation.exchange import REACH
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.workspace import Workspace
from studio_tui.render.pieces import Piece
from studio_tui.ui.widgets.document import Document

if TYPE_CHECKING:
    from studio_tui.core.checks import Finding
    from studio_tui.core.views.survey import Survey


@dataclass(frozen=True)
class Target:
    """The place in a conversation that a search hit, a finding or a chunk leads to."""

    position: int | None = None
    """The position of a message, or None for the end."""
    find: str = ""
    """A text to highlight."""
    written_at: str | None = None
    """When the message was written, to tell it from another that has taken its position."""


@dataclass
class OpenConversation:
    """The open conversation. Its survey arrives later, in a new OpenConversation."""

    workspace: Workspace
    thread: Thread
    survey: "Survey | None" = None

    @cached_property
    def findings_at(self) -> dict[int, list["Finding"]]:
        """The findings by the index of their record. Those about no one record go with the last."""
        thread, found = self.thread, defaultdict(list)
        for finding in self.survey.findings if self.survey else ():
            found[thread.index_of(2**60 if finding.position is None else finding.position)].append(finding)
        return dict(found)


class ConversationTab(Document):
    empty = "No messages are stored."
    """What the viewer says when no item has anything to show."""

    def __init__(self, opened: OpenConversation) -> None:
        self.opened = opened
        self.thread = opened.thread
        self.now = opened.workspace.clock()

    async def prepare(self) -> None:
        """Read whatever is needed to know the length."""

    def position_at(self, index: int) -> int | None:
        """The stored position of an item, so that changing tab keeps the message in view."""
        return None

    def index_of(self, position: int) -> int | None:
        """The item that shows this position, or is nearest to it. None if the tab shows no records."""
        return None

    async def item_showing(self, index: int) -> int:
        """The item in which this one is shown, if it has no lines of its own."""
        return index


class RecordTab(ConversationTab):
    """One item for each record."""

    reach = 0
    """How many neighbours an item needs loaded."""

    @abstractmethod
    def record_pieces(self, index: int, record: Record) -> Sequence[Piece]: ...

    def __len__(self) -> int:
        return len(self.thread)

    def pieces(self, index: int) -> Sequence[Piece] | None:
        record = self.thread.get(index)
        return self.record_pieces(index, record) if record and self.is_loaded(index) else None

    def is_loaded(self, index: int) -> bool:
        ends = max(0, index - self.reach), index, min(index + self.reach, len(self.thread) - 1)
        return all(map(self.thread.get, ends))

    async def load(self, index: int) -> None:
        await self.thread.load(index - 2 * REACH, index + 2 * REACH)

    def key(self, index: int) -> Hashable:
        return self.position_at(index)

    def position_at(self, index: int) -> int | None:
        return self.thread.positions[index] if index < len(self.thread) else None

    def index_of(self, position: int) -> int | None:
        return self.thread.index_of(position)

    async def find(self, text: str, after: int, step: int) -> int | None:
        from studio_tui.core.search.texts import Matcher

        matcher, also = Matcher(text), await self.also_showing(text)
        for leg in self.thread.around(after, step):
            async with aclosing(self.thread.sift(leg, self.stored_texts(text), also)) as records:
                async for index, record in records:
                    if matcher.first(self.texts(index, record)) is not None:
                        return index
        return None

    def stored_texts(self, text: str) -> list[str]:
        """What a record must all hold for its item to show the text. With none, any record may."""
        return [text]

    async def also_showing(self, text: str) -> Container[int]:
        """The items that may show the text though their message does not hold it."""
        return ()

    def texts(self, index: int, record: Record) -> Sequence[str]:
        """The texts of an item that find looks through."""
        from studio_tui.core.search.texts import record_texts

        return list(record_texts(record))

    async def copy(self, index: int) -> str:
        (record,) = await self.thread.read(index, index + 1, media=True)
        return jsontext.pretty(record.body())


def rarest(words: Sequence[str]) -> list[str]:
    """The two words that are likely to rule out the most records: the longest."""
    return sorted(words, key=len, reverse=True)[:2]
