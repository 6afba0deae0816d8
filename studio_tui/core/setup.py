"""From the options of a command to a Setup."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stores import StoreError
from stores.discovery import usual_files
from studio_tui.core.project.agents import Setup

CONFIG_NAME = "anvia-studio.toml"
USUAL_STUDIOS = (".anvia-studio/*.sqlite", ".anvia/studio.sqlite")


def choose_setup(targets: Sequence[str] = (), config: Path | None = None, demo: bool = False) -> Setup:
    """The sources to open. A configuration file that was found, not asked for, adds none to `targets`."""
    if demo:
        import sample_data

        setup = _read(Path(sample_data.__file__).with_name(CONFIG_NAME))
        return replace(setup, clock_delay=max(timedelta(), datetime.now(UTC) - sample_data.NOW))
    path = config or Path(CONFIG_NAME)
    setup = _read(path) if config or path.is_file() else Setup()
    if targets:
        return replace(setup, targets=targets, only_targets=config is None)
    studios = _existing(USUAL_STUDIOS, setup.base)
    if setup.agents:
        return replace(setup, studio_db=setup.studio_db or next(iter(studios), None))
    anvia, others = usual_files()
    usual = [*_existing(anvia, setup.base), *([] if setup.studio_db else studios)]
    if not (usual or setup.studio_db):  # In an Anvia project, a file such as memory.db is something else.
        usual = _existing(others, setup.base)
    found = [setup.base / path for path in usual]
    if not found and not setup.studio_db:
        files = ", ".join([*anvia, *USUAL_STUDIOS])
        tried = f"looked for {files}, other frameworks' usual files, and agents in {path}"
        raise StoreError("no database found", tried, "Name one with --db, or try --demo.")
    return replace(setup, targets=found)


def _existing(patterns: Sequence[str], base: Path) -> list[Path]:
    return [path.relative_to(base) for pattern in patterns for path in sorted(base.glob(pattern))]


def _read(path: Path) -> Setup:
    from studio_tui.core.project.config import read_config

    return read_config(path)
