"""Puts the commands together. Only the module of the command that was typed is imported."""

import os
import re
import sys
from importlib import import_module
from typing import Annotated

import typer

from studio_tui.cli.command import warn

MODULES = {
    "tui": ("tui",),
    "memory": ("sources", "users", "conversations", "messages", "steps", "ledger", "memories"),
    "status": ("status",),
    "studio": ("sessions", "session", "logs", "traces", "trace", "pipelines", "pipeline"),
    "search": ("search",),
    "check": ("check",),
    "repair": ("repair",),
    "diff": ("diff",),
    "usage": ("usage", "tools"),
    "context": ("context",),
    "export": ("export",),
    "recall": ("recall",),
    "mcp": ("mcp",),
}
"""Each module has a Typer `app` that holds these commands."""

_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")


def build(command: str | None = None) -> typer.Typer:
    app = typer.Typer(
        name="anvia-studio",
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    wanted = [module for module, commands in MODULES.items() if command in commands]
    for module in wanted or MODULES:
        app.add_typer(import_module(f"{__package__}.{module}").app)
    return app


def run(arguments: list[str]) -> None:
    completing = "_ANVIA_STUDIO_COMPLETE" in os.environ
    if not completing and (
        not arguments or (arguments[0].startswith("-") and arguments[0] not in _OWN_OPTIONS)
    ):
        arguments = ["tui", *arguments]
    try:
        app = build(arguments[0] if arguments else None)
        sys.exit(app(arguments, prog_name="anvia-studio", standalone_mode=False))
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "anvia-studio"
        message = error.format_message().replace("Value error, ", "")
        message = re.sub("Input should be a valid integer.*", "it must be a whole number", message)
        message = re.sub(r"Input should be greater than or equal to (\d+)", r"it must be \1 or more", message)
        warn(f"{message.rstrip('.')}. See `{command} --help`.".replace("?.", "?"))
        sys.exit(2)
    except typer.Abort:
        sys.exit(130)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"anvia-studio {version('anvia-studio')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """See what your AI agents remember. Without a command, opens the full-screen inspector."""
