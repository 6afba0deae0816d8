"""Asks for a file and a format, and exports behind the screen."""

from pathlib import PurePath

from rich.text import Text
from textual.binding import Binding

from stores import StoreError
from stores.models.memory import Conversation, Filter
from stores.times import iso
from studio_tui.core.export.destination import FileExists, file_stem, new_file
from studio_tui.core.export.exporting import EXTENSIONS, ExportCounts, export, format_for
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import Pace
from studio_tui.render.export import WRITERS, left_out, written
from studio_tui.render.hints import ON_SCREEN
from studio_tui.render.pieces import Line, Paragraph
from studio_tui.render.progress import gauge
from studio_tui.render.text import BAD, MUTED, WARNING, number, safe
from studio_tui.ui.dialogs.base import Dialog
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.bar import CURRENT, Bar, BarItem, key_item
from studio_tui.ui.widgets.note import Note
from studio_tui.ui.widgets.text_field import TextField

HEIGHT = 11
PAINT_SECONDS = 0.2
_FORMATS = {
    "markdown": ("Markdown", "For reading. Media is named, not included."),
    "json": ("JSON", "Loses nothing, and --db opens it again: for a bug report."),
    "jsonl": ("JSON Lines", "A line for each message, for scripts."),
    "csv": ("CSV", "The token ledger, for a spreadsheet."),
}
_REDACTED_JSON = "Loses only what is masked, and --db opens it again: for a bug report."


class ExportDialog(Dialog[None]):
    BINDINGS = [
        Binding("tab,down", "format(1)", priority=True),
        Binding("shift+tab,up", "format(-1)", priority=True),
        Binding("ctrl+r", "redact", priority=True),
        *(Binding(f"f{number}", f"choose('{name}')") for number, name in enumerate(_FORMATS, 1)),
    ]

    def __init__(self, source: Source, subject: Conversation | Filter) -> None:
        self._source, self._subject = source, subject
        self._format, self._redact, self._busy = "markdown", False, False
        self._may_replace: str | None = None
        self._submitted = ""
        self._pace = Pace(PAINT_SECONDS)
        self._field, self._note = TextField("A file name"), Note()
        self._formats, self._redaction, self._keys = Bar(), Bar(), Bar()
        widgets = self._field, self._formats, self._redaction, self._note, self._keys
        super().__init__(f"Export {_described(source, subject)}", *widgets, height=HEIGHT)

    def on_mount(self) -> None:
        self._field.reset(_stem(self._source, self._subject) + EXTENSIONS[self._format])
        self._show()

    def action_close(self) -> None:
        """Cancelling the export removes the unfinished file."""
        self.workers.cancel_group(self, "export")
        super().action_close()

    def _show(self, note: Text | None = None) -> None:
        names = [
            Text(title, CURRENT if name == self._format else "") for name, (title, _) in _FORMATS.items()
        ]
        labels = (BarItem(name, f"f{number}") for number, name in enumerate(names, 1))
        self._formats.set_items([BarItem(Text("Format", MUTED)), *labels])
        state = "[x] mask" if self._redact else "[ ] mask"
        masks = BarItem(Text(f"{state} secrets, personal data and inline media"), "ctrl+r")
        self._redaction.set_items([BarItem(Text("Redact", MUTED)), masks])
        keys = [("Enter", "export", "enter"), ("Tab", "format", "tab"), ("Ctrl+R", "redact", "ctrl+r")]
        self._keys.set_items(
            [key_item(*key) for key in (*keys * (not self._busy), ("Esc", "cancel", "escape"))]
        )
        about = _REDACTED_JSON if self._redact and self._format == "json" else _FORMATS[self._format][1]
        self._say(note or Text(about, MUTED))

    def _say(self, note: Text) -> None:
        self._note.set_pieces(Line(), Paragraph(note))

    def action_format(self, step: int) -> None:
        names = list(_FORMATS)
        self.action_choose(names[(names.index(self._format) + step) % len(names)])

    def action_choose(self, name: str) -> None:
        if self._busy:
            return
        self._format, typed = name, self._field.value
        if format_for(typed):
            self._field.reset(typed.removesuffix(PurePath(typed).suffix) + EXTENSIONS[self._format])
            self._may_replace = None
        self._show()

    def action_redact(self) -> None:
        if not self._busy:
            self._redact, self._may_replace = not self._redact, None
            self._show()

    def on_input_changed(self, event: TextField.Changed) -> None:
        if self._busy:
            self._field.reset(self._submitted)
        else:
            self._format, self._may_replace = format_for(event.value) or self._format, None
            self._show()

    def on_input_submitted(self, event: TextField.Submitted) -> None:
        if not self._busy:
            self._busy, self._submitted = True, event.value
            start_job(self, "export", self._export, event.value.strip(), failed=self._failed)

    async def _export(self, typed: str) -> None:
        workspace = self.app.workspace
        try:
            with new_file(typed, workspace, overwrite=typed == self._may_replace) as file:
                self._show(Text("Exporting…"))
                counts = await export(
                    self._source,
                    self._subject,
                    WRITERS[self._format],
                    file.write,
                    exported_at=iso(workspace.clock()),
                    redact=self._redact,
                    to_file=True,
                    progress=self._progress,
                )
        finally:
            self._busy = False
        self.app.notice(" ".join([written(counts, typed), *([left_out(counts)] if counts.oversized else [])]))
        self.action_close()

    def _progress(self, counts: ExportCounts) -> None:
        if self._pace.is_due():
            words = f"Exporting… {number(counts.conversations)} of {number(counts.total)}"
            self._say(gauge(counts.conversations / counts.total, words))

    def _failed(self, error: StoreError) -> None:
        if isinstance(error, FileExists):
            self._may_replace = error.subject
            self._show(safe(f"! {error.subject} exists. Enter again replaces it.", WARNING))
        else:
            self._show(safe(f"✗ {error.worded(ON_SCREEN)}", BAD))


def _described(source: Source, subject: Conversation | Filter) -> str:
    if isinstance(subject, Conversation):
        return subject.name
    return f"all conversations of {source.label if subject.user is None else subject.user}"


def _stem(source: Source, subject: Conversation | Filter) -> str:
    return file_stem(subject.session_id if isinstance(subject, Conversation) else subject.user or source.ref)
