"""History that an application has handed to its agent again, which then stored it again."""

from dataclasses import dataclass
from typing import NamedTuple

from stores import jsontext
from stores.models.messages import Message, Text, ToolCall, ToolPart
from stores.models.record import Record
from studio_tui.core.checks.findings import Fault, Place
from studio_tui.core.checks.pairing import REMEMBERED
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import CheckedConversation, Rule
from studio_tui.core.checks.rules.prompts import media_text

SHORTEST = 3


class Digest(NamedTuple):
    """All that is kept of a message."""

    position: int
    run: int
    said: int
    """A hash of its words, or of the tools that it uses."""
    tool_use: int | None
    """A hash of its call ids and arguments. A copy has the same, and a job that is done anew has not."""
    input_tokens: float | None


@dataclass
class Repeat:
    """Messages that say what earlier ones said, in order. The numbers are indexes of digests."""

    original: int
    start: int
    length: int = SHORTEST


class ResavedHistory(Rule):
    name = "resaved-history"
    fix = "Pass the agent only the new prompt: its memory adds the history. Then delete the repeats."

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._digests: list[Digest] = []
        self._first_at: dict[int, int] = {}
        """Where each three consecutive messages first start."""
        self._repeat: Repeat | None = None
        self._next_start = self._prompts = 0

    def read(self, batch: RowBatch) -> None:
        if batch.is_whole and not _may_repeat(batch):
            return
        if len(self._digests) > REMEMBERED:
            self.finish()
            self._digests, self._first_at, self._next_start = [], {}, 0
        for record, message in batch.messages:
            self._add(self._digest(record, message))

    def finish(self) -> None:
        """End the current repeat."""
        repeat, self._repeat = self._repeat, None
        if repeat is None:
            return
        self._next_start = repeat.start + repeat.length
        originals = self._digests[repeat.original : repeat.original + repeat.length]
        copies = self._digests[repeat.start : repeat.start + repeat.length]
        if any(map(_is_done_anew, originals, copies)):
            return
        message = (
            f"From here on, the messages from #{originals[0].position} are stored again under another run. "
            "The model reads them twice, and they are paid for twice."
        )
        ends = (Place(copies[end].position, related=Place(originals[end].position)) for end in (0, -1))
        self.report(Fault.RESAVED_HISTORY, "warning", message, *ends)

    def _digest(self, record: Record, message: Message) -> Digest:
        self._prompts += record.role == "user"  # Studio stores no run ids, but a prompt starts a run.
        uses = [
            (part.id, jsontext.dumps(part.input) if type(part) is ToolCall else None)
            for part in message.parts
            if isinstance(part, ToolPart)
        ]
        tokens = record.generation.usage.get("inputTokens") if record.generation else None
        run = hash(record.run_id or self._prompts)
        return Digest(record.position, run, _said(message), hash(tuple(uses)) if uses else None, tokens)

    def _add(self, digest: Digest) -> None:
        digests, repeat = self._digests, self._repeat
        digests.append(digest)
        if repeat and digests[repeat.original + repeat.length].said == digest.said:
            repeat.length += 1
        elif repeat:
            self.finish()
        if (start := len(digests) - SHORTEST) < 0:
            return
        three = hash((digests[start].said, digests[start + 1].said, digest.said))
        original = self._first_at.setdefault(three, start)
        if (
            original != start
            and not self._repeat
            and start >= self._next_start
            and self._may_be_copy(original)
        ):
            self._repeat = Repeat(original, start)

    def _may_be_copy(self, original: int) -> bool:
        """A user who answers "yes" to the same question again and again does so in a new run each time."""
        latest = self._digests[-SHORTEST:]
        kinds, runs = len({one.said for one in latest}), len({one.run for one in latest})
        return self._digests[original].run != latest[0].run and kinds >= (2 if runs == 1 else 3)


def _may_repeat(batch: RowBatch) -> bool:
    """A quick test that spares most conversations the rest: a copy keeps its lengths and ids."""
    lasts = [message.parts[-1] if message.parts else None for _, message in batch.messages]
    marks = [len(last.text) if type(last) is Text else getattr(last, "id", None) for last in lasts]
    return len(set(zip(marks, marks[1:], marks[2:], strict=False))) < len(marks) - 2


def _said(message: Message) -> int:
    parts = message.parts
    if len(parts) == 1 and type(parts[0]) is Text:
        return hash((message.role, parts[0].text))
    if tools := [part.name for part in parts if isinstance(part, ToolPart)]:
        return hash((message.role, *tools))
    return hash((message.role, message.text, *map(media_text, message.media)))


def _is_done_anew(original: Digest, copy: Digest) -> bool:
    """New call ids, or a usage of its own, show that the model was really asked again."""
    has_usage = original.input_tokens is not None and copy.input_tokens is not None
    return original.tool_use != copy.tool_use or (has_usage and original.input_tokens != copy.input_tokens)
