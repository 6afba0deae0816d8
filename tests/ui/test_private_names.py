"""Textual's private names: the two that we use still work as we need, and no other creeps in."""

import ast
import re
from pathlib import Path

import pytest
import textual
from textual import events
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

import studio_tui
from studio_tui.ui import private_textual

SOURCE = Path(studio_tui.__file__).parent
ALLOWED = {("ui/private_textual.py", "_xterm_parser"), ("ui/private_textual.py", "_fatal_error")}


def is_private(name):
    return re.match(r"_[^_]", name) is not None


def private_names_in(code, inherited):
    """Private modules and names that it imports from Textual, takes from another object, or inherits."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                path = [*(getattr(node, "module", None) or "").split("."), *alias.name.split(".")]
                yield from filter(is_private, path if "textual" in path else ())
        elif isinstance(node, ast.Attribute) and is_private(node.attr) and node.attr in inherited:
            yield node.attr
        elif isinstance(node, ast.ClassDef):
            methods = (one for one in node.body if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef))
            yield from (one.name for one in methods if one.name in inherited)


@pytest.fixture
async def textuals_names():
    """The private attributes of the objects that we subclass or hold."""
    app = textual.app.App()
    async with app.run_test():
        driver = private_textual.LinuxDriver(app)
        objects = (
            app,
            driver,
            ModalScreen(),
            Vertical(),
            Static(),
            Input(),
            app.stylesheet,
            events.Key("a", "a"),
        )
        return {name for one in objects for name in dir(one) if is_private(name)}


@pytest.fixture(autouse=True)
def _keep_signal_handlers(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)  # a driver takes over Ctrl+Z when it is made


def test_no_other_private_name_is_used(textuals_names):
    files = [*(SOURCE / "ui").rglob("*.py"), SOURCE / "studio.py", SOURCE / "cli" / "tui.py"]
    used = {
        (file.relative_to(SOURCE).as_posix(), name)
        for file in files
        for name in private_names_in(file.read_text(), textuals_names)
    }
    assert used == ALLOWED


@pytest.mark.parametrize(
    "code",
    [
        "from textual._loop import loop_last",
        "from textual.app import _NullFile",
        "import textual._time",
        "self.screen._compositor.size",
        "self._dirty_regions.clear()",
        "class Ours(Screen):\n def _on_timer_update(self): ...",
    ],
)
def test_each_way_of_using_one_is_seen(textuals_names, code):
    assert list(private_names_in(code, textuals_names))


def test_the_parser_gives_esc_at_once_for_the_sequence_that_we_feed_it():
    parser = private_textual.XTermParser()
    keys = [event.key for event in parser.feed(f"{private_textual._ESC_KEY}j\x1b[B")]
    assert keys == ["escape", "j", "down"]
    assert list(parser.tick()) == []


async def test_a_crash_is_printed_by_our_method_and_so_without_the_password(capsys):
    class Crashing(private_textual.MaskedCrashApp):
        def key_a(self):
            password = "hunter" + "2"
            raise RuntimeError(f"at postgres://u:{password}@host")

    with pytest.raises(RuntimeError):
        async with Crashing().run_test() as pilot:
            await pilot.press("a")
    printed = capsys.readouterr().err
    assert "RuntimeError" in printed and "hunter2" not in printed
