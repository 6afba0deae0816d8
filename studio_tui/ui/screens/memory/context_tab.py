"""What the model gets next."""

from studio_tui.ui.screens.memory.transcript_tab import TranscriptTab


class ContextTab(TranscriptTab):
    pass
