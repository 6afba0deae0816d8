"""The app only wires: it owns the workspace, switches screens and tells them when to read again."""

import asyncio
import os
import signal
import traceback
from collections.abc import Hashable
from typing import Any

from textual import events
from textual.app import App
from textual.binding import Binding

from stores.targets import mask
from studio_tui.core.conversation.following import POLL_SECONDS
from studio_tui.core.workspace import Workspace
from studio_tui.render.text import safe
from studio_tui.ui import themes
from studio_tui.ui.driver import Driver
from studio_tui.ui.footprint import return_large_blocks
from studio_tui.ui.navigation import SCREENS
from studio_tui.ui.painter import Painter
from studio_tui.ui.typeahead import Typeahead
from studio_tui.ui.view import View
from studio_tui.ui.warm_up import warm_up
from studio_tui.ui.work import Failed, start

FIRST_PAINT_SECONDS = 0.2
SWITCH_SECONDS = 0.005

_INPUT = events.Key, events.MouseDown, events.MouseUp, events.Paste


class StudioApp(App[None], inherit_bindings=False):
    TITLE = "anvia-studio"
    CSS_PATH = "app.tcss"
    MODES = {**SCREENS}
    DEFAULT_MODE = "memory"
    ENABLE_COMMAND_PALETTE = False  # Textual's animates, and parses markup; ours is in dialogs/
    BINDINGS = [
        Binding("r", "refresh", "refresh", tooltip="Read again, and keep the place"),
        Binding("F", "follow", "follow", tooltip="Follow live, or stop"),
        Binding("x", "export", "export", tooltip="Export to a file"),
        *(
            Binding(screen.key, f"screen('{name}')", tooltip=f"{screen.title}: {screen.purpose}", show=False)
            for name, screen in SCREENS.items()
        ),
        Binding("T", "theme", tooltip="Next theme: dark, light, terminal", show=False),
        Binding("colon", "palette", "commands", tooltip="Command palette"),
        Binding("question_mark", "help", "help", tooltip="Help"),
        Binding("q", "quit", "quit", tooltip="Quit"),
        Binding("ctrl+c", "quit", tooltip="Quit", show=False, priority=True),
        Binding("ctrl+z", "suspend_process", tooltip="Suspend to the shell", show=False, priority=True),
    ]

    def __init__(
        self, workspace: Workspace, *, theme: str | None = None, follow: bool = False, **opening: Any
    ) -> None:
        """`opening` is passed to the Memory screen's `visit`."""
        # Under NO_COLOR, Textual would otherwise turn the terminal's colours into black on black.
        super().__init__(Driver, ansi_color=True if "NO_COLOR" in os.environ else None)
        return_large_blocks()
        self.workspace = workspace
        self.opening = opening
        self.following = follow
        self.read_number = 0
        self.read_by_hand = False
        self.bugs: list[Exception] = []
        self._came_from: list[str] = []
        self.typeahead, self.painter = Typeahead(self), Painter(self)
        self.animation_level = "none"
        self._start_with_theme(theme or themes.default_theme(self.console.color_system))

    def _start_with_theme(self, name: str) -> None:
        """Without the watchers, each of which would parse all styles again."""
        for theme in themes.THEMES:
            self.register_theme(theme)
        self.set_reactive(App.ansi_theme_dark, themes.DARK_PALETTE)
        self.set_reactive(App.ansi_theme_light, themes.LIGHT_PALETTE)
        self.set_reactive(App.theme, name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._parsed_for = name
        self._refresh_truecolor_filter(self.ansi_theme)

    @property
    def view(self) -> View:
        """The screen on show, under any dialog."""
        screen = self.screen_stack[0]
        assert isinstance(screen, View)
        return screen

    async def serve(self) -> int:
        """Run in the terminal, which a signal leaves restored too. Gives the exit status."""
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)
        await self.run_async()
        return self.return_code or 0

    async def on_load(self) -> None:
        self.stylesheet.apply(self)  # before the first screen, which takes its colours from these
        if not self.workspace.sources:
            await self.workspace.refresh()

    def on_mount(self) -> None:
        self.painter.hold(FIRST_PAINT_SECONDS)
        self.screen_change_signal.subscribe(self, lambda _: self.painter.hold(SWITCH_SECONDS), immediate=True)
        self.app_resume_signal.subscribe(self, lambda _: self.painter.hold())  # the shell had the screen
        start(self, "warm up", warm_up, self)
        if self.following:
            start(self, "follow", self._follow)

    async def on_unmount(self) -> None:
        await self.workspace.close()

    async def on_event(self, event: events.Event) -> None:
        """Input is handled whole and in order, before any that follows it."""
        if not isinstance(event, _INPUT) or event.is_forwarded:
            return await super().on_event(event)
        if self._exit or not self.screen_stack:  # typed while quitting
            return None
        if isinstance(event, events.MouseEvent) and self.typeahead.is_stray(event):
            return None
        if isinstance(event, events.Key | events.MouseDown):
            is_on_keys = isinstance(event, events.MouseDown) and event.y in self.view.keys.region.line_range
            if self.screen is self.view and not is_on_keys:  # a notice under a dialog has yet to be seen
                self.view.keys.set_notice(None)
            self.app_focus = True
            await self.typeahead.before(event)
        if not (isinstance(event, events.Key) and await self._run_binding(event)):
            await super().on_event(event)
        return await self.typeahead.after(everywhere=isinstance(event, events.MouseEvent))

    async def _run_binding(self, event: events.Key) -> bool:
        if self._is_text(event):
            return False  # Textual knows some characters only by their keys' names, and would take `/`
        return await self._check_bindings(event.key, True) or await self._check_bindings(event.key, False)

    def _is_text(self, event: events.Key) -> bool:
        field = self.focused
        return bool(event.is_printable and field and field.check_consume_key(event.key, event.character))

    def press_next(self, key: str) -> None:
        """For a click on a key's label: ahead of what has been typed, and never into a field."""

        async def press(event: events.Key) -> None:
            view = self.view
            if self._is_text(event):
                view.set_focus(None)
                await self.typeahead.after(everywhere=True)  # a prompt closes
            await self.on_event(event)
            if view.focused is None:
                view.activate(view.active)

        self.call_next(press, events.Key(key, None))

    def on_failed(self, failed: Failed) -> None:
        if self.screen_stack:  # else it is quitting, and has closed the stores under a read
            self.view.notice(failed.error)
        if failed.bug:
            self.bugs.append(failed.bug)

    async def settled(self) -> None:
        """Returns when nothing is loading any more. For tests."""
        calm_turns = 0
        while calm_turns < 3:
            await asyncio.sleep(0.003)
            loading = any(
                one.group not in ("follow", "ahead", "warm up") and not one.is_finished
                for one in self.workers
            )
            unhandled = any(node.message_queue_size for node in self.walk_children(with_self=True))
            calm_turns = 0 if loading or unhandled or self.painter.is_holding else calm_turns + 1

    def delay_update(self, delay: float = 0) -> None:
        """Textual would hold back each change of screen for three frames."""

    def refresh_css(self, animate: bool = False) -> None:
        """Textual would parse all styles again for each screen that was hidden at a change of theme."""
        if self._parsed_for != self.theme:
            self._parsed_for = self.theme
            super().refresh_css(animate)
        for screen in self.screen_stack:
            if screen._css_update_count != self._css_update_count:
                screen._css_update_count = self._css_update_count
                self.stylesheet.update(screen)

    async def prepare(self, name: str) -> None:
        """Mount a screen without showing it. It reads nothing until it is shown."""
        await self._init_mode(name)
        view = self.get_screen_stack(name)[0]
        assert isinstance(view, View)
        await view.prompt()

    def go(self, name: str, **place: Any) -> None:
        """Show a screen at a place: its `visit(**place)` runs instead of `reload`. Esc comes back."""

        async def switch() -> None:
            if name != self.current_mode:
                self._came_from.append(self.current_mode)
            await self.switch_mode(name)
            self.view.start_reload(**place)

        start(self, "go", switch)

    def go_back(self) -> bool:
        """To the screen that `go` came from, if there is one."""
        if not self._came_from:
            return False
        self.switch_mode(self._came_from.pop())
        return True

    async def action_screen(self, name: str) -> None:
        self._came_from.clear()
        await self.switch_mode(name)
        self.view.entered()

    def action_refresh(self) -> None:
        start(self, "refresh", self._read_again, True)

    def action_follow(self) -> None:
        self.following = not self.following
        self.view.show_nav()
        if self.following:
            start(self, "follow", self._follow)
        else:
            self.workers.cancel_group(self, "follow")

    def action_export(self) -> None:
        from studio_tui.ui.dialogs.export import ExportDialog

        if subject := self.view.subject():
            ExportDialog.of(self).open(*subject)
        else:
            self.view.notice("There is nothing here to export.")

    def action_help(self) -> None:
        from studio_tui.ui.dialogs.help import HelpDialog

        HelpDialog.of(self).open(self.view)

    def action_palette(self) -> None:
        from studio_tui.ui.dialogs.palette import PaletteDialog

        PaletteDialog.of(self).open(self.view)

    def action_theme(self) -> None:
        names = [theme.name for theme in themes.THEMES]
        self.painter.hold()
        self.theme = names[(names.index(self.theme) + 1) % len(names)]
        self.refresh_css()  # now, or what is drawn next would keep the old colours
        self.view.notice(f"Theme: {self.theme}. Keep it with --theme or ANVIA_STUDIO_THEME.")

    async def _follow(self) -> None:
        seen: Hashable = None
        while True:
            version = await self.workspace.version()
            if version != seen and not self.view.is_reloading:
                seen = version
                await self._read_again(False)
            self.view.note_version(version)
            await asyncio.sleep(POLL_SECONDS)

    async def _read_again(self, asked: bool) -> None:
        notices = await self.workspace.refresh()
        self.read_number += 1
        self.read_by_hand = asked
        view = self.view
        if asked or view.FOLLOWS:
            view.keys.clear_error()
            view.start_reload()
        if notices:
            view.notice(". ".join(notices) + ".")

    def _fatal_error(self) -> None:
        """Textual would print local variables, and so a password."""
        lines = traceback.format_exc().splitlines()
        self.panic(safe("\n".join(map(mask, lines))))
