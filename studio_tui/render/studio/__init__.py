"""What Studio records: sessions, traces and pipelines."""

from typing import TYPE_CHECKING

from studio_tui.render import on_first_use

if TYPE_CHECKING:
    from studio_tui.render.studio import logs as logs
    from studio_tui.render.studio import pipelines as pipelines
    from studio_tui.render.studio import sessions as sessions
    from studio_tui.render.studio import traces as traces
else:
    __getattr__ = on_first_use(__name__)
