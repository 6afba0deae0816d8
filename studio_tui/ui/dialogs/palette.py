"""Find an action by its words, and run it."""

from rich.text import Text
from textual.binding import Binding

from studio_tui.render.table import sides
from studio_tui.render.text import ACCENT
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.dialogs.actions import ListedAction, actions_of
from studio_tui.ui.dialogs.base import Dialog
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.text_field import TextField

HEIGHT = 16


class PaletteDialog(Dialog[None]):
    BINDINGS = [
        Binding("down,tab", "step(1)"),
        Binding("up,shift+tab", "step(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("pageup", "page(-1)"),
    ]

    def __init__(self, screen: BaseScreen) -> None:
        self._actions = actions_of(screen)
        self._rows = LazyList(_draw, lambda action: action.keys, empty="No action has these words.")
        self._rows.can_focus = False  # letters always reach the field
        self._rows.set_items(self._actions)
        field = TextField("Type a few letters; ↑ ↓ choose, Enter runs")
        super().__init__("Commands", field, self._rows, height=HEIGHT)

    def on_input_changed(self, event: TextField.Changed) -> None:
        words = event.value.casefold().split()
        found = [one for one in self._actions if all(word in one.words.casefold() for word in words)]
        found.sort(key=lambda one: not one.words.casefold().startswith(" ".join(words)))
        self._rows.set_items(found, 0)

    def on_input_submitted(self) -> None:
        if action := self._rows.current:
            self._run(action)

    def on_lazy_list_opened(self, event: LazyList.Opened) -> None:
        self._run(event.item)

    def _run(self, action: ListedAction) -> None:
        self.app.call_next(self.app.run_action, action.action, action.node)
        self.action_close()

    def action_step(self, lines: int) -> None:
        self._rows.action_step(lines)

    def action_page(self, direction: int) -> None:
        self._rows.action_page(direction)


def _draw(action: ListedAction, width: int) -> list[Text]:
    return [sides(action.words, Text(action.keys, ACCENT), width)]
