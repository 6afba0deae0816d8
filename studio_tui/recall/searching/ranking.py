"""Ranking by words: BM25's rarity weights, shared between a chunk, its neighbours and its conversation."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta
from math import log

from studio_tui.recall import english, statements
from studio_tui.recall.index import keys
from studio_tui.recall.index.keys import ORDINAL_BITS
from studio_tui.recall.searching.corpus import Corpus, RankedChunk
from studio_tui.recall.searching.matching import TermMatch, find_match, idf, rarity
from studio_tui.recall.searching.query import RecallQuery

CANDIDATES = 120
NEAR = {0: 1.0, 1: 0.5, -1: 0.5, 2: 0.45, -2: 0.4, 3: 0.3, -3: 0.3}
"""The share of a matched word that goes to the chunk so many places later."""
ANSWER = 0.75
"""The share that goes from a question to its answer."""
CONVERSATION = 0.45
BEST_IN_CONVERSATION = 0.1
"""The shares that a chunk gets of its conversation's score, and of the best chunk's there."""
SATURATION = 1.2
"""BM25's k1: how soon more of the same word stops adding to a conversation's score."""
SPEAKER = 1.6
"""The factor for a chunk whose speaker the query names."""
PERIOD = {timedelta(days=1): 1.0, timedelta(days=7): 1.5}
"""The weight of being said in the query's period, or so long after: events are told of afterwards."""
FLOOR = 0.2
"""The share of the best score below which a chunk is not relevant."""
SHARED = 0.2
"""The share of a query's weight that some chunk must have for the query to be related to the memory."""
SHARED_AMONG_UNKNOWN = 0.49
"""The same, if half of the query's words occur nowhere. One of two words passes only if it is very rare."""
ENOUGH = 1.4
"""A weight that is enough for any query, in words that occur once."""
COMMON = 1000
"""Of a word in more chunks than this, only the newest count, and those that rarer words found."""
NEWEST = 5
"""So many of each word's newest chunks are always candidates, since they may correct the others."""


class WordRanking:
    def __init__(self, corpus: Corpus, query: RecallQuery) -> None:
        self.corpus = corpus
        self.query = query
        self.matches = [find_match(corpus, term) for term in query.terms]
        found = (one for one in self.matches if one.chunks or one.related_chunks)
        self._found = sorted(found, key=lambda one: -one.weight)
        self._is_vague = all(one.vague for one in self.matches)
        self._telling = [one for one in self._found if self._is_vague or not one.vague]
        self._words = {term.spelling for term in query.terms}
        self._speakers: set[str] = set()
        self._periods = self._chunks_of_period()
        self._dated = {key for chunks in self._periods.values() for key in chunks}
        self._rough = self._rough_scores()

    def relevant(self) -> list[RankedChunk]:
        """The relevant chunks, best first."""
        ranked = self.scored()
        if not ranked or not self.is_related(ranked):
            return []
        return [one for one in ranked if one.score >= FLOOR * ranked[0].score]

    def scored(self, limit: int = CANDIDATES, also: Iterable[int] = ()) -> list[RankedChunk]:
        """The chunks that share most with the query, relevant or not, and those in `also`. Best first."""
        rough = self._rough
        chosen = self.corpus.allowed(set(rough))
        if len(chosen) > limit:
            wanted = {
                *sorted(sorted(chosen, reverse=True), key=rough.__getitem__, reverse=True)[:limit],
                *also,
            }
            for match in self._found:
                wanted.update(self.corpus.newest(match.chunks & chosen, NEWEST))
                wanted.update(self.corpus.newest(match.related_chunks & chosen, NEWEST))
            chosen &= wanted
        loaded = self.corpus.load(chosen | {key - 1 for key in chosen})
        ranked = [loaded[key] for key in chosen if key in loaded]
        for one in ranked:
            before = loaded.get(one.key - 1)
            one.is_answer = before is not None and statements.has_question(before.text)
            speaker = 1 if self._words.isdisjoint(one.speaker) else SPEAKER
            self._speakers |= one.speaker
            one.score = one.word_score = (
                (rough[one.key] + self._answer_bonus(one)) * self.prior(one) * speaker
            )
        # Of equals the later goes first, since it may correct the earlier.
        return sorted(ranked, key=lambda one: (one.score, one.when), reverse=True)

    def prior(self, chunk: RankedChunk) -> float:
        """How likely such a chunk is to hold a fact at all, for the room that it takes."""
        text = chunk.text
        prior: float = (max(len(text), 40) / 150) ** -0.15
        prior *= 0.85 if statements.is_question(text) or chunk.role == "tool" else 1
        prior *= 1.12 if english.FIRST_PERSON.search(text) else 1
        prior *= 1.15 if keys.ordinal_of(chunk.key) < 2 else 1
        return prior * (1.25 if self.query.asks_when and english.TELLS_WHEN.search(text) else 1)

    def terms_in(self, chunk: RankedChunk) -> frozenset[str]:
        """The telling terms that a chunk has, or has a related word of. Its speaker's name is none."""
        terms = [one.term.spelling for one in self._telling if one.weight_in(chunk.key)]
        return frozenset(terms) - chunk.speaker

    def subject_of(self, chunk: RankedChunk) -> set[str]:
        """The telling terms that a chunk itself has, or the question that it answers."""
        places = {chunk.key, chunk.key - 1} if chunk.is_answer else {chunk.key}
        terms = {one.term.spelling for one in self._telling if places & one.chunks}
        return terms - self._speakers

    def stems_in(self, chunk: RankedChunk) -> set[str]:
        """The English stems by which the words of `terms_in` are known in a chunk's text."""
        terms = self.terms_in(chunk)
        return set().union(*(one.stems for one in self._found if one.term.spelling in terms))

    @property
    def is_exact(self) -> bool:
        """Whether one chunk holds an identifier of the query, or every word of it."""
        has_all = self.matches and set.intersection(*(one.chunks for one in self.matches))
        return bool(has_all) or any(one.term.is_identifier and one.chunks for one in self.matches)

    def is_related(self, ranked: list[RankedChunk]) -> bool:
        """Whether the best chunks share more with the query than chance would.

        In a large memory, one stray word of a query is bound to occur somewhere, and words that occur
        nowhere are a sign of another subject. In a small memory most words occur nowhere.
        """
        if self.is_exact or self._is_vague:
            return self.is_exact or bool(self._dated)
        if not self._words.isdisjoint(self._speakers):
            return True  # A question about someone in the chat is about this memory, whatever its words.
        telling = [one for one in self.matches if not one.vague]
        known = [one for one in telling if one.chunks or one.related_chunks]
        surprise = min(1, max(0.2, self.corpus.size / 300))
        unknown = surprise * (len(telling) - len(known))
        rarest = rarity(1, self.corpus.size)
        asked = sum(one.weight if one.chunks else one.related_weight for one in known) + unknown * rarest
        needed = min(ENOUGH * rarest, asked * (SHARED if len(known) > unknown else SHARED_AMONG_UNKNOWN))
        return bool(known) and any(
            sum(_weight_near(one, chunk.key) for one in known) >= needed for chunk in ranked
        )

    def why(self, key: int) -> list[str]:
        found: dict[str, list[str]] = {"has": [], "related to": [], "next to": []}
        for one in self._found:
            if key in one.chunks:
                found["has"].append(one.term.spelling)
            elif key in one.related_chunks:
                found["related to"].append(one.term.spelling)
            elif _weight_near(one, key):
                found["next to"].append(one.term.spelling)
        reasons = [f"{label} “{'”, “'.join(terms)}”" for label, terms in found.items() if terms]
        if self.query.period and key in self._dated:
            reasons.append(f"dated “{self.query.period.label}”")
        return reasons

    def _chunks_of_period(self) -> dict[timedelta, set[int]]:
        """The chunks of the query's period, for each slack of `PERIOD`. A date alone means just that day."""
        if not (period := self.query.period):
            return {}
        return {
            slack: self.corpus.during(period, timedelta() if self._is_vague else slack) for slack in PERIOD
        }

    def _rough_scores(self) -> dict[int, float]:
        """Scores from the keys alone, before any text is read."""
        scores: dict[int, float] = defaultdict(float)
        by_conversation: dict[int, float] = defaultdict(float)
        for match in self._found:
            counted = self._counted(match, scores)
            related = self.corpus.newest(match.related_chunks, COMMON)
            for key, share in _shares(match, counted, related).items():
                scores[key] += share
            for slot, score in self._conversation_scores(match, counted).items():
                by_conversation[slot] += score
        for slack, dated in self._periods.items():
            for key in (dated & scores.keys()).union(self.corpus.newest(dated, COMMON)):
                scores[key] += PERIOD[slack] * log(1 + self.corpus.size / len(dated))
        best: dict[int, float] = defaultdict(float)
        for key, score in scores.items():
            if score > best[key >> ORDINAL_BITS]:
                best[key >> ORDINAL_BITS] = score
        lift = {slot: by_conversation[slot] + BEST_IN_CONVERSATION * score for slot, score in best.items()}
        return {key: score + lift[key >> ORDINAL_BITS] for key, score in scores.items()}

    def _conversation_scores(self, match: TermMatch, counted: set[int]) -> dict[int, float]:
        """BM25 of one term, with whole conversations as its documents."""
        if not counted:
            return {}
        counts = Counter([key >> ORDINAL_BITS for key in counted])
        conversations = len(counts) * len(match.chunks) // len(counted)
        weight = CONVERSATION * idf(min(conversations, self.corpus.documents), self.corpus.documents)
        return {
            slot: weight * count * (SATURATION + 1) / (count + SATURATION) for slot, count in counts.items()
        }

    def _counted(self, match: TermMatch, reached: dict[int, float]) -> set[int]:
        """The chunks in which a term counts: all that have it, unless it is very common."""
        if len(match.chunks) <= COMMON:
            return match.chunks
        with_others = match.chunks
        for other in self._found:
            if shared := with_others & other.chunks:
                with_others = shared
        newest = [*self.corpus.newest(match.chunks, COMMON), *self.corpus.newest(with_others, COMMON)]
        return match.chunks.intersection(reached).union(newest)

    def _answer_bonus(self, chunk: RankedChunk) -> float:
        if not chunk.is_answer:
            return 0
        asked = [one.weight_in(chunk.key - 1) for one in self._found if not one.weight_in(chunk.key)]
        return (ANSWER - NEAR[1]) * sum(asked)


def _shares(match: TermMatch, counted: Collection[int], related: Collection[int]) -> dict[int, float]:
    """`_weight_near` for all the chunks that a term reaches."""
    steps = [(match.weight * share, offset, counted) for offset, share in NEAR.items()]
    steps += [(match.related_weight * share, offset, related) for offset, share in NEAR.items()]
    shares: dict[int, float] = {}
    # The largest share is written last, so that it stays.
    for weight, offset, found in sorted(steps, key=lambda step: step[0]):
        shares.update(dict.fromkeys([key + offset for key in found], weight))
    return shares


def _weight_near(match: TermMatch, key: int) -> float:
    """The weight that a chunk gets from a term in it or in its neighbours."""
    return max(share * match.weight_in(key - offset) for offset, share in NEAR.items())
