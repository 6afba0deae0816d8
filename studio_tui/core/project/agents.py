"""Who keeps memory where."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from studio_tui.core.project.prices import Rates

DEFAULT_TENANT_KEY = ""
"""No key is named, so the usual ones are looked for."""


@dataclass
class Agent:
    id: str
    name: str | None = None
    memory: object = field(default=None, repr=False)
    """A target as `--db` takes it, or a store with an `inspector`. None falls back to Studio sessions."""
    knowledge: Sequence[str | Path] = ()
    instructions: Sequence[str] = ()
    features: Sequence[Mapping[str, Any]] | str | Path | None = None
    """Feature objects, or a JSON file that holds them."""
    source: str | None = None
    """Which set of tables is the agent's, where `memory` holds several: its name, or its schema."""


@dataclass
class Setup:
    """Everything that options, a configuration file or Python code can say about the sources."""

    agents: Sequence[Agent] = ()
    studio_db: str | Path | None = field(default=None, repr=False)
    targets: Sequence[str | Path] = field(default=(), repr=False)
    """Stores that no agent need claim. Unlike the other paths, these are relative to the current folder."""
    only_targets: bool = False
    """Show just `targets`. The agents then only lend their names and settings."""
    capabilities: Sequence[str] = ()
    tenant_key: str = DEFAULT_TENANT_KEY
    prices: Mapping[str, Rates] = field(default_factory=dict)
    base: Path = field(default_factory=Path)
    """What the agents' paths and `studio_db` are relative to."""
    clock_delay: timedelta = timedelta()
    """How far the clock is set back, so that the sample data is as fresh as on the day of its story."""
