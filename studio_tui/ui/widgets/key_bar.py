"""The bottom line: the keys that work now. A notice takes their place until the next key, with no timer."""

from collections.abc import Iterable

from rich.text import Text
from textual import events
from textual.binding import Binding

from stores import StoreError
from studio_tui.render.hints import ON_SCREEN
from studio_tui.render.text import BAD, safe
from studio_tui.render.wrapping import wrap
from studio_tui.ui.widgets.bar import Bar, BarItem, key_item, key_name

MAX_NOTICE_LINES = 4
_ALWAYS_SHOWN = ("help", "quit")
_SHOWN_LAST = ("refresh", "follow", "copy", "export", "zoom", "commands")
"""Where not all keys fit, these general ones are cut first, from the end."""


class KeyBar(Bar):
    _notice: str | StoreError | None = None

    def show_bindings(self, bindings: Iterable[Binding], is_typing: bool, find_filters: bool) -> None:
        """While the user `is_typing`, keys of one character are text. With `find_filters`, `/` says so."""
        items: dict[str, BarItem] = {}
        for binding in bindings:
            shown = key_name(binding.key) if is_typing else binding.key_display or key_name(binding.key)
            word = "filter" if find_filters and binding.description == "find" else binding.description
            if binding.show and word and not (is_typing and len(shown) == 1):
                items.setdefault(word, key_item(shown, word, binding.key))
        right = [items.pop(word) for word in _ALWAYS_SHOWN if word in items]
        last = [items.pop(word) for word in _SHOWN_LAST if word in items]
        self.set_items([*items.values(), *last], right)

    def set_notice(self, notice: str | StoreError | None) -> None:
        if notice != self._notice:
            self._notice = notice
            self.styles.height = min(len(self._notice_lines()), MAX_NOTICE_LINES)
            self.refresh()

    def clear_error(self) -> None:
        """A new read is under way, and will say so again if the error still holds."""
        if isinstance(self._notice, StoreError):
            self.set_notice(None)

    def render(self) -> Text:
        if not self._notice:
            return super().render()
        return Text("\n").join(Text.assemble(" ", line) for line in self._notice_lines())

    def on_click(self, event: events.Click) -> None:
        if self._notice:
            event.prevent_default()  # which would press the key whose label comes back here
            self.app.click_acted(event)
            self.set_notice(None)

    def _notice_lines(self) -> list[Text]:
        notice = self._notice or ""
        text = safe(f"✗ {notice.worded(ON_SCREEN)}", BAD) if isinstance(notice, StoreError) else safe(notice)
        return wrap(text, self.app.size.width - 2)  # our own width is 0 while a prompt hides us
