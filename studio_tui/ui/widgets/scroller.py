"""What the list and the viewer share: a cursor, the keys that move it, and a message in place of content."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.strip import Strip

from stores import StoreError
from studio_tui.render.hints import ON_SCREEN
from studio_tui.render.pieces import wrap
from studio_tui.render.text import ACCENT, BAD, MUTED, safe
from studio_tui.ui.widgets.canvas import Canvas

MARGINS = 2
"""The cursor's gutter and the scroll thumb."""
WHEEL_LINES = 3

_READING = Text("Reading…", MUTED)
_BLANK = Segment(" ", Style())
_MARKERS = {True: Segment("▌", Style.parse(ACCENT)), False: Segment("▏", Style.parse(ACCENT))}


class Scroller(Canvas, can_focus=True):
    COMPONENT_CLASSES = {"scroller--cursor", "scroller--thumb"}
    BINDINGS = [
        Binding("j,down", "step(1)", tooltip="Down", show=False),
        Binding("k,up", "step(-1)", tooltip="Up", show=False),
        Binding("pagedown,space", "page(1)", tooltip="Down a page", show=False),
        Binding("pageup,b", "page(-1)", tooltip="Up a page", show=False),
        Binding("g,home", "edge(0)", tooltip="To the start", show=False),
        Binding("G,end", "edge(-1)", tooltip="To the end", show=False),
        Binding("enter", "open", tooltip="Open or unfold", show=False),
    ]

    def __init__(self, empty: str | Text = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.empty = empty
        """Shown when there is no content. It should say what to do next."""
        self._message: Text | None = _READING

    @property
    def is_waiting(self) -> bool:
        """Nothing has been shown yet."""
        return self._message is _READING

    @property
    def is_blank(self) -> bool:
        """A message stands in place of the content."""
        return self._message is not None

    def say(self, message: str | Text | StoreError) -> None:
        """Show this in place of the content, until there is new content."""
        if isinstance(message, StoreError):
            message = Text.assemble(
                safe(f"✗ {message.headline}", BAD), "\n\n", safe(message.advice(ON_SCREEN))
            )
        self._message = safe(message, MUTED) if isinstance(message, str) else message
        self.redraw()

    def action_step(self, lines: int) -> None:
        raise NotImplementedError

    def action_open(self) -> None:
        raise NotImplementedError

    def scroll_lines(self, lines: int) -> None:
        """Move the view, and the cursor only if it would leave it."""
        raise NotImplementedError

    def pick(self, y: int) -> bool:
        """Select what is on this line. Gives whether the click is to open it, too."""
        raise NotImplementedError

    def jump(self, share: float) -> None:
        """A click this far down the scroll thumb's track."""
        raise NotImplementedError

    async def copy_text(self) -> str | None:
        """What `y` copies."""
        raise NotImplementedError

    def framed(self, line: Strip, cursor: bool = False, thumb: bool = False) -> Strip:
        width = self.size.width - MARGINS
        line = line.adjust_cell_length(max(0, width), Style())
        if cursor and self.has_focus:
            line = line.apply_style(self.get_component_rich_style("scroller--cursor"))
        edge = Segment("▐", self.get_component_rich_style("scroller--thumb")) if thumb else _BLANK
        return Strip([_MARKERS[self.has_focus] if cursor else _BLANK, *line, edge])

    def framed_texts(self, texts: Sequence[Text]) -> list[Strip]:
        return [self.framed(self.strip(text)) for text in texts]

    def message_lines(self, width: int) -> list[Strip]:
        empty = safe(self.empty, MUTED) if isinstance(self.empty, str) else self.empty
        message = empty if self._message is None else self._message
        return self.framed_texts(wrap(message, width - MARGINS))

    def on_focus(self, event: events.Focus) -> None:
        event.prevent_default()  # which would repaint every line, where only the cursor's changes
        self.has_focus = True
        self.post_message(events.DescendantFocus(self))

    def on_blur(self, event: events.Blur) -> None:
        event.prevent_default()
        self.has_focus = False

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if event.x >= self.size.width - 1:
            self.jump(event.y / max(1, self.size.height - 1))
        elif self.pick(event.y):
            self.app.typeahead.note_action(event)
            self.action_open()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-WHEEL_LINES)


def thumb(first: float, shown: float, total: float, height: int) -> range:
    """The lines of the scroll thumb; none when everything is on show."""
    if shown >= total:
        return range(0)
    length = max(1, round(height * shown / total))
    start = round((height - length) * min(1, first / (total - shown)))
    return range(start, start + length)
