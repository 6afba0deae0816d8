"""The app only wires: it switches screens and themes, opens dialogs, and says when to read again."""

import asyncio
import signal
from collections.abc import Hashable
from functools import partial
from importlib import import_module
from typing import Any

from rich.console import RenderableType
from textual import events
from textual.binding import Binding

from studio_tui.core.conversation.following import POLL_SECONDS
from studio_tui.core.workspace import Workspace
from studio_tui.ui import themes
from studio_tui.ui.base_app import BaseApp
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import JobFailed, running_jobs, start_job
from studio_tui.ui.navigation import SCREENS, ScreenEntry


def _make_screen(entry: ScreenEntry) -> BaseScreen:
    module = import_module(f"studio_tui.ui.screens.{entry.module}")
    screen: BaseScreen = getattr(module, f"{entry.title}Screen")()
    return screen


class StudioApp(BaseApp, inherit_bindings=False):
    TITLE = "anvia-studio"
    CSS_PATH = "app.tcss"
    MODES = {name: partial(_make_screen, entry) for name, entry in SCREENS.items()}
    DEFAULT_MODE = "memory"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False  # Textual's searches on a timer, and so would lose keys typed ahead
    BINDINGS = [
        Binding("r", "refresh", "refresh", tooltip="Read again, and keep the place"),
        Binding("F", "follow", "follow", tooltip="Follow live, or stop"),
        Binding("x", "export", "export", tooltip="Export to a file"),
        *(
            Binding(entry.key, f"screen('{name}')", tooltip=f"{entry.title}: {entry.purpose}", show=False)
            for name, entry in SCREENS.items()
        ),
        Binding("T", "theme", tooltip="Next theme: dark, light, terminal", show=False),
        Binding("colon", "palette", "commands", tooltip="Command palette"),
        Binding("question_mark", "help", "help", tooltip="Help"),
        Binding("q", "quit", "quit", tooltip="Quit"),
        Binding("ctrl+c", "quit", tooltip="Quit", show=False, priority=True),
        Binding("ctrl+z", "suspend_process", tooltip="Suspend to the shell", show=False, priority=True),
    ]

    def __init__(
        self, workspace: Workspace, *, theme: str | None = None, follow: bool = False, **place: Any
    ) -> None:
        """`place` is passed to the Memory screen's `visit`."""
        super().__init__(workspace, follow, place and {**place, "focus": False})
        self.bugs: list[Exception] = []
        """The unexpected errors that jobs raised. Each was shown as a notice; tests raise them again."""
        self._is_starting = False
        self.animation_level = "none"
        for one in themes.THEMES:
            self.register_theme(one)
        self.ansi_theme_dark, self.ansi_theme_light = themes.DARK_PALETTE, themes.LIGHT_PALETTE
        self.theme = self._parsed_theme = theme or themes.default_theme(self.console.color_system)
        self.stylesheet.set_variables(self.get_css_variables())

    @property
    def base_screen(self) -> BaseScreen:
        """The screen on show, under any dialog."""
        screen = self.screen_stack[0]
        assert isinstance(screen, BaseScreen)
        return screen

    async def serve(self) -> int:
        """Run in the terminal, which a signal leaves restored too. Gives the exit status."""
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)
        await self.run_async()
        return self.return_code or 0

    async def settled(self) -> None:
        """Returns when nothing is loading any more, and the screen is painted. For tests."""
        calm_turns = 0
        while calm_turns < 3 and self.is_running:
            await asyncio.sleep(0.003)
            is_busy = self.is_handling_input or self.message_queue_size or self.has_unhandled_messages
            if is_busy or any(job.group != "follow" for job in running_jobs(self)):
                calm_turns = 0
            elif (calm_turns := calm_turns + 1) == 1:
                await self.wait_for_paint()

    async def on_load(self) -> None:
        self.stylesheet.apply(self)  # before the first screen, which takes its colours from these
        if not self.workspace.sources:
            await self.workspace.refresh()
        self._is_starting = True

    def on_mount(self) -> None:
        self._is_starting = False
        self.app_resume_signal.subscribe(self, lambda _: self.refresh())  # the shell had the screen
        if self.following:
            start_job(self, "follow", self._follow, background=True)

    async def on_unmount(self) -> None:
        await self.workspace.close()

    def on_job_failed(self, failed: JobFailed) -> None:
        self.notice(failed.error)
        if failed.bug:
            self.bugs.append(failed.bug)

    def input_started(self, event: events.Key | events.MouseDown) -> None:
        """A notice stays until the next key. One under a dialog has yet to be seen."""
        key_bar = self.base_screen.key_bar
        is_on_it = isinstance(event, events.MouseDown) and event.y in key_bar.region.line_range
        if not (self.screen.is_modal or is_on_it):
            key_bar.set_notice(None)

    def exit(self, result: None = None, return_code: int = 0, message: RenderableType | None = None) -> None:
        """Textual fails if a signal ends it while it mounts the first screen, so that is finished first."""
        if self._is_starting:
            self.call_later(self.exit, result, return_code, message)
        else:
            super().exit(result, return_code, message)

    def delay_update(self, delay: float = 0) -> None:
        """Textual would hold back each change of screen for 50 ms, which is half of what we allow it."""

    def refresh_css(self, animate: bool = False) -> None:
        """Textual would parse all styles twice for each new screen. Only a new theme changes them."""
        if self._parsed_theme != self.theme:
            self._parsed_theme = self.theme
            super().refresh_css(animate)

    async def action_screen(self, name: str) -> None:
        self.came_from.clear()
        await self.switch_mode(name)
        self.base_screen.entered()

    def action_refresh(self) -> None:
        start_job(self, "refresh", self._read_again, True)

    def action_follow(self) -> None:
        self.following = not self.following
        self.base_screen.show_nav()
        if self.following:
            start_job(self, "follow", self._follow, background=True)
        else:
            self.workers.cancel_group(self, "follow")

    def action_export(self) -> None:
        from studio_tui.ui.dialogs.export import ExportDialog

        if subject := self.base_screen.subject():
            self.push_screen(ExportDialog(*subject))
        else:
            self.notice("There is nothing here to export.")

    def action_help(self) -> None:
        from studio_tui.ui.dialogs.help import HelpDialog

        self.push_screen(HelpDialog(self.base_screen))

    def action_palette(self) -> None:
        from studio_tui.ui.dialogs.palette import PaletteDialog

        self.push_screen(PaletteDialog(self.base_screen))

    def action_theme(self) -> None:
        names = [theme.name for theme in themes.THEMES]
        self.theme = names[(names.index(self.theme) + 1) % len(names)]
        self.refresh_css()  # now, or what is drawn next would keep the old colours
        self.refresh()
        self.notice(f"Theme: {self.theme}. Keep it with --theme or ANVIA_STUDIO_THEME.")

    async def _follow(self) -> None:
        seen: Hashable = None
        while True:
            version = await self.workspace.version()
            if version != seen and not self.base_screen.is_reloading:
                seen = version
                await self._read_again(False)
            self.base_screen.note_version(version)
            await asyncio.sleep(POLL_SECONDS)

    async def _read_again(self, by_hand: bool) -> None:
        notices = await self.workspace.refresh()
        self.read_number += 1
        self.read_by_hand = by_hand
        screen = self.base_screen
        if by_hand or screen.FOLLOWS:
            screen.key_bar.clear_error()
            screen.start_reload()
        if notices:
            screen.notice(". ".join(notices) + ".")
