"""Masks secrets, personal data and inline media, wherever in a conversation they are."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from stores.decoder import Decoder
from stores.models.memory import Conversation, Failure, History
from stores.models.messages import REDACTED_MEDIA, Message
from stores.models.past import Branch, OtherUsage, Past
from stores.models.record import Record
from stores.reader import MemoryReader
from studio_tui.core.export.masking import Learnt, Masker
from studio_tui.core.text.echoes import Echoes


class Redactor:
    """Masks one conversation at a time. What is private in one place of it is masked in all others."""

    def __init__(self, format: Decoder) -> None:
        self._format = format
        self._masker = Masker()

    @property
    def learnt(self) -> Learnt:
        return self._masker.learnt

    def start_conversation(self) -> None:
        """Forget the values of the one before. Their numbers stay."""
        self._masker.echoes, self._masker.media = Echoes(), {}

    async def learn(self, reader: MemoryReader, ref: str) -> None:
        """Read a whole conversation for its private values, before only a part of it is masked."""
        async for part in reader.stream_with_past([ref], media=False):
            self._history(part)
            await asyncio.sleep(0)

    def history(self, history: History) -> History:
        """A masked copy."""
        return self._masker.with_echoes(lambda: self._history(history))

    def value(self, value: Any) -> Any:
        """A masked copy of any JSON value, without what has been learnt so far."""
        return self._masker.with_echoes(lambda: self._masker.mask(value))

    def _history(self, history: History) -> History:
        mask, checkpoint = self._masker.mask, history.checkpoint
        self._note_media(record.message for record in history.records)
        self._note_media(message for failure in history.failures for message in failure.messages)
        fields = {name: mask(value, name) for name, value in vars(history.conversation).items()}
        # A preview is cut short, perhaps in the middle of a secret.
        conversation = replace(Conversation(**fields), preview=None)
        failures = [self._failure(failure) for failure in history.failures]
        checkpoint = checkpoint and self._format.checkpoint(mask(checkpoint.stored))
        past = history.past and Past(
            list(map(self._branch, history.past.branches)), list(map(self._other, history.past.other_usage))
        )
        return History(conversation, list(map(self._record, history.records)), failures, checkpoint, past)

    def _note_media(self, messages: Iterable[Message | None]) -> None:
        for message in filter(None, messages):
            for media in message.media:
                content = media.data or media.text
                if content and not content.startswith(REDACTED_MEDIA):
                    # The same file may be healthy in one message, and stated wrongly in another.
                    notes = self._masker.media.get(hash(content), ""), media.redacted()
                    self._masker.media[hash(content)] = max(notes, key=len)

    def _branch(self, branch: Branch) -> Branch:
        self._note_media(record.message for record in branch.records)
        return Branch(self._masker.mask(branch.name), branch.after, list(map(self._record, branch.records)))

    def _other(self, usage: OtherUsage) -> OtherUsage:
        return replace(usage, purpose=self._masker.mask(usage.purpose))

    def _failure(self, failure: Failure) -> Failure:
        mask = self._masker.mask
        about = mask(failure.run_id, "id"), mask(failure.created_at), mask(failure.error)
        return self._format.failure(*about, mask(failure.stored_messages))

    def _record(self, record: Record) -> Record:
        mask, message = self._masker.mask, record.message
        role, run_id = mask(record.role, "role"), mask(record.run_id, "id")
        masked = Record(record.position, role, run_id, record.turn, mask(record.created_at))
        masked.left_out, masked.continues, masked.is_copy = record.left_out, record.continues, record.is_copy
        if message is None:
            masked.stored_text, masked.error = mask(record.stored_text), mask(record.error)
            masked.generation, masked.unloaded_size = record.generation, record.unloaded_size
        elif (stored := mask(message.stored)) == message.stored:
            masked.message, masked.generation = message, record.generation
        else:
            self._format.fill(masked, stored)
            if record.generation is not message.generation:  # The store keeps it beside the message.
                masked.generation = record.generation
        return masked
