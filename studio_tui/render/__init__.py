"""Models to Rich text, for screens and commands alike.

`render.lists.users_table(...)` imports `lists` on first use, so a command that prints JSON loads no Rich.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio_tui.render import checks as checks
    from studio_tui.render import context as context
    from studio_tui.render import diff as diff
    from studio_tui.render import forgetting as forgetting
    from studio_tui.render import ledger as ledger
    from studio_tui.render import lists as lists
    from studio_tui.render import memories as memories
    from studio_tui.render import messages as messages
    from studio_tui.render import pieces as pieces
    from studio_tui.render import printing as printing
    from studio_tui.render import recall as recall
    from studio_tui.render import repair as repair
    from studio_tui.render import search as search
    from studio_tui.render import status as status
    from studio_tui.render import studio as studio
    from studio_tui.render import tools as tools
    from studio_tui.render import transcript as transcript
    from studio_tui.render import usage as usage
else:

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
