"""What Studio records: sessions, traces and pipelines."""

from studio_tui.render.studio import logs, pipelines, sessions, traces

__all__ = ["logs", "pipelines", "sessions", "traces"]
