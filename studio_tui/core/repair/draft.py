"""A conversation while it is being edited. Its format says what each edit does to a stored message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, Literal, NamedTuple

from stores.decoder import Decoder
from stores.editing import CannotRepair, Change, MessageEditor
from stores.models.base import Json, present
from stores.models.memory import History
from stores.models.messages import Message, Part
from stores.models.record import Record
from studio_tui.core.checks import Place

Action = Literal["add", "move", "rename", "drop", "mend", "shorten", "convert", "move-checkpoint"]


class Edit(NamedTuple):
    action: Action
    position: int | None
    """The row as it is stored now. None for the checkpoint, and for a row that the repair adds."""
    description: str

    def body(self) -> Json:
        return present(action=self.action, position=self.position, description=self.description)

    def __str__(self) -> str:
        return self.description if self.position is None else f"#{self.position}: {self.description}"


@dataclass(eq=False)
class DraftRow:
    record: Record
    origin: int | None
    """Its stored position. None for a new row."""

    @property
    def role(self) -> str:
        return self.record.role

    @property
    def message(self) -> Message:
        if self.record.message is None:
            raise CannotRepair(f"Row #{self.origin} is no message. Correct it by hand first.")
        return self.record.message

    @property
    def parts(self) -> list[Part]:
        return self.record.message.parts if self.record.message else []


class Draft:
    """The places of findings refer to the latest `numbered()`, whatever has been edited since."""

    def __init__(self, stored: History, format: Decoder, editor: MessageEditor) -> None:
        self.format, self.editor = format, editor
        self.rows = [DraftRow(record, record.position) for record in stored.records]
        self.checkpoint = stored.checkpoint
        self.edits: list[Edit] = []
        self._stored = stored
        self._by_position: dict[int | None, DraftRow] = {}
        self._indexes: dict[DraftRow, int] = {}

    def numbered(self, updated_at: str) -> History:
        """The conversation as it stands. Its rows take the stored positions in order, and then new ones."""
        stored = [record.position for record in self._stored.records]
        for row, position in zip(self.rows, chain(stored, count(max(stored, default=-1) + 1)), strict=False):
            if row.record.position != position:
                row.record = replace(row.record, position=position)
        self._by_position = {row.record.position: row for row in self.rows}
        self._indexes = {row: index for index, row in enumerate(self.rows)}
        conversation = self._stored.conversation
        if self.edits:
            conversation = replace(conversation, updated_at=updated_at, message_count=len(self.rows))
        return History(
            conversation, [row.record for row in self.rows], self._stored.failures, self.checkpoint
        )

    def change(self, updated_at: str) -> Change:
        origins, notes = [row.origin for row in self.rows], [str(edit) for edit in self.edits]
        return Change(self._stored, self.numbered(updated_at), origins, notes)

    def row(self, place: Place) -> DraftRow:
        return self._by_position[place.position]

    def part(self, place: Place) -> Part:
        assert place.part is not None
        return self.row(place).parts[place.part]

    def rows_after(self, row: DraftRow) -> Iterator[DraftRow]:
        return (self.rows[index] for index in range(self.index(row) + 1, len(self.rows)))

    def index(self, row: DraftRow) -> int:
        """Edits go from the end to the start, so a row is mostly still where it was last numbered."""
        last_seen = self._indexes.get(row, 0)
        return last_seen if self.rows[last_seen : last_seen + 1] == [row] else self.rows.index(row)

    def note(self, action: Action, row: DraftRow | None, description: str) -> None:
        self.edits.append(Edit(action, row.origin if row else None, description))

    def replace_part(self, row: DraftRow, index: int | None, part: Part) -> None:
        assert index is not None
        self.splice(row, index, index + 1, [part])

    def drop_part(self, row: DraftRow, index: int | None) -> None:
        """A row goes with its last part."""
        assert index is not None
        if len(row.parts) == 1:
            self.rows.remove(row)
        else:
            self.splice(row, index, index + 1, [])

    def splice(self, row: DraftRow, start: int, stop: int, parts: Sequence[Part]) -> None:
        self.rewrite(row, self.editor.splice(row.message, start, stop, parts))

    def rewrite(self, row: DraftRow, stored: Any) -> None:
        row.record = self._filled(row.record, stored)

    def insert(self, index: int, stored: Any, beside: DraftRow) -> None:
        self.rows.insert(index, DraftRow(self._filled(replace(beside.record, key=None), stored), None))

    def _filled(self, record: Record, stored: Any) -> Record:
        filled = self.format.fill(replace(record, message=None, stored_text=None), stored)
        if filled.message is None:
            raise CannotRepair(f"The edit would leave a row that is no message ({filled.error}).")
        return filled
