"""Tabs, numbered from 1, which is also their key."""

from collections.abc import Iterable
from dataclasses import replace

from textual.binding import Binding

from studio_tui.ui.widgets.bar import Bar, Form, choice_items


class TabBar(Bar):
    def show(self, titles: Iterable[str], current: int) -> None:
        """`current` is an index."""
        words, key = {str(number): title for number, title in enumerate(titles, 1)}, str(current + 1)
        ever_shorter = (
            choice_items(words, key),
            choice_items(words, key, with_keys=False),
            choice_items(words, key, with_words=False),
        )
        self.set_forms(*(Form(items, gap) for items in ever_shorter for gap in (2, 1)))


def tab_bindings(names: Iterable[str]) -> list[Binding]:
    """Bindings that each call the screen's `action_tab(name)`."""
    names = list(names)
    first = Binding("1", "", "tabs", key_display=f"1-{len(names)}")  # the key bar names them all at once
    return [
        replace(first, key=str(number), action=f"tab({name!r})", tooltip=f"{name} tab", show=number == 1)
        for number, name in enumerate(names, 1)
    ]
