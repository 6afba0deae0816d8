"""The base of every screen. It puts the bars around a screen's panes, and wires the keys that all share."""

from collections.abc import Callable, Container, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

from stores import StoreError
from stores.models.memory import Conversation, Filter
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.ui.base_app import BaseApp, Notice
from studio_tui.ui.jobs import running_jobs, start_job
from studio_tui.ui.widgets.columns import Columns
from studio_tui.ui.widgets.key_bar import KeyBar
from studio_tui.ui.widgets.nav_bar import NavBar
from studio_tui.ui.widgets.panes import ScreenColumn
from studio_tui.ui.widgets.rail import Rail
from studio_tui.ui.widgets.scroller import Scroller
from studio_tui.ui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from studio_tui.ui.widgets.prompt import Prompt


class BaseScreen(Screen[None]):
    app: BaseApp
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)  # Textual's repaints the whole screen

    AUTO_FOCUS = ""
    FOLLOWS: ClassVar[bool] = True
    """Whether it reloads when a store changes under `F`. Off for screens that scan whole stores."""
    ROW_ACTIONS: ClassVar[Container[str]] = ()
    """The actions that need a row in the list of `first_focus`. They are not offered while it is empty."""
    BINDINGS = [
        Binding("slash", "find", "find", tooltip="Filter the list, or find in the document"),
        Binding("l,tab,right", "pane(1)", "panes", tooltip="Next pane", key_display="h l"),
        Binding("h,shift+tab,left", "pane(-1)", tooltip="Previous pane", show=False),
        Binding("escape", "back", tooltip="Clear, or go back", show=False),
        Binding("n", "next_match(1)", tooltip="Next match", show=False),
        Binding("N", "next_match(-1)", tooltip="Previous match", show=False),
        Binding("y", "copy", "copy", tooltip="Copy the item under the cursor"),
        Binding("z", "zoom", "zoom", tooltip="Zoom the pane in or out"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.nav_bar, self.key_bar = NavBar(), KeyBar()
        self._prompt: Prompt | None = None
        self._read_number: int | None = None
        """Which of the app's reads of the sources this screen shows."""
        self._version: Hashable = None

    # What a screen gives.

    def columns(self) -> Iterable[ScreenColumn]:
        """Panes, or stacks of them, from left to right."""
        raise NotImplementedError

    async def reload(self) -> None:
        """Read again and keep the user's place. Also the first read."""
        raise NotImplementedError

    async def visit(self, *_: Any, **place: Any) -> None:
        """Read, and show the place that `app.go` was given."""
        raise NotImplementedError

    def reload_failed(self, error: StoreError) -> None:
        self.notice(error)
        for scroller in self.query(Scroller):
            if scroller.is_waiting:
                scroller.say("Not read. r tries again.")

    def entered(self) -> None:
        """The user came here by its key, not by Esc or `app.go`."""

    def first_focus(self) -> Widget:
        return self.body.focusable_widgets[0]

    def rail_to_filter(self) -> Rail[Any] | None:
        """The rail that `/` filters now. With None, it finds in the viewer."""
        return None

    def filter_changed(self, rail: Rail[Any], undone: bool) -> None:
        """Load the rail again. `undone` is a filter that was cleared, or put back as it was."""

    def viewer_in_use(self) -> Viewer | None:
        """The viewer that find works in: the active one, else the last of the screen."""
        viewers = [one for one in (*self.body.focusable_widgets, self.active) if isinstance(one, Viewer)]
        return viewers[-1] if viewers else None

    def subject(self) -> tuple[Source, Conversation | Filter] | None:
        """What `x` exports."""
        return None

    def offers(self, action: str) -> bool:
        """Whether the key bar shows this action. Its key answers either way, if only to say why not."""
        if action in self.ROW_ACTIONS or action == "copy":
            widget = self.active if action == "copy" else self.first_focus()
            return isinstance(widget, Scroller) and widget.has_content
        return action != "export" or self.subject() is not None

    # What a screen can use.

    @property
    def workspace(self) -> Workspace:
        return self.app.workspace

    @property
    def active(self) -> Widget:
        """The widget that has the focus, or had it before a prompt."""
        return self.body.active or self.first_focus()

    @property
    def zoomed(self) -> bool:
        return self.body.zoomed

    def notice(self, content: str | StoreError) -> None:
        """Say this in the key bar, until the next key."""
        self.key_bar.set_notice(content)

    def activate(self, widget: Widget) -> None:
        """Give a widget the focus, and its pane room."""
        self.body.activate(widget)
        self.set_focus(widget, scroll_visible=False)
        self.show_keys()

    async def ask(
        self,
        question: str,
        accepted: Callable[[str], None],
        value: str = "",
        live: bool = False,
        hint: str = "",
    ) -> None:
        """Put a question in place of the key bar. See `Prompt.open`."""
        from studio_tui.ui.widgets.prompt import Prompt  # Textual's input field is slow to import

        if self._prompt is None:
            self._prompt = Prompt(self.key_bar, closed=lambda: self.activate(self.active))
            await self.mount(self._prompt)
        self._prompt.open(question, accepted, value, live, hint)

    def show_nav(self) -> None:
        self.nav_bar.show(self.app.current_mode, self.app.following)

    def show_keys(self) -> None:
        bindings = [one.binding for one in self.active_bindings.values() if self.offers(one.binding.action)]
        is_typing = not isinstance(self.active, Scroller)
        self.key_bar.show_bindings(bindings, is_typing, find_filters=self.rail_to_filter() is not None)

    # Reading the sources.

    @property
    def is_reloading(self) -> bool:
        return any(job.group in ("reload", "open") for job in running_jobs(self))

    def start_reload(self, **place: Any) -> None:
        async def read() -> None:
            self._version = None if self.FOLLOWS else await self.workspace.version()
            await (self.visit(**place) if place else self.reload())

        self._read_number, self._version = self.app.read_number, None
        self.nav_bar.read_at, self.nav_bar.is_stale = self.workspace.clock(), False
        self.show_nav()
        start_job(self, "reload", read, failed=self.reload_failed)

    def note_version(self, version: Hashable) -> None:
        """A screen that does not follow says when what it shows is out of date."""
        if self._version not in (None, version):
            self.nav_bar.is_stale = True
            self.show_nav()

    # Textual's events.

    def compose(self) -> ComposeResult:
        self.body = Columns(*self.columns())
        yield from (self.nav_bar, self.body.hidden_bar, self.body, self.key_bar)

    async def on_event(self, event: events.Event) -> None:
        """Once the app is quitting, Textual mounts no more widgets, so a new screen has none to show."""
        shows_widgets = isinstance(event, events.Mount | events.ScreenResume | events.Resize)
        if self.app.return_code is None or not shows_widgets:
            await super().on_event(event)

    def on_mount(self) -> None:
        self.activate(self.first_focus())

    def on_screen_resume(self) -> None:
        place, self.app.place_to_visit = self.app.place_to_visit, {}
        is_behind = self.FOLLOWS and self._read_number != self.app.read_number
        if place or is_behind or self._read_number is None:
            self.start_reload(**place)
        self.body.fit()
        self.show_nav()
        self.show_keys()

    def on_resize(self) -> None:
        self.show_nav()
        self.body.fit()

    def on_notice(self, notice: Notice) -> None:
        self.notice(notice.content)

    def on_scroller_filled(self) -> None:
        self.show_keys()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        widget = event.widget
        if widget is self.focused and widget is not self.active and widget in self.body.focusable_widgets:
            self.activate(widget)

    # The keys.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "pane" or len(self.body.focusable_widgets) > 1

    def action_pane(self, step: int) -> None:
        widgets = self.body.focusable_widgets
        self.activate(widgets[(widgets.index(self.active) + step) % len(widgets)])

    def action_zoom(self) -> None:
        self.body.zoomed = not self.zoomed
        self.body.fit()

    def action_back(self) -> None:
        viewer, rail = self.viewer_in_use(), self.rail_to_filter()
        if self.zoomed:
            self.action_zoom()
        elif rail and rail.filter:
            self._filter_rail(rail, "", "")
        elif not self.app.go_back():
            if viewer and viewer.highlighted:
                viewer.highlight("")
            elif self.active is not self.first_focus():
                self.activate(self.first_focus())
            else:
                self.app.switch_mode(self.app.DEFAULT_MODE)

    async def action_find(self) -> None:
        if rail := self.rail_to_filter():
            typed = partial(self._filter_rail, rail, rail.filter)
            await self.ask(f"Filter the {rail.heading.lower()}", typed, rail.filter, live=True)
        elif viewer := self.viewer_in_use():
            await self.ask("Find", partial(self._find, viewer, 1))

    def action_next_match(self, step: int) -> None:
        viewer = self.viewer_in_use()
        if viewer and viewer.highlighted:
            self._find(viewer, step, viewer.highlighted)
        else:
            self.notice("Nothing to find yet: press / in a document first.")

    def action_copy(self) -> None:
        if isinstance(self.active, Scroller):
            start_job(self, "copy", self.active.copy_to_clipboard)

    def _filter_rail(self, rail: Rail[Any], before: str, text: str) -> None:
        if rail.filter != text.strip():
            rail.filter = text.strip()
            self.filter_changed(rail, undone=rail.filter == before)

    def _find(self, viewer: Viewer, step: int, text: str) -> None:
        if text.strip():
            self.activate(viewer)
            start_job(viewer, "jump", viewer.find_and_tell, text, step)
        else:
            viewer.highlight("")
