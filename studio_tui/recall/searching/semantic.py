"""Ranking by meaning as well as by words. Imported only for `--semantic`."""

import asyncio
import heapq
from collections.abc import Sequence

import numpy as np

from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db, Index
from studio_tui.recall.indexing import Progress
from studio_tui.recall.searching.encoder import Encoder, Vectors, unit
from studio_tui.recall.searching.ranking import FLOOR, Candidate, WordRanking

EMBED_AT_ONCE = 128
RERANKED = 80
MEANING = 2.0
WORD_MEANING = 2.0
"""Weights beside the words' score, whose best is 1."""
NEIGHBOUR = 0.85
RELATED = 0.4
"""A cosine from which a chunk is relevant without sharing a word."""
UNRELATED = 0.3
"""A cosine below which a few shared words are chance."""


async def embed_missing(
    index: Index, encoder: Encoder, spans: Sequence[keys.Span], progress: Progress
) -> None:
    missing = await index.read(_missing, encoder.name, spans)
    for start in range(0, len(missing), EMBED_AT_ONCE):
        rows = await index.read(_texts, missing[start : start + EMBED_AT_ONCE])
        if rows:
            vectors = await asyncio.to_thread(encoder.embed, [text for _, text in rows])
            await index.write(_store, encoder.name, rows, vectors)
        progress("Embedding", min(start + EMBED_AT_ONCE, len(missing)), len(missing))


class MeaningRanking:
    """Words and sentence vectors choose the candidates; the vectors of single tokens then re-rank them."""

    def __init__(self, by_words: WordRanking, encoder: Encoder) -> None:
        self._words = by_words
        self._encoder = encoder
        self._similarity = self._similarities()

    def relevant(self) -> list[Candidate]:
        words, similarity = self._words, self._similarity
        scored = words.scored()
        closest = max(similarity.values(), default=0)
        by_words = bool(scored) and words.is_related(scored) and (closest >= UNRELATED or words.is_exact)
        if not by_words and closest < RELATED:
            return []
        shares = {one.key: one.score / scored[0].score for one in scored}
        near = {key for key, cosine in similarity.items() if cosine >= max(UNRELATED, closest / 2)}
        rough = {
            key: shares.get(key, 0) + MEANING * similarity.get(key, 0)
            for key in near | {key for key, share in shares.items() if share >= FLOOR}
        }
        chosen = words.corpus.load(heapq.nlargest(RERANKED, sorted(rough), key=rough.__getitem__))
        for key, match in self._token_matches(chosen).items():
            meaning = MEANING * similarity.get(key, 0) + WORD_MEANING * match
            chosen[key].score = shares.get(key, 0) + meaning * words.prior(chosen[key]) ** 0.5
        return sorted(chosen.values(), key=lambda one: -one.score)

    def why(self, key: int) -> list[str]:
        return [*self._words.why(key), f"similarity {self._similarity.get(key, 0):.2f}"]

    def _similarities(self) -> dict[int, float]:
        corpus, asked = self._words.corpus, self._encoder.embed([self._words.query.text])[0]
        found: dict[int, float] = {}
        for span in corpus.spans:
            cursor = corpus.db.execute(
                "SELECT key, vector FROM vectors WHERE key BETWEEN ? AND ? AND model = ?",
                (*span, self._encoder.name),
            )
            while rows := cursor.fetchmany(4096):
                stored = np.frombuffer(b"".join([vector for _, vector in rows]), "<f2").reshape(len(rows), -1)
                found.update(zip([key for key, _ in rows], (stored @ asked).tolist(), strict=True))
        return {key: found[key] for key in corpus.allowed(set(found))}

    def _token_matches(self, chunks: dict[int, Candidate]) -> dict[int, float]:
        """How well each token of the query is met by some token in or beside a chunk, the rare ones most."""
        encoder, text = self._encoder, self._words.query.text
        rarity = {
            token: one.weight
            for one in self._words.matches
            for token in encoder.tokens(one.term.word, bare=True)
        }
        weights = np.array([rarity.get(token, 0.3) for token in encoder.tokens(text)])
        asked = unit(encoder.token_vectors(text))
        met = {
            key: (asked @ unit(encoder.token_vectors(one.text)).T).max(axis=1) for key, one in chunks.items()
        }
        matches = {}
        for key, own in met.items():
            beside = [NEIGHBOUR * met[other] for other in (key - 1, key + 1) if other in met]
            matches[key] = float(np.average(np.max([own, *beside], axis=0), weights=weights))
        return matches


def _missing(db: Db, model: str, spans: Sequence[keys.Span]) -> list[int]:
    sql = """SELECT key FROM chunks LEFT JOIN vectors USING (key)
             WHERE key BETWEEN ? AND ? AND text != '' AND model IS NOT ?"""
    return [key for span in spans for (key,) in db.execute(sql, (*span, model))]


def _texts(db: Db, wanted: list[int]) -> list[tuple[int, str]]:
    return [row for key in wanted for row in db.execute("SELECT key, text FROM chunks WHERE key = ?", (key,))]


def _store(db: Db, model: str, rows: list[tuple[int, str]], vectors: Vectors) -> None:
    """Not for text that was forgotten while it was being embedded."""
    db.executemany(
        "REPLACE INTO vectors SELECT key, ?, ? FROM chunks WHERE key = ? AND text = ? AND text != ''",
        [(model, vector.astype("<f2").tobytes(), *row) for row, vector in zip(rows, vectors, strict=True)],
    )
