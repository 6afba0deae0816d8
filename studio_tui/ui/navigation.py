"""The list of screens, from which the navigation bar, their keys and their help are made."""

from typing import NamedTuple


class ScreenEntry(NamedTuple):
    key: str
    title: str
    purpose: str
    module: str
    """The module within `screens` that holds `<Title>Screen`. It is imported on the first visit."""


SCREENS = {
    entry.title.lower(): entry
    for entry in (
        ScreenEntry("m", "Memory", "sources, users and conversations", "memory"),
        ScreenEntry("S", "Sessions", "Studio's sessions, runs and logs", "studio.sessions"),
        ScreenEntry("t", "Traces", "observations and their timing", "studio.traces"),
        ScreenEntry("p", "Pipelines", "runs, stages and logs", "studio.pipelines"),
        ScreenEntry("f", "Search", "the text of every source", "search"),
        ScreenEntry("c", "Checks", "faults in stored histories", "checks"),
        ScreenEntry("u", "Usage", "tokens, cost and tools", "usage"),
        ScreenEntry("R", "Recall", "memory across conversations", "recall"),
        ScreenEntry("s", "Status", "storage, counts and capabilities", "status"),
    )
}
