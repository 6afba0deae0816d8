"""What every command shares: the source options, the output, and how it ends."""

import asyncio
import gc
import inspect
import json
import os
import signal
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from stores import StoreError, jsontext
from stores.models.base import Json
from stores.targets import mask
from studio_tui.core.project.sources import Source
from studio_tui.core.setup import choose_setup
from studio_tui.core.workspace import Workspace
from studio_tui.render.hints import IN_COMMANDS

if TYPE_CHECKING:
    from studio_tui.render.pieces import Piece

Ref = Annotated[str, typer.Argument(metavar="REF", help="A ref, a session id, or the start of a ref.")]
Limit = Annotated[int, typer.Option(min=0, metavar="N", help="How many at most; 0 is everything.")]
Offset = Annotated[int, typer.Option(min=0, metavar="N", help="How many to skip.")]
User = Annotated[str | None, typer.Option("--user", metavar="USER", help="Only this user's.")]
AgentId = Annotated[str | None, typer.Option("--agent", metavar="AGENT", help="Only this agent's.")]

_DB_HELP = "A SQLite path, a Postgres URL, env:NAME or a JSON export. Repeatable. Default: $ANVIA_STUDIO_DB."
_SHARED: dict[str, tuple[Any, object]] = {
    "db": (Annotated[list[str] | None, typer.Option(metavar="TARGET", help=_DB_HELP)], None),
    "config": (Annotated[str | None, typer.Option(metavar="FILE", help="Default: anvia-studio.toml.")], None),
    "demo": (
        Annotated[
            bool, typer.Option("--demo", help="Use the sample data, with the clock set back to its day.")
        ],
        False,
    ),
    "source": (Annotated[str | None, typer.Option(metavar="REF", help="Which source to read.")], None),
    "as_json": (Annotated[bool, typer.Option("--json", help="Print one JSON document.")], False),
}


class StrictCommand(TyperCommand):
    """A command that refuses a second value for an option, where Typer would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(typed).items():
            is_single = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if times > 1 and is_single and not ctx.resilient_parsing:
                ctx.fail(f"{option.opts[0]} takes one value, and was given {times}")
        return super().parse_args(ctx, args)


@dataclass
class Invocation:
    """One run of a command."""

    workspace: Workspace
    source_ref: str | None
    as_json: bool

    @property
    def source(self) -> Source:
        """The source that `--source` names, or else the first."""
        return self.workspace.source(self.source_ref)

    @property
    def sources(self) -> list[Source]:
        """The source that `--source` names, or else all."""
        return self.workspace.covered(self.source_ref)

    async def locate(self, name: str) -> tuple[Source, str]:
        """The source and the full ref of the conversation that REF means."""
        source, conversation = await self.workspace.locate(name, self.source_ref)
        return source, conversation.ref

    def show(self, body: Callable[[], Json], pieces: Callable[[], Iterable["Piece"]]) -> None:
        """Make only the form that was asked for. Import `render` inside `pieces`: scripts need no Rich."""
        if self.as_json:
            print_json(body())
        else:
            from studio_tui.render.printing import print_pieces

            print_pieces(pieces())


def command(
    app: typer.Typer,
    name: str | None = None,
    *,
    has_json: bool = True,
    own_targets: Callable[[dict[str, Any]], list[str]] = lambda options: [],
) -> Callable[[Callable[..., Awaitable[int | None]]], None]:
    """Register `async def name(invocation: Invocation, ...options)`. It may return an exit status.

    `own_targets` gives the stores that its other options name, for when no shared option names any.
    """

    def register(function: Callable[..., Awaitable[int | None]]) -> None:
        own = list(inspect.signature(function).parameters.values())[1:]
        filters = [one.name for one in own if one.annotation in (User, AgentId)]

        async def opened(options: dict[str, Any]) -> int | None:
            shared = {key: options.pop(key, default) for key, (_, default) in _SHARED.items()}
            for name in filters:  # trimmed, and ignored when blank, as in Studio
                options[name] = (options[name] or "").strip() or None
            targets, config = shared["db"], shared["config"]
            if shared["demo"] and (targets or config):
                raise StoreError("--demo", "it cannot be combined with --db or --config", "Leave one out.")
            if not (targets or config) and os.environ.get("ANVIA_STUDIO_DB"):
                targets = [os.environ["ANVIA_STUDIO_DB"]]
            if not (targets or config or shared["demo"]):
                targets = own_targets(options)
            setup = choose_setup(targets or (), Path(config) if config else None, shared["demo"])
            async with Workspace(setup) as workspace:
                return await function(Invocation(workspace, shared["source"], shared["as_json"]), **options)

        @wraps(function)
        def run(**options: Any) -> None:
            raise typer.Exit(_finish(opened(options)))

        added = [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for key, (annotation, default) in _SHARED.items()
            if has_json or key != "as_json"
        ]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in (*own, *added)}
        del run.__wrapped__
        app.command(name, cls=StrictCommand)(run)

    return register


def print_json(body: Json, one_line: bool = False) -> None:
    """Print JSON as ASCII, which is safe on a terminal and in any locale."""
    indent = 2 if sys.stdout.isatty() and not one_line else None
    try:
        text = json.dumps(body, indent=indent, allow_nan=False)
    except ValueError:  # a stored number such as 1e999
        text = json.dumps(json.loads(jsontext.dumps(body), parse_constant=lambda _: None), indent=indent)
    print(text, flush=True)


def warn(message: object) -> None:
    from studio_tui.render.text import visible

    text = message.worded(IN_COMMANDS) if isinstance(message, StoreError) else str(message)
    for typed in sys.argv[1:]:  # a URL in the wrong place would be repeated with its password
        if "://" in typed:
            text = text.replace(typed, mask(typed)).replace(str(Path(typed)), mask(typed))
    print(f"anvia-studio: {visible(text)}", file=sys.stderr)


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _finish(work: Awaitable[int | None]) -> int:
    """Run to the end, and turn every way of failing into a message and an exit status."""

    signalled: list[int] = []

    def stop_printing(number: int, _: object) -> None:
        """This handler runs at once, where the loop would wait behind a write to a full pipe."""
        signalled.append(number)
        _discard_output()

    async def guarded() -> int:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(number, task.cancel)  # unwind, so that nothing is left half done
                signal.signal(number, stop_printing)
        try:
            status = await work
        except asyncio.CancelledError:
            status = 128 + signal.SIGINT
        sys.stdout.flush()
        return 128 + signalled[0] if signalled else status or 0

    gc.freeze()
    gc.set_threshold(50_000)  # decoded messages are many, and hold no cycles
    gc.enable()
    try:
        return asyncio.run(guarded())
    except StoreError as error:
        warn(error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        _discard_output()  # else Python flushes again at exit
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        warn(f"{error.filename or 'output'}: {error.strerror or error}")
    return 2
