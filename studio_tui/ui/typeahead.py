"""Keys and clicks that come ahead of the screen do what they would have done at a slower pace.

Over SSH, they come in bursts. Textual would route them all before the first has moved the focus or loaded
anything: the text after `/` would be lost, and `j e` would look for faults in the conversation just left.
"""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Protocol, runtime_checkable

from textual import events
from textual.app import App

from studio_tui.ui.jobs import DELAYED, IMMEDIATE, running_jobs

BURST_SECONDS = 0.02
"""Keys closer than this were typed ahead: a held key repeats more slowly."""
LONGEST_WAIT_SECONDS = 0.5
PAINT_WAIT_SECONDS = 0.008
DOUBLE_CLICK_SECONDS = 0.5
READY_TURNS, QUICK_TURNS = 4, 40

_INPUT = events.Key, events.MouseDown, events.MouseUp, events.Paste
_MOVES = {"j", "k", "down", "up", "pagedown", "pageup"}
_NEED_ROWS = {*_MOVES, "g", "G", "enter"}
_NEVER_WAIT = {"ctrl+c", "escape", "q", "slash"}


@runtime_checkable
class Loadable(Protocol):
    """A widget whose content comes from a job."""

    @property
    def is_blank(self) -> bool: ...


class TypeaheadApp(App[None], inherit_bindings=False):
    """An app that handles each key or click whole, and paints it once, before it takes the next."""

    is_handling_input = False
    _last_key, _last_key_time = "", 0.0
    _acting_click: events.Click | None = None
    _is_second_click = False

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, _INPUT) or event.is_forwarded:
            await super().on_event(event)
        elif self.return_code is None and self.screen_stack and not self._repeats_a_click(event):
            self.is_handling_input = True
            if isinstance(event, events.Key | events.MouseDown):
                self.app_focus = True
                self.input_started(event)
                await self._wait_for_earlier_input(event)
            await self._handle(event)
            self.is_handling_input = False

    def input_started(self, event: events.Key | events.MouseDown) -> None:
        """Called before each key or click is handled."""

    def click_acted(self, click: events.Click) -> None:
        """This click did more than select, and may have put a question or another row under the pointer."""
        self._acting_click = click

    def press_next(self, key: str) -> None:
        """Press a key whose label was clicked: ahead of what has been typed, and never into a field."""

        async def press(event: events.Key) -> None:
            screen, field = self.screen, self.focused
            if self._is_text(event):
                screen.set_focus(None)
                await self._wait_until(lambda: not self.has_unhandled_messages)  # a prompt closes
            await self.on_event(event)
            if screen.focused is None and field and field.is_attached:
                screen.set_focus(field)

        self.call_next(press, events.Key(key, None))

    @property
    def has_unhandled_messages(self) -> bool:
        """Whether the screen on show, or a widget on it, has yet to handle something."""
        nodes = (node for screen in self.screen_stack for node in screen.walk_children(with_self=True))
        return any(node.message_queue_size for node in nodes)

    async def wait_for_paint(self) -> None:
        with suppress(TimeoutError):  # a screen that closes meanwhile is never painted
            await asyncio.wait_for(self.screen.wait_for_refresh(), LONGEST_WAIT_SECONDS)

    async def _handle(self, event: events.Event) -> None:
        """Textual makes a second paint wait for a frame or two, so what is quick to load joins the first."""
        size, earlier_jobs, batch = self.size, running_jobs(self), ExitStack()

        def is_shown() -> bool:
            return running_jobs(self, IMMEDIATE) <= earlier_jobs and not self.has_unhandled_messages

        async def paint() -> None:
            await self._wait_until(is_shown, PAINT_WAIT_SECONDS)
            batch.close()
            self.refresh(repaint=self.size != size)

        batch.enter_context(self.batch_update())
        if not (isinstance(event, events.Key) and await self._run_binding(event)):
            await super().on_event(event)
        await self._wait_until(lambda: not self.has_unhandled_messages)
        self.call_next(paint)  # after Textual's own callbacks, such as the one that removes a dialog

    async def _run_binding(self, event: events.Key) -> bool:
        """Textual would run it only once the key has come back to the app, behind all those typed ahead."""
        if self._is_text(event) or event.key == "ctrl+c":  # in a dialog, Ctrl+C is listed as the field's
            return False
        active = self.active_bindings.get(event.key)
        return active is not None and await self.run_action(active.binding.action, active.node)

    def _is_text(self, event: events.Key) -> bool:
        field = self.focused
        return bool(event.is_printable and field and field.check_consume_key(event.key, event.character))

    async def _wait_for_earlier_input(self, event: events.Key | events.MouseDown) -> None:
        """Wait a moment for what the key before it set loading, or for a list to have rows to move in."""
        key, focused = event.key if isinstance(event, events.Key) else "click", self.focused
        in_burst = event.time - self._last_key_time < BURST_SECONDS and not {key, self._last_key} <= _MOVES
        # Enter closes a dialog once its work is done, and what follows is meant for the screen behind.
        ends_dialog = in_burst and self._last_key == "enter" and self.screen.is_modal
        self._last_key, self._last_key_time = key, event.time
        may_wait = isinstance(focused, Loadable) and key not in _NEVER_WAIT
        if (in_burst and may_wait) or (ends_dialog and key not in ("ctrl+c", "escape")):
            await self._wait_until(lambda: not self._is_loading)
        elif isinstance(focused, Loadable) and key in _NEED_ROWS:
            seconds = event.time + LONGEST_WAIT_SECONDS - monotonic()
            await self._wait_until(lambda: not (focused.is_blank and self._is_loading), seconds)
        if key == "click" or (in_burst and may_wait):  # it is meant for what is about to be shown
            await self.wait_for_paint()

    @property
    def _is_loading(self) -> bool:
        return bool(running_jobs(self, IMMEDIATE, DELAYED))

    async def _wait_until(self, is_ready: Callable[[], bool], seconds: float | None = None) -> None:
        """Textual signals neither an empty queue nor a finished job, so this polls.

        Work takes a few turns of the loop to pass from one widget to the next, so the condition must hold
        for several turns in a row. Most waits are over within tens of turns; a longer one spares the CPU.
        """
        give_up_at = monotonic() + (LONGEST_WAIT_SECONDS if seconds is None else seconds)
        turns = ready_turns = 0
        while ready_turns < READY_TURNS and monotonic() < give_up_at:
            await asyncio.sleep(0 if ready_turns or turns < QUICK_TURNS else 0.001)
            turns, ready_turns = turns + 1, ready_turns + 1 if is_ready() else 0

    def _repeats_a_click(self, event: events.Event) -> bool:
        """Whether it is the rest of a double click whose first half has acted."""
        if isinstance(event, events.MouseDown):
            last = self._acting_click
            self._is_second_click = (
                last is not None
                and event.time - last.time < DOUBLE_CLICK_SECONDS
                and event.screen_y == last.screen_y
                and abs(event.screen_x - last.screen_x) <= 1
            )
        return isinstance(event, events.MouseEvent) and self._is_second_click
