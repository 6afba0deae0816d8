"""Tabs, numbered from 1, which is also their key."""

from collections.abc import Iterable
from dataclasses import replace

from textual.binding import Binding

from studio_tui.ui.widgets.bars import TabBar, choices


class Tabs(TabBar):
    def show(self, titles: Iterable[str], current: int) -> None:
        """`current` is an index."""
        words = {str(number): title for number, title in enumerate(titles, 1)}
        self.set_labels(*choices(words, str(current + 1)))


def tab_bindings(names: Iterable[str], tooltip: str = "{} tab") -> list[Binding]:
    """Each calls the screen's `action_tab(name)`."""
    names = list(names)
    first = Binding("1", "", "tabs", key_display=f"1-{len(names)}")  # the key bar names them all at once
    return [
        replace(
            first, key=str(number), action=f"tab({name!r})", tooltip=tooltip.format(name), show=number == 1
        )
        for number, name in enumerate(names, 1)
    ]
