"""Loading behind the screen. A newer job replaces an older one of its group, so stale results never land."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVarTuple

from textual.dom import DOMNode
from textual.message import Message

from stores import StoreError
from stores.targets import mask

Arguments = TypeVarTuple("Arguments")

DEBOUNCE = 0.045
"""A little longer than a held key takes to repeat."""


@dataclass
class Failed(Message):
    error: StoreError
    bug: Exception | None = None


def start(
    node: DOMNode,
    group: str,
    job: Callable[[*Arguments], Awaitable[object]],
    *arguments: *Arguments,
    delay: float = 0,
    failed: Callable[[StoreError], None] | None = None,
) -> None:
    """Run `job(*arguments)`. An error goes to `failed`, or else becomes a notice."""

    async def run() -> None:
        if delay:
            await asyncio.sleep(delay)
        try:
            await job(*arguments)
        except StoreError as error:
            if failed:
                failed(error)
            else:
                node.app.post_message(Failed(error))
        except Exception as bug:
            cause = mask(f"{type(bug).__name__}: {bug}")
            node.app.post_message(Failed(StoreError("internal error", cause, "Please report it."), bug))

    node.run_worker(run, group, group, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]
