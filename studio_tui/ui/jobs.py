"""Loading behind the screen. A newer job replaces an older one of its group, so stale results never land."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVarTuple

from textual.dom import DOMNode
from textual.message import Message
from textual.worker import Worker

from stores import StoreError
from stores.targets import mask

Arguments = TypeVarTuple("Arguments")

DEBOUNCE = 0.045
"""A delay that is a little longer than a held key takes to repeat."""

IMMEDIATE, DELAYED, BACKGROUND = "immediate", "delayed", "background"
"""The kinds of job. A job's kind is the name of its Textual worker."""


@dataclass
class JobFailed(Message):
    error: StoreError
    bug: Exception | None = None


def start_job(
    node: DOMNode,
    group: str,
    job: Callable[[*Arguments], Awaitable[object]],
    *arguments: *Arguments,
    delay: float = 0,
    background: bool = False,
    failed: Callable[[StoreError], None] | None = None,
) -> None:
    """Run `job(*arguments)`. An error goes to `failed`, or else becomes a notice.

    Keys that were typed ahead wait for a job, unless it is a `background` one.
    """

    async def run() -> None:
        if delay:
            await asyncio.sleep(delay)
        try:
            await job(*arguments)
        except StoreError as error:
            if failed:
                failed(error)
            else:
                node.app.post_message(JobFailed(error))
        except Exception as bug:
            cause = mask(f"{type(bug).__name__}: {bug}")
            node.app.post_message(JobFailed(StoreError("internal error", cause, "Please report it."), bug))

    kind = BACKGROUND if background else DELAYED if delay else IMMEDIATE
    node.run_worker(run, kind, group, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]


def running_jobs(node: DOMNode, *kinds: str) -> set[Worker[Any]]:
    """The unfinished jobs of the whole app: those of these kinds, or else all."""
    return {one for one in node.workers if not one.is_finished and (one.name in kinds or not kinds)}
