"""What the lazy list and the viewer share: a cursor, its keys, and a message in place of content.

They draw only the lines on show, and repaint only those that changed, because this runs over SSH.
"""

from collections.abc import Iterable, Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from stores import StoreError
from studio_tui.render.hints import ON_SCREEN
from studio_tui.render.text import ACCENT, BAD, MUTED, count, safe, visible
from studio_tui.render.wrapping import wrap
from studio_tui.ui.base_app import BaseApp

MARGINS = 2
"""The cursor's gutter and the scroll thumb."""
WHEEL_LINES = 3
MAX_COPY = 100_000

Segments = tuple[Segment, ...]
"""A line. Textual's `Strip` is slow to make, so each line becomes one only once, at the end."""

_READING = Text("Reading…", MUTED)
_PLAIN = Style()
_BLANK = Segment(" ", _PLAIN)
_MARKERS = {True: Segment("▌", Style.parse(ACCENT)), False: Segment("▏", Style.parse(ACCENT))}


class Scroller(Widget, can_focus=True):
    app: BaseApp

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

    class Filled(Message):
        """New content, or a message, has taken the place of the old."""

    def __init__(self, empty: str | Text = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.empty = empty
        """The message for when there is no content. It should say what to do next."""
        self._message: Text | None = _READING
        self._lines: list[Segments] = []
        self._strips: dict[Segments, Strip] = {}
        """Those of the lines on show, which are kept for as long as they stay in view."""
        self._drawn_for: Size | None = None
        self.auto_links = False

    @property
    def has_content(self) -> bool:
        """Whether there is something under the cursor."""
        raise NotImplementedError

    @property
    def is_waiting(self) -> bool:
        """Whether nothing has been shown yet."""
        return self._message is _READING

    @property
    def is_blank(self) -> bool:
        """Whether a message stands in place of the content."""
        return self._message is not None

    def say(self, message: str | Text | StoreError) -> None:
        """Show this in place of the content, until there is new content."""
        if isinstance(message, StoreError):
            message = Text.assemble(
                safe(f"✗ {message.headline}", BAD), "\n\n", safe(message.advice(ON_SCREEN))
            )
        self._set_message(safe(message, MUTED) if isinstance(message, str) else message)
        self.redraw()

    def redraw(self) -> None:
        """Call this when the state has changed."""
        if self.is_attached:
            before = self._lines
            self._draw_lines()
            changed = [y for y, line in enumerate(self._lines) if y >= len(before) or line != before[y]]
            if changed:
                self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    async def copy_to_clipboard(self) -> None:
        text = await self.copy_text()
        if not text:
            self.app.notice("Nothing to copy here.")
        elif len(text) > MAX_COPY:
            self.app.notice(f"{count(len(text), 'character')} is more than terminals take. Export with x.")
        else:
            self.app.copy_to_clipboard(visible(text))  # it will be pasted into a shell
            self.app.notice(f"Sent {count(len(text), 'character')} to the terminal's clipboard.")

    # What a list or a viewer gives.

    def paint(self, width: int, height: int) -> list[Segments]:
        """The lines on show, from the top."""
        raise NotImplementedError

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

    # What they draw with.

    def segments(self, text: Text) -> Segments:
        console = self.app.console
        return tuple(Segment.apply_style(text.render(console), console.get_style(text.style)))

    def framed(self, line: Segments, cursor: bool = False, thumb: bool = False) -> Segments:
        width = (self._drawn_for or self.size).width - MARGINS
        inside: Iterable[Segment] = Segment.adjust_line_length([*line], max(0, width), _PLAIN)
        if cursor and self.has_focus:
            inside = Segment.apply_style(inside, self.get_component_rich_style("scroller--cursor"))
        edge = Segment("▐", self.get_component_rich_style("scroller--thumb")) if thumb else _BLANK
        return (_MARKERS[self.has_focus] if cursor else _BLANK, *inside, edge)

    def framed_texts(self, texts: Sequence[Text]) -> list[Segments]:
        return [self.framed(self.segments(text)) for text in texts]

    def message_lines(self, width: int) -> list[Segments]:
        empty = safe(self.empty, MUTED) if isinstance(self.empty, str) else self.empty
        message = empty if self._message is None else self._message
        return self.framed_texts(wrap(message, width - MARGINS))

    def _set_message(self, message: Text | None) -> None:
        """Put a message in place of the content, or with None show the content."""
        self._message = message
        if self.is_attached:
            self.post_message(self.Filled())

    def _draw_lines(self) -> None:
        width, height = size = self.size
        kept, self._drawn_for = self._strips if size == self._drawn_for else {}, size
        lines = self.paint(width, height)[:height] if width and height else []
        self._lines = lines + [()] * (height - len(lines))
        style = self.rich_style
        self._strips = {line: kept.get(line) or _strip(line, width, style) for line in {*self._lines}}

    # Textual's calls and events.

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own is for borders and padding, and would make each line anew when the focus moves."""
        if self._drawn_for != self.size:
            self._draw_lines()
        strips = [self._strips[line] for line in self._lines[crop.y : crop.bottom]]
        for line_filter in self.get_line_filters():
            background = self.background_colors[1]
            strips = [strip.apply_filter(line_filter, background) for strip in strips]
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn_for = None

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if event.x >= self.size.width - 1:
            self.jump(event.y / max(1, self.size.height - 1))
        elif self.pick(event.y):
            self.app.click_acted(event)
            self.action_open()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-WHEEL_LINES)


def _strip(line: Segments, width: int, style: Style) -> Strip:
    """Every run of one style costs some 40 bytes, so neighbours of the same style are joined."""
    styled = Segment.apply_style(Segment.adjust_line_length([*line], width, _PLAIN), style)
    return Strip(Segment.simplify(styled), width)


def thumb(first: float, shown: float, total: float, height: int) -> range:
    """The lines of the scroll thumb; none when everything is on show."""
    if shown >= total:
        return range(0)
    length = max(1, round(height * shown / total))
    start = round((height - length) * min(1, first / (total - shown)))
    return range(start, start + length)
