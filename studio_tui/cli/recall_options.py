"""What `recall` and `mcp` share."""

import asyncio
import signal
from typing import TYPE_CHECKING, Annotated

import typer

from studio_tui.cli.command import Invocation

if TYPE_CHECKING:
    from studio_tui.recall.service import Recall

IndexFile = Annotated[
    str | None, typer.Option("--index", metavar="FILE", help="Default: recall.sqlite in your data folder.")
]
Semantic = Annotated[bool, typer.Option("--semantic", help="Rank by meaning too, with a local model.")]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="A Hugging Face name or a folder, for --semantic."),
]
AsAgent = Annotated[
    str | None, typer.Option("--agent", metavar="AGENT", help="Use this agent's memory and settings.")
]
Whose = Annotated[str, typer.Option("--user", metavar="USER", help="Whose memory.")]
Tenant = Annotated[
    str | None, typer.Option("--tenant", metavar="TENANT", help="Default: conversations without one.")
]
OnlyTenant = Annotated[
    str | None, typer.Option("--tenant", metavar="TENANT", help="Only this tenant's. Default: every tenant.")
]
LeftOut = Annotated[
    str | None,
    typer.Option("--conversation", metavar="REF", help="The one going on, which is not recalled."),
]
ChunkId = Annotated[str, typer.Argument(metavar="ID", help="A chunk's id, as `recall list` gives it.")]
Summarizer = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="A program that summarises its input.")
]


def open_recall(
    invocation: Invocation,
    index: str | None,
    semantic: bool = False,
    model: str | None = None,
    summarizer: str | None = None,
) -> "Recall":
    from studio_tui.recall.service import Recall

    return Recall(invocation.workspace, index, semantic=semantic, model=model, summarizer=summarizer)


def end_at_once_on_signals() -> None:
    """A wait for input cannot be cancelled, and the index is safe however the process ends."""
    for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        asyncio.get_running_loop().remove_signal_handler(number)
        signal.signal(number, signal.SIG_DFL)
