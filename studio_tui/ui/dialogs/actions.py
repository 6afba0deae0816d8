"""Everything that can be done on a screen, read from its bindings, for the help and the palette."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode

from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.navigation import SCREENS
from studio_tui.ui.widgets.bar import key_name
from studio_tui.ui.widgets.scroller import Scroller


class ListedAction(NamedTuple):
    group: str
    keys: str
    words: str
    action: str
    node: DOMNode


def actions_of(screen: BaseScreen) -> list[ListedAction]:
    """A binding is listed if it has a tooltip. A screen's own binding for a key hides the general one."""
    title = SCREENS[screen.app.current_mode].title
    scrollers = [one for one in (screen.active, *screen.query(Scroller)) if isinstance(one, Scroller)]
    found: dict[str, ListedAction] = {}
    for node in (screen, *scrollers, screen.app):
        for module, binding in _declared_bindings(node):
            general = "Screens" if binding.action.startswith("screen(") else "Everywhere"
            keys = " ".join(map(key_name, binding.key.split(",")))
            group = title if ".screens." in module else general
            found.setdefault(binding.key, ListedAction(group, keys, binding.tooltip, binding.action, node))
    order = [title, "Screens", "Everywhere"]
    return sorted(found.values(), key=lambda action: order.index(action.group))


def _declared_bindings(node: DOMNode) -> Iterator[tuple[str, Binding]]:
    """The bindings with a tooltip that our classes give a node, each with the module that declares it."""
    for kind in type(node).__mro__:
        if kind.__module__.startswith("studio_tui"):
            yield from ((kind.__module__, one) for one in vars(kind).get("BINDINGS", ()) if one.tooltip)
