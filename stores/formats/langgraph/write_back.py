"""An edited conversation as a call of `update_state`. SQL could not keep checkpoints consistent."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from stores.decoder import Decoder
from stores.editing import CannotRepair, Change, Patch, Rehearsal, WriteBack
from stores.formats.langchain.editor import LangChainEditor
from stores.formats.langchain.shapes import shape_of
from stores.formats.langgraph.languages import CLASSES, JavaScript, Python, ScriptLanguage
from stores.formats.langgraph.records import record_of
from stores.formats.langgraph.reducer import reduce, update_of
from stores.formats.langgraph.rows import DELTA_COUNTERS, INTERRUPT
from stores.models.base import present
from stores.models.memory import History
from stores.sql.scripts import comment

_WIDTH = 100
_NOTE_CHARS = 400


class LangGraphWriteBack(WriteBack):
    """The script is in the language that wrote the first thread that it repairs."""

    editor = LangChainEditor()
    suffix = Python.suffix

    def __init__(self, format: Decoder) -> None:
        self._format = format
        self._language: ScriptLanguage = Python()
        self._has_patches = False

    async def rehearse(self, change: Change) -> Rehearsal:
        language, about = _language_of(change.before), change.before.conversation
        if self._has_patches and language.name != self._language.name:
            raise CannotRepair(f"It was written in {language.name}, unlike the others. Repair it by itself.")
        if INTERRUPT in about.metadata or any(record.left_out for record in change.before.records):
            raise CannotRepair("A run is paused or unfinished, and an update would end it. Resume it first.")
        self._language, self.suffix, self._has_patches = language, language.suffix, True
        config = {"thread_id": about.ref, "checkpoint_id": about.metadata["checkpoint_id"]}
        config |= present(user_id=about.metadata.get("user_id"))
        channel, name = about.metadata["messages_channel"], json.dumps(about.ref, ensure_ascii=False)
        forward = self._comments([f"The thread {name}:", *change.notes])
        forward.append(language.thread(config, channel, _items(language, change)))
        undo = self._comments([f"In the thread {name}, this undoes:", *change.notes])
        undo.append(language.thread(config, channel, [language.kept(0, len(change.before.records))]))
        written = [record.message.stored for record in change.after.records if record.message]
        records = [
            record_of(self._format, at, one) for at, one in enumerate(reduce([], [update_of(written)]))
        ]
        return Rehearsal(Patch("\n".join(forward), "\n".join(undo)), replace(change.after, records=records))

    def script(self, patches: Sequence[Patch], file: str, *, undo: bool = False) -> str:
        what = f"{len(patches):,} LangGraph thread{'s' * (len(patches) != 1)}"
        lines = [f"This {'undoes the repair of' if undo else 'repairs'} {what}."]
        about = "Each gets new checkpoints, and keeps its old ones. If one has moved on, none is changed."
        for paragraph in (about, *self.how_to_apply(file)):
            lines += [paragraph] if paragraph.startswith(" ") else ["", *textwrap.wrap(paragraph, _WIDTH)]
        threads = "\n".join(patch.undo if undo else patch.forward for patch in patches)
        return "\n".join([*self._comments(lines), self._language.module(threads, undo)])

    def how_to_apply(self, file: str) -> list[str]:
        return [
            f"This is {self._language.name}, as only LangGraph itself can safely change its checkpoints. "
            "Run it where the application has its compiled graph, while these threads are idle:",
            *self._language.usage(file),
        ]

    def _comments(self, notes: Sequence[str]) -> list[str]:
        return [self._language.comment + comment(note[:_NOTE_CHARS]).removeprefix("--") for note in notes]


def _language_of(history: History) -> ScriptLanguage:
    """The standard reducer gives every message an id, and another would not understand a removal.

    A delta channel stores messages as they were written, before any reducer has seen them.
    """
    ids = [record.key for record in history.records if record.key]
    is_delta = DELTA_COUNTERS in history.conversation.metadata
    if len(set(ids)) < (len(ids) if is_delta else len(history.records)):
        raise CannotRepair("Its messages lack ids of their own, so its reducer is not the standard one.")
    for record in history.records:
        match record.message and record.message.stored:
            case {"lc": 1, "id": ["langchain_core", *_]}:
                return JavaScript()
    return Python()


def _items(language: ScriptLanguage, change: Change) -> list[str]:
    """The new list of messages. Those that stay are taken from the state, so nothing in them is lost."""
    items: list[str | range] = []
    for record, origin in zip(change.after.records, change.origins, strict=True):
        assert record.message
        shape = shape_of(record.message.stored)
        kind, fields = shape.type, shape.fields
        old = None if origin is None else change.before.records[origin].message
        if origin is None or old is None:
            items.append(
                language.added(CLASSES[kind], {k: v for k, v in fields.items() if v and k != "type"})
            )
        elif old is not record.message:
            was = shape_of(old.stored).fields
            items.append(language.edited(origin, {k: v for k, v in fields.items() if was.get(k) != v}))
        elif items and isinstance(run := items[-1], range) and run.stop == origin:
            items[-1] = range(run.start, origin + 1)
        else:
            items.append(range(origin, origin + 1))
    return [language.kept(item.start, item.stop) if isinstance(item, range) else item for item in items]
