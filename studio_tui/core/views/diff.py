"""The answer to "where did these two conversations part"."""

import asyncio
from dataclasses import dataclass
from typing import NamedTuple

from stores.errors import Remedy, StoreError
from stores.models.base import Json, present
from stores.models.memory import Conversation
from stores.models.paging import paging_body, part_of
from studio_tui.core.conversation.thread import cleared
from studio_tui.core.diff import Diff, compare
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace, ambiguous


class SourceAndRef(NamedTuple):
    source: str
    ref: str


class DiffSide(NamedTuple):
    source: Source
    conversation: Conversation

    def body(self) -> Json:
        return {
            "source": self.source.ref,
            "ref": self.conversation.ref,
            "sessionId": self.conversation.session_id,
        }


@dataclass
class DiffAnswer:
    a: DiffSide
    b: DiffSide
    diff: Diff

    def body(self, offset: int = 0, limit: int | None = None, *, only_differences: bool = False) -> Json:
        first = self.diff.first_difference
        entries = [one for one in self.diff.entries if not (only_differences and one.kind == "same")]
        page = part_of(entries, offset, limit)
        return present(
            a=self.a.body(),
            b=self.b.body(),
            same=first is None,
            firstDifference=first and present(a=first.a, b=first.b),
            entries=[entry.body() for entry in page],
        ) | paging_body(offset, len(page), len(entries))


async def locate_side(workspace: Workspace, name: str, source_ref: str | None = None) -> DiffSide:
    """`name` is REF or SOURCE:REF. A session id may hold colons, so SOURCE counts only if there is one."""
    for prefix, ref in readings_of(name):
        named = sources_named(workspace, prefix)
        if len(named) > 1:
            raise ambiguous(prefix, "source", [f"{one.ref}  {one.name}  {one.target}" for one in named])
        if named:
            return DiffSide(*await workspace.locate(ref, named[0].ref))
    try:
        return DiffSide(*await workspace.locate(name, source_ref))
    except StoreError as error:
        if error.hint is not Remedy.LIST_CONVERSATIONS or not (readings := readings_of(name)):
            raise
        cause = f"no such conversation, and {readings[0].source!r} is not known as a source"
        sources = ", ".join(one.ref for one in workspace.sources)
        raise StoreError(name, cause, f"The sources are: {sources}.") from None


def sources_named(workspace: Workspace, name: str) -> list[Source]:
    """By their ref, the name of their tables, or their target as it was typed."""
    return [one for one in workspace.sources if name in (one.ref, one.target) or one.is_named(name)]


def readings_of(name: str) -> list[SourceAndRef]:
    """Each way to read it as SOURCE:REF."""
    return [
        SourceAndRef(name[:at], name[at + 1 :])
        for at, character in enumerate(name)
        if character == ":" and at
    ]


async def read_diff(a: DiffSide, b: DiffSide) -> DiffAnswer:
    """Inline media is compared, and then left out."""
    histories = []
    for source, conversation in (a, b):
        if not (found := await source.reader.histories([conversation.ref])):
            raise cleared(conversation.ref)
        histories += found
    diff = await asyncio.to_thread(compare, histories[0], histories[1])
    for history in histories:
        for record in history.records:
            if record.message:
                record.message.shed_media()
    return DiffAnswer(a, b, diff)
