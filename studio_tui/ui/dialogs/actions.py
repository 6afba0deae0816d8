"""Everything that can be done on a screen, read from its bindings, for the help and the palette."""

from typing import NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode

from studio_tui.ui.navigation import SCREENS
from studio_tui.ui.view import View
from studio_tui.ui.widgets.bars import key_name


class Action(NamedTuple):
    group: str
    keys: str
    words: str
    action: str
    node: DOMNode


def actions_of(view: View) -> list[Action]:
    """A binding is listed if it has a tooltip. A screen's own binding for a key hides the general one."""
    title = SCREENS[view.app.current_mode].title
    found: dict[str, Action] = {}
    for node in (view, view.active, *view.query("Pane *"), view.app):
        for kind in type(node).__mro__:
            for binding in vars(kind).get("BINDINGS", ()) if kind.__module__.startswith("studio_tui") else ():
                if isinstance(binding, Binding) and binding.tooltip:
                    is_screen = binding.action.startswith("screen(")
                    general = "Screens" if is_screen else "Everywhere"
                    group = title if ".screens." in kind.__module__ else general
                    action = Action(
                        group,
                        " ".join(map(key_name, binding.key.split(","))),
                        binding.tooltip,
                        binding.action,
                        node,
                    )
                    if kind.__name__ != "Field":
                        found.setdefault(binding.key, action)
    order = [title, "Everywhere", "Screens"]
    return sorted(found.values(), key=lambda action: order.index(action.group))
