"""The inspector, opened from Python."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from studio_tui.core.project.agents import DEFAULT_TENANT_KEY, Agent, Setup
from studio_tui.core.workspace import Workspace, system_clock
from studio_tui.ui.app import StudioApp


class Studio:
    """`Studio([Agent(id="support", memory=store)]).run()`"""

    def __init__(
        self,
        agents: Sequence[Agent] = (),
        *,
        db: Sequence[str | Path] | str | Path = (),
        studio_db: str | Path | None = None,
        capabilities: Sequence[str] = (),
        tenant_key: str = DEFAULT_TENANT_KEY,
        now: datetime | None = None,
        theme: str | None = None,
    ) -> None:
        """`db` takes targets as `--db` does. `now` stops the clock, for snapshot tests."""
        targets = [db] if isinstance(db, str | Path) else db
        self._setup = Setup(agents, studio_db, targets, capabilities=capabilities, tenant_key=tenant_key)
        self._now, self._theme = now, theme

    def app(self) -> StudioApp:
        """The Textual app, for `run_test` and `snap_compare`."""
        return StudioApp(Workspace(self._setup, lambda: self._now or system_clock()), theme=self._theme)

    def run(self) -> int:
        """Returns the exit status."""

        async def serve() -> int:
            app = self.app()
            async with app.workspace:  # read before the screen opens, so that Ctrl+C ends a store that hangs
                return await app.serve()

        return asyncio.run(serve())
