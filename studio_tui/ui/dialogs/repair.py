"""Shows a conversation's repair, and saves its script."""

from itertools import count
from pathlib import Path

from rich.text import Text
from textual.binding import Binding

from stores import StoreError
from studio_tui.core.checks import CheckQuery
from studio_tui.core.export.destination import FileExists, file_stem
from studio_tui.core.repair import RepairPlan, plan_repairs
from studio_tui.core.repair.saving import check_names, save_scripts, undo_name
from studio_tui.render.hints import ON_SCREEN
from studio_tui.render.pieces import Paragraph
from studio_tui.render.repair import plan_items, saved
from studio_tui.render.text import BAD, GOOD, MUTED, safe
from studio_tui.render.wrapping import wrap
from studio_tui.ui.dialogs.diff import DifferencesDialog
from studio_tui.ui.widgets.bar import key_item
from studio_tui.ui.widgets.note import Note
from studio_tui.ui.widgets.text_field import TextField

NOTHING_TO_REPAIR = "This conversation has no error. On the Checks screen, w on a warning shows its repair."


class RepairDialog(DifferencesDialog):
    BINDINGS = [Binding("w", "save"), Binding("W", "ask_for_file")]

    def __init__(self, query: CheckQuery) -> None:
        self._wanted = query
        self._plan: RepairPlan | None = None
        self._is_saved = False
        self._saves_when_read = False
        self._note, self._field = Note(), TextField("A file name")
        self._note.display = self._field.display = False
        super().__init__("Repair", self._note, self._field)

    async def read(self) -> None:
        plan = await plan_repairs(self.app.workspace, self._wanted)
        if not (plan.repairs or plan.unrepairable):
            self.viewer.say(NOTHING_TO_REPAIR)
            return
        said = Text("No repair was found.", BAD)
        if plan.repairs:
            self._plan = plan
            left = " Other errors stay." if plan.errors_left else ""
            said = Text.assemble(
                ("Verified on a copy.", GOOD), left, (" Saving only writes a script for you to run.", MUTED)
            )
        await self.show(plan_items(plan), lambda width: [*wrap(said, width), Text()])
        self._show_own_keys()
        if self._saves_when_read:
            self.action_save()

    def action_save(self) -> None:
        if self._plan is None:
            self._saves_when_read = True
        elif not self._is_saved:
            self._save(self._plan, _free_name(self._plan))

    def action_ask_for_file(self) -> None:
        if self._plan:
            self._field.reset(self._field.value or _free_name(self._plan))
            self._field.display = True
            self._field.focus()
            self._show_own_keys()

    def on_input_submitted(self, event: TextField.Submitted) -> None:
        if self._plan:
            self._save(self._plan, event.value.strip())

    def action_close(self) -> None:
        if self._field.display:
            self._put_field_away()
        else:
            super().action_close()

    def _save(self, plan: RepairPlan, file: str) -> None:
        self._note.display = True
        try:
            check_names(file, None)
            save_scripts(plan, self.app.workspace, file, undo_name(file))
        except StoreError as error:
            advice = "Choose another name." if isinstance(error, FileExists) else error.advice(ON_SCREEN)
            self._note.set_pieces(Paragraph(safe(f"✗ {error.headline}. {advice}", BAD)))
            self.action_ask_for_file()
        else:
            self._is_saved = True
            self._note.set_pieces(*saved(plan, file, undo_name(file)))
            self._put_field_away()

    def _put_field_away(self) -> None:
        self._field.display = False
        self.viewer.focus()
        self._show_own_keys()

    def _show_own_keys(self) -> None:
        if self._field.display:
            self.keys.set_items([key_item("Enter", "save", "enter"), key_item("Esc", "cancel", "escape")])
        elif self._plan:
            saving = [] if self._is_saved else [key_item("w", "save the script", "w")]
            self.show_keys(*saving, key_item("W", "save as", "W"))


def _free_name(plan: RepairPlan) -> str:
    """In the working directory. An earlier script may be the only way to undo a repair, so it stays."""
    stem = f"repair-{file_stem(plan.repairs[0].session_id)}"
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{plan.suffix}" for number in count(1))
    return next(name for name in names if not (Path(name).exists() or Path(undo_name(name)).exists()))
