"""What a briefing may say of a conversation: nothing forgotten or erased, and no secret."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from stores import jsontext
from stores.models.memory import History
from stores.models.messages import Message, Reasoning, ToolCall
from stores.models.record import Record
from studio_tui.core.text.secrets import MASK
from studio_tui.recall.briefing.model import RecentMessage
from studio_tui.recall.chunking import role_of
from studio_tui.recall.index import documents, erasures, keys, masking, sources
from studio_tui.recall.index.erasures import Erasure
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.fingerprints import MARK, Mask
from studio_tui.recall.index.owners import hashes_of
from studio_tui.recall.passages import memorable_text, origin_of, passages_of, plain
from studio_tui.recall.scope import MemoryOwner
from studio_tui.recall.secrets import Secrets
from studio_tui.recall.words import storable

MESSAGE_CHARS = 4000


class StoredSummary(NamedTuple):
    """A summary that the framework wrote."""

    text: str
    through: int
    """The last position that it stands for."""


@dataclass
class Hidden:
    """What the index says must not be told of one conversation."""

    mask: Mask = field(default_factory=lambda: Mask(()))
    erasure: Erasure | None = None
    is_summary_tainted: bool = False


def read_hidden(
    db: Db, identity: str, owner: MemoryOwner, history: History, masks: dict[int, Mask]
) -> Hidden:
    """`masks` keeps those already read, by the scope that a conversation is indexed in."""
    one, indexed = history.conversation, sources.find(db, identity)
    slot = documents.find_slot(db, indexed.id, one.ref) if indexed else None
    # The scope is another owner's until a change of hands is indexed.
    scope = keys.scope_of_slot(slot or 0)
    if scope not in masks:
        masks[scope] = masking.mask_of(
            db, [*hashes_of(owner), *(masking.owners_of(db, scope) if slot else ())]
        )
    mask, summary = masks[scope], _stored_summary(history)
    return Hidden(
        mask,
        erasures.find(db, identity, owner, one.ref, storable(one.session_id), one.created_at),
        bool(summary and slot and masking.is_tainted(db, slot, summary.through, mask)),
    )


def _stored_summary(history: History) -> StoredSummary | None:
    checkpoint = history.checkpoint
    if (
        checkpoint
        and checkpoint.summary
        and not checkpoint.problem([one.position for one in history.records])
    ):
        return StoredSummary(memorable_text(checkpoint.summary), checkpoint.through)
    for record in reversed(history.records):
        if record.message and record.message.is_summary:
            return StoredSummary(memorable_text(record.message), record.position)
    return None


class FilteredHistory:
    """A conversation less its erased rows. A briefing takes all its text from these methods."""

    def __init__(self, history: History, hidden: Hidden) -> None:
        self._hidden, self._mask, self._whole = hidden, hidden.mask, history
        self._secrets = Secrets()
        self._texts = {one.position: memorable_text(one.message) for one in history.records if one.message}
        for one in history.records:
            if one.message:
                self._secrets.learn(self._texts[one.position], one.message)
        conversation, erasure = history.conversation, hidden.erasure
        title = conversation.title if conversation.title and not erasure else None
        self.conversation = replace(conversation, title=title and self.clean(title), preview=None)
        self.records = [one for one in history.records if one.message and not self._is_erased(one)]
        self.failures = [one for one in history.failures if not erasure or one.created_at > erasure.until]

    def clean(self, text: str) -> str:
        """Any text that is in no row."""
        masked = self._secrets.mask(storable(text))
        return masked.strip() and (self._mask(masked) or MARK)

    def text_of(self, record: Record) -> str:
        said = self._texts[record.position]
        passages = passages_of(said, self._origin(record), self._secrets.find(said))
        text = "".join(
            [f"{MARK}\n" if self._mask.hides(one.digest) else one.text for one in passages]
        ).strip()
        return text and (self._mask(text) or MARK)

    def summary(self) -> StoredSummary | None:
        """The framework's own, unless it may tell in other words what is hidden."""
        stored = _stored_summary(self._whole)
        if not (stored and stored.text) or self._hidden.erasure or self._hidden.is_summary_tainted:
            return None
        text = self._secrets.mask(stored.text)
        if self._mask:
            present = {digest for one in self.records for digest in self._digests(one)}
            compacted_away = self._mask.passages_in(self.conversation.ref) - present
            if (
                compacted_away
                or self._mask(text) != text
                or any(at <= stored.through for at in self._altered)
            ):
                return None
        return StoredSummary(text, stored.through)

    def recent_message(self, record: Record) -> RecentMessage:
        message = record.message
        assert message
        # A call or the reasoning may say in other words what was forgotten of its turn.
        is_unsure = self._is_in_altered_turn(record) and any(
            type(part) in (ToolCall, Reasoning) for part in message.parts
        )
        calls = [
            f"{part.name} {MARK if is_unsure else self.clean(jsontext.dumps(part.input))}"
            for part in message.parts
            if type(part) is ToolCall
        ]
        text = storable("\n".join(filter(None, [self.text_of(record), *calls])))
        text = text if len(text) <= MESSAGE_CHARS else f"{text[:MESSAGE_CHARS]}…"
        is_masked = is_unsure or MARK in text or MASK in text or self._must_be_masked(message)
        return RecentMessage(
            record.role, text, {"role": record.role, "content": text} if is_masked else message.stored
        )

    def _must_be_masked(self, message: Message) -> bool:
        """The stored form holds more than its text does, such as metadata and the end of a long result."""
        flat = storable(plain(message.stored)) if self._mask else ""
        return self._mask(flat) != flat or self._secrets.are_in(message)

    @cached_property
    def _altered(self) -> set[int]:
        """The positions of the messages that hold something forgotten."""
        return {one.position for one in self.records if MARK in self.text_of(one)} if self._mask else set()

    def _is_in_altered_turn(self, record: Record) -> bool:
        prompts = [one.position for one in self.records if one.role == "user"] if self._altered else []
        turn = sum(at <= record.position for at in prompts)
        return any(sum(at <= altered for at in prompts) == turn for altered in self._altered)

    def _digests(self, record: Record) -> list[int]:
        return [one.digest for one in passages_of(self._texts[record.position], self._origin(record))]

    def _origin(self, record: Record) -> str:
        assert record.message
        return origin_of(self.conversation.ref, role_of(record.message), self._time(record))

    def _time(self, record: Record) -> str:
        return record.created_at or self.conversation.created_at

    def _is_erased(self, record: Record) -> bool:
        erasure = self._hidden.erasure
        return bool(erasure and erasure.covers(record.position, self._time(record)))
