"""Forgetting and restoring as a person does it: by a chunk's id, seeing what goes and what remains."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING

from stores import StoreError
from stores.models.base import Json
from studio_tui.core.text.secrets import MASK
from studio_tui.core.workspace import Workspace
from studio_tui.recall.index import catalog, forgetting
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.index.file import Db
from studio_tui.recall.searching.corpus import Corpus
from studio_tui.recall.searching.hits import DEFAULT_MAX_CHARS, search
from studio_tui.recall.searching.query import parse_query
from studio_tui.recall.searching.ranking import WordRanking
from studio_tui.recall.turns import quotes_in_turn, repeats_in_turn
from studio_tui.recall.verifying import original_text

if TYPE_CHECKING:
    from studio_tui.recall.searching.encoder import Encoder

CLOSEST = 5


@dataclass
class Forgetting:
    """A chunk, the rest of its turn that goes with it, and afterwards the closest chunks that remain."""

    chunk: Chunk
    also: list[Chunk]
    quoting: list[Chunk] = field(default_factory=list)
    """Beforehand, the chunks of the turn that will stay, less the words that they repeat."""
    closest: list[Chunk] = field(default_factory=list)

    def body(self, now: datetime) -> Json:
        return self.chunk.body(now) | {
            "alsoForgotten": [one.body(now) for one in self.also],
            "closest": [one.body(now) for one in self.closest],
        }


def plan(db: Db, chunk_id: str) -> Forgetting:
    chunk = catalog.find(db, chunk_id)
    repeats = _repeats(db, chunk)
    quoting = [key for key in quotes_in_turn(db, chunk.key, chunk.text) if key not in repeats]
    return Forgetting(chunk, catalog.load(db, list(repeats)), catalog.load(db, quoting))


async def with_secrets(workspace: Workspace, chunk: Chunk) -> str:
    """The text of a chunk that has masked secrets, as a source has it. Empty if none has, or can be read."""
    for source in workspace.sources if MASK in chunk.text else ():
        with suppress(StoreError):
            if text := await original_text(source.reader, chunk):
                return text
    return ""


def forget(db: Db, chunk_id: str, now: datetime, original: str) -> Forgetting:
    chunk = catalog.find(db, chunk_id)
    repeats = _repeats(db, chunk)
    forgetting.forget(db, chunk.key, repeats, now, original)
    return Forgetting(catalog.find(db, chunk_id), catalog.load(db, list(repeats)))


def closest(db: Db, chunk: Chunk, now: datetime, encoder: "Encoder | None") -> list[Chunk]:
    """The same user's chunks that are most like this one, and so may say the same in other words."""
    scopes, query = [chunk.scope], parse_query(chunk.text, now.date())
    recalled = [hit.chunk.key for hit in search(db, scopes, None, query, DEFAULT_MAX_CHARS, encoder)]
    alike = [one.key for one in WordRanking(Corpus(db, scopes, None), query).scored()]
    return catalog.load(db, list(dict.fromkeys([*recalled, *alike]))[:CLOSEST])


def restore(db: Db, chunk_id: str) -> Chunk:
    chunk = catalog.find(db, chunk_id)
    if chunk.state == "erased":
        raise StoreError(chunk.id, "this chunk has been erased", "Restoring is possible for 45 days.")
    if chunk.state == "forgotten":
        forgetting.restore(db, chunk.key)
    return replace(chunk, state="restored", forgotten_at=None) if chunk.gone else catalog.find(db, chunk_id)


def _repeats(db: Db, chunk: Chunk) -> dict[int, list[str]]:
    return repeats_in_turn(db, chunk.key, forgetting.whole_text(db, chunk.key))
