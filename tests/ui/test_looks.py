"""How the Memory screen looks."""

import pytest

from sample_data.conversation import Conversation, Row
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from tests.support.screens import SMALL, WIDE, make_app

COLD_BREW = "h", "h", "j", "l", "l", "l"


def opening(name):
    return "slash", f"text:{name}", "enter"


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        pytest.param((), WIDE, id="transcript"),
        pytest.param(("2",), WIDE, id="messages"),
        pytest.param(("3", "l", "k", "k", "k", "enter"), WIDE, id="records"),
        pytest.param((*opening("year-end"), "4", "l", "z"), WIDE, id="ledger"),
        pytest.param((*opening("standing"), "6"), WIDE, id="info"),
        pytest.param(("j", "e"), WIDE, id="faults"),
        pytest.param(
            (*opening("webhooks"), "l", "slash", "text:signature", "enter"), WIDE, id="code-and-find"
        ),
        pytest.param((*opening("charged"),), WIDE, id="approval"),
        pytest.param(("question_mark",), WIDE, id="help"),
        pytest.param(("colon", "text:tab"), WIDE, id="palette"),
        pytest.param((), SMALL, id="small"),
        pytest.param(("h", "j", "slash", "text:u_"), SMALL, id="small-rails"),
        pytest.param(("4", "l"), SMALL, id="small-ledger"),
        pytest.param(("j", "j", "4", "l", "G"), SMALL, id="cache-drop"),
        pytest.param(("5", "l", "enter", "G"), SMALL, id="what-takes-the-room"),
        pytest.param(("question_mark",), SMALL, id="small-help"),
        pytest.param((*COLD_BREW, "slash", "text:80 g", "enter"), SMALL, id="left-behind"),
        pytest.param((*COLD_BREW, "3"), SMALL, id="records-without-runs"),
        pytest.param((*opening("standing"), "d", "j", "d"), SMALL, id="small-diff"),
    ],
)
def test_snapshot(picture, keys, size):
    assert picture(*keys, size=size)


@pytest.mark.parametrize("theme", ["light", "terminal"])
def test_snapshot_theme(picture, theme):
    assert picture("j", "j", app=make_app(theme=theme))


def test_snapshot_no_color(picture, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert picture("j", app=make_app(theme=None), size=SMALL)


def test_snapshot_bad_rows(picture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [user("see [/etc/hosts] \x1b[31m"), '{"role":"user","cont', {"role": "critic", "content": "Hm"}]
    write_memory(
        tmp_path / "m.sqlite",
        [Conversation("damaged", [*rows, Row(assistant("Fine"), at="soon")], metadata="{")],
    )
    assert picture(app=make_app("m.sqlite", "gone.sqlite"))


@pytest.mark.parametrize("state", ["empty", "gone"])
def test_snapshot_nothing_to_show(picture, tmp_path, monkeypatch, state):
    monkeypatch.chdir(tmp_path)
    write_memory(tmp_path / "empty.sqlite", [])
    assert picture(app=make_app(f"{state}.sqlite"), size=SMALL)
