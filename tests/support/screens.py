"""Drives the inspector by keys, and reads what is on the screen."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from pytest_textual_snapshot import SVGImageExtension

from sample_data import NOW
from studio_tui.core.project.agents import Setup
from studio_tui.core.setup import choose_setup
from studio_tui.core.workspace import Workspace
from studio_tui.ui.app import StudioApp
from tests.support.waiting import PATIENCE_SECONDS

WIDE, SMALL = (140, 36), (80, 24)


def make_app(*targets, now=NOW, theme="dark", **options):
    """On these targets, on a Setup, or with neither on the sample data."""
    if targets and isinstance(targets[0], Setup):
        setup = targets[0]
    else:
        setup = Setup(targets=[str(one) for one in targets]) if targets else choose_setup(demo=True)
    return StudioApp(Workspace(setup, lambda: now), theme=theme, **options)


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    async def settle(self):
        """Until nothing is loading any more."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self.app.settled()
            await self.pilot.pause(0)
        if self.app.bugs:
            raise self.app.bugs[0]

    async def press(self, *keys):
        for key in keys:
            self.app.simulate_key(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def until(self, text):
        """For what follow mode brings."""
        await self.sees(text)
        await self.settle()

    async def sees(self, text):
        """Until the text is on the screen, whatever is still loading."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while text not in self.text:
                await asyncio.sleep(0.01)

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def drawn(self):
        """With the styles."""
        return [list(line.simplify()) for line in self.app.screen._compositor.render_strips()]

    def text_of(self, selector):
        widget = self.app.screen.query_one(selector)
        return "\n".join(line.text.rstrip(" ▐") for line in widget.render_lines(widget.size.region)).rstrip()

    def cursor_line(self, selector):
        return next(line[1:].strip() for line in self.text_of(selector).split("\n") if line[:1] in ("▌", "▏"))


@asynccontextmanager
async def running(*targets, size=WIDE, **options):
    """`async with running() as screen: await screen.press("j"); assert "..." in screen.text`"""
    async with make_app(*targets, **options).run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("ANVIA_STUDIO_INDEX", str(tmp_path / "recall-index.sqlite"))
    for name in ("NO_COLOR", "COLORFGBG", "ANVIA_STUDIO_DB", "ANVIA_STUDIO_THEME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def picture(snap_compare, request, monkeypatch):
    """`assert picture("f", "text:INV-2291", "enter")` compares the screen after them with snapshots/."""
    folder = request.config.rootpath / "snapshots"
    monkeypatch.setattr(
        SVGImageExtension,
        "dirname",
        classmethod(lambda cls, *, test_location: str(folder / test_location.basename)),
    )

    def compare(*keys, app=None, size=WIDE):
        async def run_before(pilot):
            driver = Driver(pilot)
            await driver.settle()
            for key in keys:
                await (driver.type(key[5:]) if key.startswith("text:") else driver.press(key))

        return snap_compare(app or make_app(), terminal_size=size, run_before=run_before)

    return compare
