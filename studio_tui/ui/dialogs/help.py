"""The keys of the screen on show."""

from itertools import groupby

from rich.text import Text
from textual.binding import Binding

from studio_tui.render.pieces import Paragraph, Piece, section
from studio_tui.render.text import ACCENT
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.dialogs.actions import ListedAction, actions_of
from studio_tui.ui.dialogs.base import Dialog
from studio_tui.ui.widgets.viewer import Viewer

KEYS_WIDTH = 15


class HelpDialog(Dialog[None]):
    BINDINGS = [Binding("question_mark,q", "close")]

    def __init__(self, screen: BaseScreen) -> None:
        pieces: list[Piece] = []
        for group, actions in groupby(actions_of(screen), lambda action: action.group):
            pieces += section(group)
            for action in _with_tabs_as_one(list(actions)):
                text = Text.assemble((action.keys.ljust(KEYS_WIDTH), ACCENT), action.words)
                pieces.append(Paragraph(text, hang=KEYS_WIDTH, indent=2))
        viewer = Viewer()
        viewer.set_pieces(pieces[1:])
        super().__init__("Keys · j k scroll · Esc closes", viewer, height=len(pieces) + 1)


def _with_tabs_as_one(actions: list[ListedAction]) -> list[ListedAction]:
    """With one line for all tabs, the keys of the screens are in view on a small terminal too."""
    tabs = [one for one in actions if one.action.startswith("tab(")]
    if not tabs:
        return actions
    names = ", ".join(one.words.removesuffix(" tab") for one in tabs)
    together = tabs[0]._replace(keys=f"1-{len(tabs)}", words=names)
    return [together, *(one for one in actions if one not in tabs)]
