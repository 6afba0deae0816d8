"""What the formats share whose repairs are SQL scripts."""

import json
from collections.abc import Callable, Sequence

from stores.db.base import Database
from stores.editing import Change, Patch, WriteBack
from stores.sql.scripts import Block, dialect_of

MakeBlock = Callable[[Sequence[str], str], Block]
"""Makes a block of its notes and its refusal."""

_NAME_CHARS = 100


class SqlWriteBack(WriteBack):
    remarks: Sequence[str] = ()
    """Paragraphs for a script's header, before how to apply it."""

    def __init__(self, db: Database, tables_name: str) -> None:
        self.db = db
        self.dialect = dialect_of(db)
        self._tables_name = tables_name

    def patch(self, change: Change, forward: MakeBlock, undo: MakeBlock) -> Patch:
        about, notes = change.before.conversation, change.notes
        name = json.dumps(about.name[:_NAME_CHARS], ensure_ascii=False)
        if about.ref != about.name:
            name += f" ({about.ref[:_NAME_CHARS]})"
        repairing = forward(
            [f"The conversation {name}:", *notes],
            f"Nothing was changed: {name} is repaired already, or has moved on. Plan the repair again.",
        )
        undoing = undo(
            [f"In the conversation {name}, this undoes:", *notes],
            f"Nothing was changed: {name} is not as the repair left it.",
        )
        return Patch(self.dialect.block(repairing), self.dialect.block(undoing))

    def script(self, patches: Sequence[Patch], file: str, *, undo: bool = False) -> str:
        what = f"{len(patches):,} conversation{'s' * (len(patches) != 1)}"
        return self.dialect.script(
            f"This {'undoes the repair of' if undo else 'repairs'} {what} in {self._tables_name}.",
            [*self.remarks, *self.how_to_apply(file)],
            [patch.undo if undo else patch.forward for patch in patches],
            f"{'Restored' if undo else 'Repaired'} {what}.",
        )
