"""A rail that narrows another: an agent, a status, a pipeline."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from studio_tui.render.table import sides
from studio_tui.render.text import MUTED, number
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.rail import Rail

MAX_CHOICES_SHOWN = 6


class Choice(NamedTuple):
    value: str | None
    label: Text
    amount: int | None = None


class ChoiceRail(Rail[Choice]):
    """A short list in which moving the cursor chooses."""

    def __init__(self, name: str) -> None:
        super().__init__(
            name,
            LazyList(_draw_choice, lambda one: one.value or "", id=name.lower()),
            name_of=lambda one: "all" if one.value is None else one.label.plain,
        )
        self.styles.height = 3

    @property
    def chosen(self) -> str | None:
        return self.rows.current.value if self.rows.current else None

    def offer(self, choices: Sequence[Choice], reset: bool = False) -> None:
        """The choice stays if it is still there."""
        kept = (index for index, one in enumerate(choices) if one.value == self.chosen and not reset)
        self.rows.set_items(choices, next(kept, 0))
        self.styles.height = 2 + max(1, min(len(choices), MAX_CHOICES_SHOWN))


def _draw_choice(choice: Choice, width: int) -> list[Text]:
    return [sides(choice.label, Text("" if choice.amount is None else number(choice.amount), MUTED), width)]
