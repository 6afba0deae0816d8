"""From a query to the chunks that fit the room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stores import StoreError
from stores.models.base import Json
from studio_tui.recall.index import catalog
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.index.file import Db
from studio_tui.recall.searching.query import Query
from studio_tui.recall.searching.ranking import Candidate, Corpus, WordRanking

if TYPE_CHECKING:
    from studio_tui.recall.searching.encoder import Encoder

DEFAULT_MAX_CHARS = 4000
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True, slots=True)
class Hit:
    chunk: Chunk
    score: float
    text: str
    """The chunk's text, cut only if it alone is more than the room."""
    why: list[str]

    def body(self) -> Json:
        chunk = self.chunk
        return {
            "id": chunk.id,
            "ref": chunk.ref,
            "sessionId": chunk.session_id,
            "createdAt": chunk.created_at,
            "score": round(self.score, 4),
            "text": self.text,
            "role": chunk.role,
            "why": self.why,
        }


def load_encoder(model: str) -> "Encoder":
    try:
        from studio_tui.recall.searching.encoder import Encoder

        return Encoder(model)
    except ImportError:
        hint = "Install the package again with the extra: pip install 'anvia-studio[semantic]'."
        raise StoreError("--semantic", "the extra `semantic` is not installed", hint) from None


def search(
    db: Db,
    scopes: Sequence[int],
    agent: str | None,
    query: Query,
    max_chars: int,
    encoder: "Encoder | None",
    left_out: Iterable[int] = (),
) -> list[Hit]:
    ranking = WordRanking(Corpus(db, scopes, agent, left_out), query)
    relevant, why = ranking.relevant, ranking.why
    if encoder and query.terms and _understands(encoder, query):
        from studio_tui.recall.searching.semantic import MeaningRanking

        by_meaning = MeaningRanking(ranking, encoder)
        relevant, why = by_meaning.relevant, by_meaning.why
    chosen = _fitting(relevant(), max_chars)
    chunks = catalog.load(db, [one.key for one in chosen])
    return [
        Hit(chunk, one.score, one.text[:max_chars], why(one.key))
        for one, chunk in zip(chosen, chunks, strict=True)
    ]


def _understands(encoder: "Encoder", query: Query) -> bool:
    """To an English model, all texts in another script look alike."""
    return encoder.name != DEFAULT_MODEL or 2 * sum(one.word.isascii() for one in query.terms) > len(
        query.terms
    )


def _fitting(ranked: list[Candidate], room: int) -> list[Candidate]:
    """The best, and then whichever still fit. The same text is given once."""
    chosen: dict[str, Candidate] = {}
    for one in ranked:
        if one.text not in chosen and (len(one.text) <= room or (room > 0 and not chosen)):
            chosen[one.text] = one
            room -= len(one.text)
    return list(chosen.values())
