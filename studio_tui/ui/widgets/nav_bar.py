"""The top line: the screens, and how fresh the one on show is."""

from datetime import datetime

from rich.text import Text

from studio_tui.render.text import GOOD, MUTED, WARNING
from studio_tui.ui.navigation import SCREENS
from studio_tui.ui.widgets.bar import Bar, BarItem, Form, choice_items

WIDE = 120
"""On a narrower screen, the keys of the screens matter more than the time."""


class NavBar(Bar):
    read_at: datetime | None = None
    is_stale = False

    def show(self, screen_name: str, following: bool) -> None:
        titles, key = {entry.key: entry.title for entry in SCREENS.values()}, SCREENS[screen_name].key
        with_keys, bare = choice_items(titles, key), choice_items(titles, key, with_keys=False)
        self.set_forms(
            Form([BarItem(Text("anvia-studio", "bold")), *with_keys]),
            Form(with_keys),
            Form(with_keys, gap=1),
            Form(bare),
            Form(bare, gap=1),
            Form([item for item in bare if item.key == key]),
            right=self._freshness(following),
        )

    def _freshness(self, following: bool) -> list[BarItem]:
        is_wide = self.app.size.width >= WIDE
        if self.is_stale:
            return [BarItem(Text("changed · r reads again" if is_wide else "changed", WARNING), "r")]
        if following:
            return [BarItem(Text("● following" if is_wide else "● live", GOOD), "F")]
        if is_wide and self.read_at:
            return [BarItem(Text(f"read at {self.read_at:%H:%M:%S} UTC", MUTED), "r")]
        return []
