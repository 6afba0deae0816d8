"""Models to Rich text, for screens and commands alike.

`render.lists.users_table(...)` imports `lists` on first use, so a command that prints JSON loads no Rich.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio_tui.render import (
        checks,
        context,
        ledger,
        lists,
        pieces,
        pipelines,
        printing,
        recall,
        search,
        sessions,
        status,
        studio,
        traces,
        transcript,
        usage,
    )

    __all__ = [
        "checks",
        "context",
        "ledger",
        "lists",
        "pieces",
        "pipelines",
        "printing",
        "recall",
        "search",
        "sessions",
        "status",
        "studio",
        "traces",
        "transcript",
        "usage",
    ]
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
