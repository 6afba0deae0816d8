"""Ranking by words: BM25's rarity weights, shared between a chunk, its neighbours and its conversation.

FTS5's own `bm25()` counts every user's chunks. Here only the ranges of the scopes in question are read,
so other users change neither the scores nor the time.
"""

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import log

from studio_tui.recall import english
from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.keys import ORDINAL_BITS
from studio_tui.recall.searching.query import Period, Query, Term

CANDIDATES = 100
NEAR = {0: 1.0, 1: 0.45, -1: 0.45, 2: 0.45, -2: 0.35}
"""The share of a matched word that goes to the chunk so many places later."""
ANSWER = 0.75
"""The share that goes from a question to its answer."""
CONVERSATION = 0.3
BEST_IN_CONVERSATION = 0.2
PERIOD = 1.5
TOLD_WITHIN = timedelta(days=7)
"""Events are told of after they happen."""
FLOOR = 0.3
"""The share of the best score below which a chunk is not relevant."""
COMMON = 1000
"""Of a word in more chunks than this, only the newest count, and those that rarer words found."""


@dataclass(slots=True)
class Candidate:
    key: int
    role: str
    text: str
    score: float = 0


@dataclass(slots=True)
class Match:
    term: Term
    chunks: set[int]
    weight: float


class Corpus:
    """What one user may recall through one agent."""

    def __init__(
        self, db: Db, scopes: Sequence[int], agent: str | None, left_out: Iterable[int] = ()
    ) -> None:
        """`left_out` are the slots of conversations that may not be recalled."""
        self.db = db
        self.spans = [keys.of_scope(scope) for scope in scopes]
        self.documents = self.size = 0
        self._barred = set(left_out)
        for scope in scopes:
            documents, size, barred = db.execute(
                "SELECT count(*), total(active), json_group_array(slot) FILTER (WHERE agent != ?)"
                " FROM documents WHERE slot BETWEEN ? AND ?",
                (agent, *keys.slots_of(scope)),
            ).fetchone()
            self.documents += documents
            self.size += int(size)
            self._barred.update(json.loads(barred))

    def matching(self, term: Term) -> set[int]:
        return self.select("rowid", "terms WHERE terms MATCH ?", term.expression)

    def during(self, period: Period, slack: timedelta) -> set[int]:
        days = str(period.first), str(period.last + slack + timedelta(days=1))
        return self.select("key", "chunks WHERE created_at BETWEEN ? AND ? AND role != 'knowledge'", *days)

    def select(self, key: str, rows: str, *values: str) -> set[int]:
        found: set[int] = set()
        for span in self.spans:
            sql = f"SELECT json_group_array({key}) FROM {rows} AND {key} BETWEEN ? AND ?"
            found.update(json.loads(self.db.execute(sql, (*values, *span)).fetchone()[0]))
        return self.allowed(found)

    def allowed(self, found: set[int]) -> set[int]:
        """Less the chunks of other agents' conversations."""
        return {key for key in found if key >> ORDINAL_BITS not in self._barred} if self._barred else found

    def load(self, wanted: Sequence[int]) -> dict[int, Candidate]:
        rows = self.db.execute(
            "SELECT key, role, text FROM chunks WHERE key IN (SELECT value FROM json_each(?)) AND text != ''",
            (json.dumps(wanted),),
        )
        return {row[0]: Candidate(*row) for row in rows}


class WordRanking:
    def __init__(self, corpus: Corpus, query: Query) -> None:
        self.corpus = corpus
        self.query = query
        postings = [(term, corpus.matching(term)) for term in query.terms]
        self.matches = [Match(term, found, _rarity(len(found), corpus.size)) for term, found in postings]
        self._known = sorted((one for one in self.matches if one.chunks), key=lambda one: -one.weight)
        self._is_vague = all(term.vague for term in query.terms)
        slack = timedelta() if self._is_vague else TOLD_WITHIN
        self._dated = corpus.during(query.period, slack) if query.period else set()

    def relevant(self) -> list[Candidate]:
        """Relevant chunks, best first."""
        ranked = self.scored()
        if not ranked or not self.is_related(ranked):
            return []
        return [one for one in ranked if one.score >= FLOOR * ranked[0].score]

    def scored(self) -> list[Candidate]:
        rough = self._rough_scores()
        # Of equals, the later one: it may correct the earlier.
        chosen = heapq.nlargest(CANDIDATES, sorted(rough, reverse=True), key=rough.__getitem__)
        loaded = self.corpus.load(list({*chosen, *(key - 1 for key in chosen)}))
        ranked = [loaded[key] for key in chosen if key in loaded]
        for one in ranked:
            asked = (before := loaded.get(one.key - 1)) and _has_question(before.text)
            one.score = (rough[one.key] + (self._answering(one.key) if asked else 0)) * self.prior(one)
        return sorted(ranked, key=lambda one: -one.score)

    def prior(self, chunk: Candidate) -> float:
        """How likely such a chunk is to hold a fact at all, for the room that it takes."""
        text = chunk.text
        prior: float = (max(len(text), 40) / 150) ** -0.15
        prior *= 0.85 if text.endswith(("?", "？")) or chunk.role == "tool" else 1
        prior *= 1.12 if english.FIRST_PERSON.search(text) else 1
        prior *= 1.15 if keys.ordinal_of(chunk.key) < 2 else 1
        return prior * (1.25 if self.query.asks_when and english.TELLS_WHEN.search(text) else 1)

    @property
    def is_exact(self) -> bool:
        """Whether one chunk holds an identifier of the query, or every word of it."""
        has_all = self.matches and set.intersection(*(one.chunks for one in self.matches))
        return bool(has_all) or any(one.term.is_identifier for one in self._known)

    def is_related(self, ranked: list[Candidate]) -> bool:
        """Whether the best chunks share more with the query than chance would.

        In a large memory, one stray word of a query is bound to occur somewhere, and words that occur
        nowhere are a sign of another subject. In a small memory most words occur nowhere.
        """
        if self.is_exact or self._is_vague:
            return self.is_exact or bool(self._dated)
        telling = [one for one in self.matches if not one.term.vague]
        known = [one for one in telling if one.chunks]
        surprise = min(1, max(0.2, self.corpus.size / 300))
        unknown = surprise * (len(telling) - len(known))
        rarest = _rarity(1, self.corpus.size)
        asked = sum(one.weight for one in known) + unknown * rarest
        shared = max(sum(one.weight * _share(one.chunks, best.key) for one in known) for best in ranked)
        return bool(known) and (
            shared >= 1.4 * rarest or shared >= asked * (0.2 if len(known) > unknown else 0.45)
        )

    def why(self, key: int) -> list[str]:
        here = [one.term.word for one in self._known if key in one.chunks]
        near = [one.term.word for one in self._known if key not in one.chunks and _share(one.chunks, key)]
        reasons = [
            f"{label} “{'”, “'.join(found)}”" for label, found in (("has", here), ("next to", near)) if found
        ]
        if self.query.period and key in self._dated:
            reasons.append(f"dated “{self.query.period.label}”")
        return reasons

    def _rough_scores(self) -> dict[int, float]:
        """From keys alone, before any text is read."""
        scores: dict[int, float] = defaultdict(float)
        topical: dict[int, float] = defaultdict(float)
        for match in self._known:
            hits = self._hits(match, scores)
            shares: dict[int, float] = {}
            for offset in reversed(NEAR):  # the largest share is written last
                shares.update(dict.fromkeys([key + offset for key in hits], NEAR[offset] * match.weight))
            for key, share in shares.items():
                scores[key] += share
            counts = Counter([key >> ORDINAL_BITS for key in hits])
            spread = max(len(counts), len(counts) * len(match.chunks) // len(hits))
            weight = CONVERSATION * _idf(min(spread, self.corpus.documents), self.corpus.documents)
            for slot, count in counts.items():
                topical[slot] += weight * count * 2.2 / (count + 1.2)
        bonus = PERIOD * log(1 + self.corpus.size / len(self._dated)) if self._dated else 0
        for key in self._dated & scores.keys() | set(heapq.nlargest(COMMON, self._dated)):
            scores[key] += bonus
        best: dict[int, float] = defaultdict(float)
        for key, score in scores.items():
            if score > best[key >> ORDINAL_BITS]:
                best[key >> ORDINAL_BITS] = score
        lift = {slot: topical[slot] + BEST_IN_CONVERSATION * score for slot, score in best.items()}
        return {key: score + lift[key >> ORDINAL_BITS] for key, score in scores.items()}

    def _hits(self, match: Match, reached: dict[int, float]) -> set[int]:
        if len(match.chunks) <= COMMON:
            return match.chunks
        with_others = match.chunks
        for other in self._known:
            with_others = with_others & other.chunks or with_others
        newest = sorted(match.chunks)[-COMMON:] + sorted(with_others)[-COMMON:]
        return match.chunks.intersection(reached).union(newest)

    def _answering(self, key: int) -> float:
        asked = [one.weight for one in self._known if key - 1 in one.chunks and key not in one.chunks]
        return (ANSWER - NEAR[1]) * sum(asked)


def _share(chunks: set[int], key: int) -> float:
    return next((share for offset, share in NEAR.items() if key - offset in chunks), 0)


def _has_question(text: str) -> bool:
    return "?" in text or "？" in text


def _idf(count: int, total: int) -> float:
    return log(1 + (total - count + 0.5) / (count + 0.5))


def _rarity(count: int, total: int) -> float:
    """Flatter than IDF: in one person's memory, a common word still tells what is meant."""
    return float(_idf(count, max(total, count)) ** 0.8)
