"""From a query to the chunks that fit the room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stores import StoreError
from stores.models.base import Json
from studio_tui.recall.index import catalog
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.index.file import Db
from studio_tui.recall.searching.corpus import Corpus, RankedChunk
from studio_tui.recall.searching.query import RecallQuery
from studio_tui.recall.searching.ranking import WordRanking
from studio_tui.recall.searching.recency import TimeOrder
from studio_tui.recall.searching.repeats import without_repeats

if TYPE_CHECKING:
    from studio_tui.recall.searching.encoder import Encoder

DEFAULT_MAX_CHARS = 4000
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
CORRECTS = "corrects an earlier message"
MENTIONS = "later mentions a name in the best hit"


@dataclass(frozen=True, slots=True)
class RecallHit:
    chunk: Chunk
    score: float
    text: str
    """The chunk's text, cut only if it alone is more than the room."""
    why: list[str]
    repeats: int = 1
    """How many near-repeats it stands for, itself included. Its own date is the last of theirs."""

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
            "repeats": self.repeats,
            "lastSaidAt": chunk.created_at,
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
    query: RecallQuery,
    max_chars: int,
    encoder: "Encoder | None",
    left_out: Iterable[int] = (),
) -> list[RecallHit]:
    ranking = WordRanking(Corpus(db, scopes, agent, left_out), query)
    relevant, why = ranking.relevant, ranking.why
    if encoder and query.terms and _understands(encoder, query):
        from studio_tui.recall.searching.semantic import MeaningRanking

        by_meaning = MeaningRanking(ranking, encoder)
        relevant, why = by_meaning.relevant, by_meaning.why
    order = TimeOrder(without_repeats(relevant, ranking), ranking)
    chosen = order.by_time(_fitting(order.by_priority(), max_chars))
    chunks = catalog.load(db, [one.key for one in chosen])
    return [
        RecallHit(
            chunk,
            one.score,
            one.text[:max_chars],
            [*why(one.key), *([CORRECTS] if one.corrects else [])] or [MENTIONS],
            one.repeats,
        )
        for one, chunk in zip(chosen, chunks, strict=True)
    ]


def _understands(encoder: "Encoder", query: RecallQuery) -> bool:
    """Whether the model can read the query. To an English one, all texts in another script look alike."""
    ascii_terms = sum(one.word.isascii() for one in query.terms)
    return encoder.name != DEFAULT_MODEL or ascii_terms > len(query.terms) / 2


def _fitting(ranked: list[RankedChunk], room: int) -> list[RankedChunk]:
    """The best chunk, however long, and then whichever still fit. The same text is given once."""
    chosen: dict[str, RankedChunk] = {}
    for one in ranked:
        is_first = room > 0 and not chosen
        if one.text not in chosen and (is_first or len(one.text) <= room):
            chosen[one.text] = one
            room -= len(one.text)
    return list(chosen.values())
