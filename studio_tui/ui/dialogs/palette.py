"""Find an action by its words, and run it."""

from rich.text import Text
from textual.binding import Binding

from studio_tui.render.table import sides
from studio_tui.render.text import ACCENT
from studio_tui.ui.dialogs import Dialog
from studio_tui.ui.dialogs.actions import Action, actions_of
from studio_tui.ui.view import View
from studio_tui.ui.widgets.field import Field
from studio_tui.ui.widgets.rows import Rows

HEIGHT = 16


class PaletteDialog(Dialog[None]):
    BINDINGS = [
        Binding("down,tab", "step(1)"),
        Binding("up,shift+tab", "step(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("pageup", "page(-1)"),
    ]

    def __init__(self) -> None:
        self._actions: list[Action] = []
        self._field = Field("Type a few letters; ↑ ↓ choose, Enter runs")
        self._rows: Rows[Action] = Rows(_draw, lambda action: action.keys, empty="No action has these words.")
        self._rows.can_focus = False  # letters always reach the field
        super().__init__(self._field, self._rows)

    def open(self, view: View) -> None:
        self._actions = actions_of(view)
        self._field.reset()
        self._rows.set_items(self._actions, 0)
        self.present("Commands", HEIGHT)

    def on_input_changed(self, event: Field.Changed) -> None:
        words = event.value.casefold().split()
        found = [one for one in self._actions if all(word in one.words.casefold() for word in words)]
        found.sort(key=lambda one: not one.words.casefold().startswith(" ".join(words)))
        self._rows.set_items(found, 0)

    def on_input_submitted(self) -> None:
        if action := self._rows.current:
            self._run(action)

    def on_rows_opened(self, event: Rows.Opened) -> None:
        self._run(event.item)

    def _run(self, action: Action) -> None:
        self.app.call_next(self.app.run_action, action.action, action.node)
        self.action_close()

    def action_step(self, lines: int) -> None:
        self._rows.action_step(lines)

    def action_page(self, direction: int) -> None:
        self._rows.action_page(direction)


def _draw(action: Action, width: int) -> list[Text]:
    return [sides(action.words, Text(action.keys, ACCENT), width)]
