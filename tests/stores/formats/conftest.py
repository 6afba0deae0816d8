import pytest

from tests.support.frameworks.chats import FrameworkStore
from tests.support.frameworks.registry import FRAMEWORKS

EVERY_STORE = [
    f"{name} on {database}"
    for name, framework in FRAMEWORKS.items()
    for database, runs_there in (("sqlite", framework.on_sqlite), ("postgres", framework.on_postgres))
    if runs_there
]


@pytest.fixture(params=EVERY_STORE)
def store(request, tmp_path):
    """An empty store of each framework. Parametrise it indirectly to choose some."""
    name, _, database = request.param.partition(" on ")
    if database == "postgres":
        return FrameworkStore(
            FRAMEWORKS[name], *map(request.getfixturevalue, ("postgres_url", "postgres"))
        ).create()
    return FrameworkStore(FRAMEWORKS[name], tmp_path / "store.sqlite").create()
