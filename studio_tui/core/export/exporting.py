"""Writes conversations out as they are read, so that a store of any size takes little memory."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from stores import StoreError
from stores.models.base import Json
from stores.models.memory import Conversation, Filter, History
from stores.models.record import Record
from studio_tui.core.conversation.thread import cleared
from studio_tui.core.export.redaction import Redactor
from studio_tui.core.project.sources import Source

EXTENSIONS = {"markdown": ".md", "json": ".json", "jsonl": ".jsonl", "csv": ".csv"}
"""The formats."""


def format_for(file_name: str) -> str | None:
    suffix = PurePath(file_name).suffix.lower()
    return next((name for name, extension in EXTENSIONS.items() if extension == suffix), None)


@dataclass(frozen=True)
class Heading:
    """What is said once, about the whole export."""

    source: Json
    exported_at: str
    redacted: bool
    to_file: bool


class Writer:
    """A format. Each method gives the text for its place in the file."""

    needs_media = False

    def __init__(self, heading: Heading) -> None:
        self.heading = heading

    def begin(self) -> str:
        return ""

    def open(self, history: History) -> str:
        return ""

    def records(self, conversation: Conversation, records: Sequence[Record]) -> str:
        """Called once or more for each conversation."""
        raise NotImplementedError

    def close(self, history: History) -> str:
        return ""

    def end(self) -> str:
        return ""


@dataclass
class ExportCounts:
    total: int = 0
    conversations: int = 0
    messages: int = 0
    oversized: int = 0
    """Messages over the size limit, of which only a placeholder is written."""


async def export(
    source: Source,
    subject: Conversation | Filter,
    make_writer: Callable[[Heading], Writer],
    write: Callable[[bytes], object],
    *,
    exported_at: str,
    redact: bool = False,
    to_file: bool = False,
    progress: Callable[[ExportCounts], None] | None = None,
) -> ExportCounts:
    """One conversation, or all that a filter matches, newest first."""
    reader, redactor = source.reader, Redactor(source.reader.format) if redact else None
    refs = [subject.ref] if isinstance(subject, Conversation) else await reader.refs(subject)
    if not refs and isinstance(subject, Filter) and (subject.user is not None or subject.agent is not None):
        raise _nobody(source, subject)
    # Where the store lives is nobody's business who gets the file.
    about = {key: value for key, value in source.body().items() if key not in ("target", "name", "available")}
    about = redactor.value(about) if redactor else about
    writer = make_writer(Heading(about, exported_at, redact or reader.is_redacted, to_file))
    counts, pending = ExportCounts(len(refs)), [writer.begin()]
    stored = head = None
    async for part in reader.stream_with_past(refs, media=writer.needs_media):
        is_first_part = part.conversation is not stored
        if redactor and is_first_part:
            redactor.start_conversation()
            if len(part.records) < part.conversation.message_count:  # A later part may give a value away.
                await redactor.learn(reader, part.conversation.ref)
        shown = redactor.history(part) if redactor else part
        if head is None or is_first_part:
            pending += [writer.close(head)] if head else []
            stored, head = part.conversation, shown
            pending.append(writer.open(head))
            counts.conversations += 1
        records = shown.records
        write("".join([*pending, writer.records(head.conversation, records)]).encode())
        pending.clear()
        counts.messages += len(records)
        counts.oversized += sum(1 for one in records if one.unloaded_size)
        if progress:
            progress(counts)
            await asyncio.sleep(0)
    if head is None and isinstance(subject, Conversation):
        raise cleared(subject.ref)
    write("".join([*pending, writer.close(head) if head else "", writer.end()]).encode())
    await asyncio.sleep(0)  # a signal that came meanwhile must be seen before the file is kept
    return counts


def _nobody(source: Source, where: Filter) -> StoreError:
    named = {"user": where.user, "agent": where.agent}
    whose = " and ".join(f"{role} {name!r}" for role, name in named.items() if name is not None)
    return StoreError(whose, f"no conversations in {source.ref}", "Check the spelling, and the source.")
