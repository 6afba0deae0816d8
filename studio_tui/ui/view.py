"""What every screen shares: the bars, the panes and how they give way, find, copy and zoom."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.reactive import Reactive
from textual.widget import Widget

from stores import StoreError
from stores.models.memory import Conversation, Filter
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.render.hints import ON_SCREEN
from studio_tui.render.text import BAD, GOOD, MUTED, WARNING, count, safe, visible
from studio_tui.ui.layer import Layer
from studio_tui.ui.navigation import SCREENS
from studio_tui.ui.widgets.bars import KeyBar, Label, NavBar, choices, key_name, keyed
from studio_tui.ui.widgets.panes import Column, Columns, Pane
from studio_tui.ui.widgets.rail import Rail
from studio_tui.ui.widgets.scroller import Scroller
from studio_tui.ui.widgets.viewer import Viewer
from studio_tui.ui.work import start

if TYPE_CHECKING:
    from studio_tui.ui.widgets.prompt import Prompt

NAV_WITH_TIME = 100
MAX_COPY = 100_000
_LAST_WORDS = ("refresh", "follow", "copy", "export", "zoom", "commands")


class View(Layer[None]):
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)  # Textual's repaints the whole screen

    AUTO_FOCUS = ""
    BLANK = True  # the panes cover it
    FOLLOWS: ClassVar[bool] = True
    """Reload when a store changes under `F`. Off for screens that scan whole stores."""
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
        self.nav, self.keys = NavBar(), KeyBar()
        self.zoomed = False
        self.read_number = -1
        """Which of the app's reads of the sources this screen shows."""
        self._read_at = self.workspace.clock()
        self._version: Hashable = None
        self._is_stale = False
        self._panes: dict[Widget, Pane] = {}
        self._active: Widget | None = None
        self._prompt: Prompt | None = None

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

    def rail_to_filter(self) -> Rail[Any] | None:
        """The one that `/` filters now. With None, it finds in the viewer."""
        return None

    def filter_changed(self, rail: Rail[Any], undone: bool) -> None:
        """Load the rail again. `undone` is a filter that was cleared, or put back as it was."""

    def subject(self) -> tuple[Source, Conversation | Filter] | None:
        """What `x` exports."""
        return None

    def offers(self, action: str) -> bool:
        """Whether the key bar shows it. Its key answers either way, if only to say why not."""
        return action != "export" or type(self).subject is not View.subject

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
        if isinstance(message, StoreError):
            self.keys.set_notice(safe(f"✗ {message.worded(ON_SCREEN)}", BAD))
        else:
            self.keys.set_notice(safe(message))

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
        """Prompt in the key bar. With `live`, `accepted` is called as the user types, and Esc undoes it.

        If `accepted` raises a StoreError, that is shown and the prompt stays open.
        """
        prompt = await self.prompt()

        def done(text: str | None) -> bool:
            try:
                if text is not None or live:
                    accepted(value if text is None else text)
            except StoreError as error:
                self.notice(error)
                if self.focused is prompt.field:
                    self.keys.display = True
                    return False
            self.keys.display = True
            if self.focused is prompt.field:
                self.activate(self.active)
            return True

        self.keys.display = False
        prompt.open(question, value, accepted if live else None, done)

    async def prompt(self) -> "Prompt":
        """Mounted at first need, since Textual's input field is slow to import."""
        from studio_tui.ui.widgets.prompt import Prompt

        if not self._prompt:
            self._prompt = Prompt()
            self._mounting = self.mount(self._prompt)
        if not self._prompt.is_mounted:  # a key can come while it is mounted ahead
            await self._mounting
        return self._prompt

    def viewer_in_use(self) -> Viewer | None:
        """The one that find works in: the active one, else the last of the screen."""
        viewers = [widget for widget in (*self._panes, self.active) if isinstance(widget, Viewer)]
        return viewers[-1] if viewers else None

    # The frame.

    def compose(self) -> ComposeResult:
        self._columns = Columns(*self.columns())
        yield self.nav
        yield self._columns
        yield self.keys

    def on_mount(self) -> None:
        for pane in self.query(Pane):
            self._panes |= {widget: pane for widget in pane.query("*") if widget.can_focus}
        self.activate(self.first_focus())
        self.show_nav()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        if self is not self.app.view:  # it is being mounted ahead
            return
        self.show_nav()
        self.show_keys()
        if self.read_number != self.app.read_number and (self.FOLLOWS or self.read_number < 0):
            self.start_reload()

    @property
    def is_reloading(self) -> bool:
        return any(one.group in ("reload", "open") and not one.is_finished for one in self.workers)

    @property
    def is_filling(self) -> bool:
        return self.read_number < 0 or self.is_reloading

    def start_reload(self, **place: Any) -> None:
        async def read() -> None:
            self._version = None if self.FOLLOWS else await self.workspace.version()
            await (self.visit(**place) if place else self.reload())

        self.read_number, self._read_at = self.app.read_number, self.workspace.clock()
        self._version, self._is_stale = None, False
        self.show_nav()
        start(self, "reload", read, failed=self.reload_failed)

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
        if pane := self._panes.get(self.active):
            self._columns.show_around(pane, self.app.size, self.zoomed)

    def note_version(self, version: Hashable) -> None:
        """A screen that does not follow says when what it shows is out of date."""
        if not self.FOLLOWS and not self._is_stale and self._version not in (None, version):
            self._is_stale = True
            self.show_nav()

    def show_nav(self) -> None:
        app, current = self.app, SCREENS[self.app.current_mode]
        keyed_words, words, _ = choices({one.key: one.title for one in SCREENS.values()}, current.key)
        brand = Label(Text("anvia-studio", "bold"))
        is_wide = app.size.width >= NAV_WITH_TIME  # else the names matter more
        if self._is_stale:
            state = Label(Text("changed · r reads again" if is_wide else "changed", WARNING), "r")
        elif app.following:
            state = Label(Text("● following" if is_wide else "● live", GOOD), "F")
        else:
            state = Label(Text(f"read at {self._read_at:%H:%M:%S} UTC" if is_wide else "", MUTED), "r")
        only_current = [label for label in words if label.key == current.key]
        forms = [brand, *keyed_words], keyed_words, words, only_current
        self.nav.set_labels(*forms, right=[state] if state.text else [])

    def show_keys(self) -> None:
        labels: dict[str, Label] = {}
        is_typing = not isinstance(self.active, Scroller)  # then letters are text
        for key, active in self.active_bindings.items():
            binding = active.binding
            shown = key_name(key) if is_typing else binding.key_display or key_name(key)
            if (
                binding.show
                and binding.description
                and active.enabled
                and self.offers(binding.action)
                and not (is_typing and len(shown) == 1)
            ):
                is_filter = binding.description == "find" and self.rail_to_filter()
                word = "filter" if is_filter else binding.description
                labels.setdefault(word, keyed(shown, word, key))
        always = [labels.pop(word) for word in ("help", "quit") if word in labels]
        # Where not all fit, the general ones that can wait are cut first.
        ordered = sorted(labels, key=lambda word: _LAST_WORDS.index(word) if word in _LAST_WORDS else -1)
        self.keys.set_labels([labels[word] for word in ordered], right=always)

    # The keys.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "pane" or len(self._panes) > 1

    def action_pane(self, step: int) -> None:
        widgets = list(self._panes)
        self.activate(widgets[(widgets.index(self.active) + step) % len(widgets)])

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.arrange_columns()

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
            await self.ask("Find", lambda text: self.find(viewer, text, 1))

    def _filter_rail(self, rail: Rail[Any], before: str, text: str) -> None:
        if rail.filter != text.strip():
            rail.filter = text.strip()
            self.filter_changed(rail, undone=rail.filter == before)

    def action_next_match(self, step: int) -> None:
        viewer = self.viewer_in_use()
        if viewer and viewer.highlighted:
            self.find(viewer, viewer.highlighted, step)
        else:
            self.notice("Nothing to find yet: press / in a document first.")

    def find(self, viewer: Viewer, text: str, step: int) -> None:
        async def look() -> None:
            is_new, before = text != viewer.highlighted, viewer.cursor
            found = await viewer.find(text, step)
            if remark := await viewer.document.remark(text):
                self.notice(remark)
            elif not found:
                self.notice(f"No match for “{text}”.")
            elif not is_new and viewer.cursor == before:
                self.notice("This is the only match.")
            elif not is_new and (viewer.cursor < before) == (step > 0):
                self.notice(f"Went on from the {'start' if step > 0 else 'end'}.")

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
