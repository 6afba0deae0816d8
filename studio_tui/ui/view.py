"""What every screen shares: the bars, the panes and how they give way, find, copy and zoom."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

from stores import StoreError
from stores.models.memory import Conversation, Filter
from studio_tui.core.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.render.text import BAD, GOOD, MUTED, count, safe, visible
from studio_tui.ui.navigation import SCREENS
from studio_tui.ui.widgets.bars import KeyBar, Label, NavBar, choices, keyed
from studio_tui.ui.widgets.panes import Column, Columns, Pane
from studio_tui.ui.widgets.scroller import Scroller
from studio_tui.ui.widgets.viewer import Viewer
from studio_tui.ui.work import start

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

ROOMY = 100
"""On a narrower screen, the last pane has the screen to itself while it has the focus."""
NAV_WITH_TIME = 100
MAX_COPY = 100_000


class View(Screen[None]):
    app: "StudioApp"

    focused: Reactive[Widget | None] = Reactive(None, repaint=False)  # Textual's repaints the whole screen

    AUTO_FOCUS = ""
    FOLLOWS: ClassVar[bool] = True
    """Reload when a store changes under `F`. Off for screens that scan whole stores."""
    BINDINGS = [
        Binding("l,tab,right", "pane(1)", tooltip="Next pane", show=False),
        Binding("h,shift+tab,left", "pane(-1)", tooltip="Previous pane", show=False),
        Binding("escape", "back", tooltip="Clear, or go back", show=False),
        Binding("slash", "find", "find", tooltip="Filter the list, or find in the document"),
        Binding("n", "next_match(1)", tooltip="Next match", show=False),
        Binding("N", "next_match(-1)", tooltip="Previous match", show=False),
        Binding("y", "copy", "copy", tooltip="Copy the item under the cursor"),
        Binding("z", "zoom", "zoom", tooltip="Zoom the pane in or out"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.nav, self.keys = NavBar(), KeyBar()
        self.zoomed = False
        self.read_number = -1
        """Which of the app's reads of the sources this screen shows."""
        self._columns: list[Column] = []
        self._panes: dict[Widget, Pane] = {}
        self._active: Widget | None = None

    # What a screen gives.

    def columns(self) -> Iterable[Column]:
        """Panes, or stacks of them, from left to right."""
        raise NotImplementedError

    async def reload(self) -> None:
        """Read again and keep the user's place. Also the first read."""
        raise NotImplementedError

    async def visit(self, *_: Any, **place: Any) -> None:
        """Read, and show the place that `app.go` was given."""
        raise NotImplementedError

    def entered(self) -> None:
        """The user came here by its key, not by Esc or `app.go`."""

    def first_focus(self) -> Widget:
        return next(iter(self._panes))

    def subject(self) -> tuple[Source, Conversation | Filter] | None:
        """What `x` exports."""
        return None

    # What a screen can use.

    @property
    def workspace(self) -> Workspace:
        return self.app.workspace

    @property
    def active(self) -> Widget:
        """The widget that has the focus, or had it before a prompt."""
        return self._active or self.first_focus()

    def notice(self, message: str | StoreError) -> None:
        """Shown until the next key."""
        failed = isinstance(message, StoreError)
        self.keys.set_notice(safe(f"✗ {message}", BAD) if failed else safe(message))

    def activate(self, widget: Widget) -> None:
        """Give it the focus, and its pane room."""
        self._active = widget
        for pane in self._panes.values():
            pane.set_active(pane is self._panes.get(widget))
        self.arrange_columns()
        self.set_focus(widget, scroll_visible=False)
        self.show_keys()

    async def ask(
        self, question: str, accepted: Callable[[str], None], value: str = "", live: bool = False
    ) -> None:
        """Prompt in the key bar. With `live`, `accepted` is called as the user types, and Esc undoes it."""
        from studio_tui.ui.widgets.prompt import Prompt

        def done(text: str | None) -> None:
            self.keys.display = True
            if self.focused is prompt.field:
                self.activate(self.active)
            prompt.remove()
            if text is not None or live:
                accepted(value if text is None else text)

        prompt = Prompt(question, value, accepted if live else None, done)
        self.keys.display = False
        await self.mount(prompt)
        self.set_focus(prompt.field, scroll_visible=False)

    def viewer_in_use(self) -> Viewer | None:
        """The one that find works in: the active one, else the last of the screen."""
        viewers = [widget for widget in (*self._panes, self.active) if isinstance(widget, Viewer)]
        return viewers[-1] if viewers else None

    # The frame.

    def compose(self) -> ComposeResult:
        self._columns = list(self.columns())
        yield self.nav
        yield Columns(*self._columns)
        yield self.keys

    def on_mount(self) -> None:
        for pane in self.query(Pane):
            self._panes |= {widget: pane for widget in pane.query("*") if widget.can_focus}
        self.activate(self.first_focus())
        self.show_nav()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # only a new theme changes them, and Textual sees to that
        self.show_nav()
        if self.read_number != self.app.read_number and (self.FOLLOWS or self.read_number < 0):
            self.start_reload()

    @property
    def is_reloading(self) -> bool:
        return any(one.group in ("reload", "open") and not one.is_finished for one in self.workers)

    def start_reload(self, **place: Any) -> None:
        self.read_number = self.app.read_number
        start(
            self, "reload", partial(self.visit, **place) if place else self.reload, failed=self.reload_failed
        )

    def reload_failed(self, error: StoreError) -> None:
        self.notice(error)
        for widget in self._panes:
            if isinstance(widget, Scroller) and widget.is_waiting:
                widget.say("Not read. r tries again.")

    def on_resize(self) -> None:
        self.show_nav()
        self.arrange_columns()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget is self.focused and event.widget in self._panes and event.widget is not self._active:
            self.activate(event.widget)

    def arrange_columns(self) -> None:
        """Show the active column and as many neighbours as fit, those to the right first."""
        pane, columns, width = self._panes.get(self.active), self._columns, self.app.size.width
        if pane is None:
            return
        at = next(index for index, column in enumerate(columns) if column in (pane, pane.parent))
        shown = [columns[at]]
        alone = self.zoomed or (width < ROOMY and at == len(columns) - 1 > 0)
        for side in () if alone else (columns[at + 1 :], columns[:at][::-1]):
            for column in side:
                if column.least_width + sum(one.least_width for one in shown) > width:
                    break
                shown.append(column)
        last = max(shown, key=columns.index)
        spare = width - sum(column.least_width for column in shown)
        for column in columns:
            column.display = column in shown
            growth = max(0, min(int(column.share * width) - column.least_width, spare // len(shown)))
            column.styles.width = "1fr" if column is last else column.least_width + growth
        for other in self._panes.values():
            if other.parent in columns:
                other.display = other is pane or not (self.zoomed or self.app.size.height < 12)

    def show_nav(self) -> None:
        app = self.app
        words = {screen.key: screen.title for screen in SCREENS.values()}
        current = SCREENS[app.current_mode].key
        brand = Label(Text("anvia-studio", "bold"))
        keys_and_words, only_words, only_keys = choices(words, current)
        read_at = Text(f"read at {app.read_at:%H:%M:%S} UTC", MUTED)
        state = [Label(Text("● following", GOOD), "F")] if app.following else [Label(read_at, "r")]
        forms = [brand, *keys_and_words], keys_and_words, only_words, only_keys
        is_tight = app.size.width < NAV_WITH_TIME and not app.following  # the names matter more
        self.nav.set_labels(*forms, right=[] if is_tight else state)

    def show_keys(self) -> None:
        labels: dict[str, Label] = {}
        for key, active in self.active_bindings.items():
            if active.binding.show and active.binding.description and active.enabled:
                label = keyed(self.app.get_key_display(active.binding), active.binding.description, key)
                labels.setdefault(active.binding.description, label)
        always = [labels.pop(word) for word in ("help", "quit") if word in labels]
        self.keys.set_labels(list(labels.values()), right=always)

    # The keys.

    def action_pane(self, step: int) -> None:
        widgets = list(self._panes)
        self.activate(widgets[(widgets.index(self.active) + step) % len(widgets)])

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.arrange_columns()

    def action_back(self) -> None:
        viewer = self.viewer_in_use()
        if self.zoomed:
            self.action_zoom()
        elif not self.app.go_back():
            if viewer and viewer.highlighted:
                viewer.highlight("")
            else:
                self.activate(self.first_focus())

    async def action_find(self) -> None:
        if viewer := self.viewer_in_use():
            await self.ask("Find", lambda text: self.find(viewer, text, 1))

    def action_next_match(self, step: int) -> None:
        viewer = self.viewer_in_use()
        if viewer and viewer.highlighted:
            self.find(viewer, viewer.highlighted, step)
        else:
            self.notice("Nothing to find yet: press / in a document first.")

    def find(self, viewer: Viewer, text: str, step: int) -> None:
        async def look() -> None:
            found = await viewer.find(text, step)
            if remark := await viewer.document.remark(text):
                self.notice(remark)
            elif not found:
                self.notice(f"No match for “{text}”.")

        if text.strip():
            self.activate(viewer)
            start(viewer, "jump", look)
        else:
            viewer.highlight("")

    def action_copy(self) -> None:
        async def copy(widget: Scroller) -> None:
            text = await widget.copy_text()
            if not text:
                self.notice("Nothing to copy here.")
            elif len(text) > MAX_COPY:
                self.notice(f"{count(len(text), 'character')} is more than terminals take. Export with x.")
            else:
                self.app.copy_to_clipboard(visible(text))  # it will be pasted into a shell
                self.notice(f"Sent {count(len(text), 'character')} to the terminal's clipboard.")

        if isinstance(self.active, Scroller):
            start(self, "copy", copy, self.active)
