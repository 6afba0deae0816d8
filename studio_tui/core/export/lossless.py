"""The two formats that keep everything: JSON, which `--db` opens again, and JSON Lines."""

from collections.abc import Sequence
from dataclasses import replace

from stores.formats.export.jsonfile import FORMAT, VERSION, to_text
from stores.models.base import Json, present
from stores.models.memory import Conversation, History
from stores.models.record import Record
from studio_tui.core.export.exporting import Heading, Writer


class JsonWriter(Writer):
    """A line for each record, so that the file can be read, searched and compared."""

    needs_media = True
    _any_conversation = _any_record = False

    def begin(self) -> str:
        return f'{to_text(_header(self.heading))[:-1]},"conversations":['

    def open(self, history: History) -> str:
        comma = "," * self._any_conversation
        self._any_conversation, self._any_record = True, False
        return f'{comma}\n{to_text(_about(history))[:-1]},"records":['

    def records(self, conversation: Conversation, records: Sequence[Record]) -> str:
        if not records:
            return ""
        comma, self._any_record = "," * self._any_record, True
        return comma + ",".join([f"\n{to_text(record.body())}" for record in records])

    def close(self, history: History) -> str:
        return "\n]}"

    def end(self) -> str:
        return "\n]}\n"


class JsonLinesWriter(Writer):
    """Each line stands alone, and its `type` says what it is."""

    needs_media = True

    def begin(self) -> str:
        return _line("export", _header(self.heading))

    def open(self, history: History) -> str:
        return _line("conversation", _about(history))

    def records(self, conversation: Conversation, records: Sequence[Record]) -> str:
        whose = {"ref": conversation.ref, "sessionId": conversation.session_id}
        return "".join([_line("record", whose | record.body()) for record in records])


def _header(heading: Heading) -> Json:
    return {
        "format": FORMAT,
        "version": VERSION,
        "exportedAt": heading.exported_at,
        "redacted": heading.redacted,
        "source": heading.source,
    }


def _about(history: History) -> Json:
    return present(
        conversation=replace(history.conversation, preview=None).body(),
        errors=[failure.body() for failure in history.failures],
        checkpoint=history.checkpoint and history.checkpoint.stored,
        **(history.past.body() if history.past else {}),
    )


def _line(kind: str, body: Json) -> str:
    return f"{to_text({'type': kind, **body})}\n"
