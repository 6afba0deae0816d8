"""Ranking by meaning as well as by words. Imported only for `--semantic`."""

import asyncio
import heapq
from collections.abc import Sequence

import numpy as np

from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db, Index
from studio_tui.recall.indexing import Progress
from studio_tui.recall.searching.corpus import RankedChunk
from studio_tui.recall.searching.encoder import Encoder, Vectors, unit
from studio_tui.recall.searching.ranking import FLOOR, WordRanking

EMBED_AT_ONCE = 128
SCORED = 400
"""So many chunks are scored by their words, and as many by their sentence vectors."""
RERANKED = 120
MEANING = 2.0
WORD_MEANING = 2.0
"""The weights of the sentence and token vectors beside the words' score, whose best is 1."""
NEIGHBOUR = 0.85
"""The share of a token's match that goes to the chunks beside it."""
STOP_WORD = 0.2
"""The weight of a token that is in no term of the query."""
RELATED = 0.4
"""A cosine from which a chunk is relevant without sharing a word."""
UNRELATED = 0.3
"""A cosine below which a few shared words are chance."""


async def embed_missing(
    index: Index, encoder: Encoder, spans: Sequence[keys.KeyRange], progress: Progress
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
        self._token_weights = self._weigh_tokens()
        tokens = encoder.token_vectors(by_words.query.text)
        # The query's plain vector tells whether it is related. The one that stresses rare words ranks better.
        plain, stressed = encoder.embed([by_words.query.text])[0], unit(self._token_weights @ tokens)
        self._plain_similarity, self._similarity = self._similarities(np.stack([plain, stressed]))

    def relevant(self) -> list[RankedChunk]:
        """The relevant chunks, best first."""
        words, similarity = self._words, self._similarity
        closest = max(self._plain_similarity.values(), default=0)
        lowest = max(UNRELATED, closest / 2)
        near = words.corpus.allowed(
            {key for key, cosine in self._plain_similarity.items() if cosine >= lowest}
        )
        scored = words.scored(SCORED, also=heapq.nlargest(SCORED, near, key=similarity.__getitem__))
        by_words = bool(scored) and words.is_related(scored) and (closest >= UNRELATED or words.is_exact)
        if not by_words and closest < RELATED:
            return []
        shares = {one.key: one.score / scored[0].score for one in scored}
        rough = {
            key: shares.get(key, 0) + MEANING * similarity.get(key, 0)
            for key in near | {key for key, share in shares.items() if share >= FLOOR}
        }
        chosen = words.corpus.load(heapq.nlargest(RERANKED, sorted(rough), key=rough.__getitem__))
        chosen.update({one.key: one for one in scored if one.key in chosen})
        for key, match in self._token_matches(chosen).items():
            meaning = MEANING * similarity.get(key, 0) + WORD_MEANING * match
            chosen[key].score = shares.get(key, 0) + meaning * words.prior(chosen[key]) ** 0.5
        return sorted(chosen.values(), key=lambda one: -one.score)

    def why(self, key: int) -> list[str]:
        return [*self._words.why(key), f"similarity {self._similarity.get(key, 0):.2f}"]

    def _weigh_tokens(self) -> Vectors:
        """A weight for each token of the query: the rarity of its word in this memory."""
        rarity = {
            token: one.weight
            for one in self._words.matches
            for token in self._encoder.tokens(one.term.word, bare=True)
        }
        tokens = self._encoder.tokens(self._words.query.text)
        return np.array([rarity.get(token, STOP_WORD) for token in tokens], np.float32)

    def _similarities(self, asked: Vectors) -> list[dict[int, float]]:
        """For each of the query's vectors, its cosine with each chunk."""
        corpus = self._words.corpus
        found: list[dict[int, float]] = [{} for _ in asked]
        for span in corpus.spans:
            cursor = corpus.db.execute(
                "SELECT key, vector FROM vectors WHERE key BETWEEN ? AND ? AND model = ?",
                (*span, self._encoder.name),
            )
            while rows := cursor.fetchmany(4096):
                stored = np.frombuffer(b"".join([vector for _, vector in rows]), "<f2").reshape(len(rows), -1)
                for by_key, cosines in zip(found, asked @ stored.T, strict=True):
                    by_key.update(zip([key for key, _ in rows], cosines.tolist(), strict=True))
        allowed = corpus.allowed(set(found[0]))
        return [{key: by_key[key] for key in allowed} for by_key in found]

    def _token_matches(self, chunks: dict[int, RankedChunk]) -> dict[int, float]:
        """How well each token of the query is met by some token in or beside a chunk, the rare ones most."""
        encoder, text, weights = self._encoder, self._words.query.text, self._token_weights
        asked = unit(encoder.token_vectors(text))
        met = {
            key: (asked @ unit(encoder.token_vectors(one.text)).T).max(axis=1) for key, one in chunks.items()
        }
        matches = {}
        for key, own in met.items():
            beside = [NEIGHBOUR * met[other] for other in (key - 1, key + 1) if other in met]
            matches[key] = float(np.average(np.max([own, *beside], axis=0), weights=weights))
        return matches


def _missing(db: Db, model: str, spans: Sequence[keys.KeyRange]) -> list[int]:
    sql = """SELECT key FROM chunks LEFT JOIN vectors USING (key)
             WHERE key BETWEEN ? AND ? AND text != '' AND model IS NOT ?"""
    return [key for span in spans for (key,) in db.execute(sql, (*span, model))]


def _texts(db: Db, wanted: list[int]) -> list[tuple[int, str]]:
    return [row for key in wanted for row in db.execute("SELECT key, text FROM chunks WHERE key = ?", (key,))]


def _store(db: Db, model: str, rows: list[tuple[int, str]], vectors: Vectors) -> None:
    """Store the vectors, except of text that was forgotten while it was being embedded."""
    db.executemany(
        "REPLACE INTO vectors SELECT key, ?, ? FROM chunks WHERE key = ? AND text = ? AND text != ''",
        [(model, vector.astype("<f2").tobytes(), *row) for row, vector in zip(rows, vectors, strict=True)],
    )
