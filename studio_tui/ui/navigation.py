"""The screens. To add one, list it here, and write `screens/<name>.py` with a `<Title>Screen`."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from textual.screen import Screen


@dataclass(frozen=True)
class Destination:
    key: str
    title: str
    purpose: str
    module: str = ""
    """Within `screens`, where that is not its title."""

    def load(self) -> type[Screen[Any]]:
        module = import_module(f"studio_tui.ui.screens.{self.module or self.title.lower()}")
        kind: type[Screen[Any]] = getattr(module, f"{self.title}Screen")
        return kind

    def __call__(self) -> Screen[Any]:
        return self.load()()


SCREENS = {
    destination.title.lower(): destination
    for destination in (
        Destination("m", "Memory", "sources, users and conversations"),
        Destination("S", "Sessions", "Studio's sessions, runs and logs", "studio.sessions"),
        Destination("t", "Traces", "observations and their timing", "studio.traces"),
        Destination("p", "Pipelines", "runs, stages and logs", "studio.pipelines"),
        Destination("f", "Search", "the text of every source"),
        Destination("c", "Checks", "faults in stored histories"),
        Destination("u", "Usage", "tokens by model, user, conversation or day"),
        Destination("R", "Recall", "memory across conversations"),
        Destination("s", "Status", "storage, counts and capabilities"),
    )
}
