"""Hits on one subject in order of time: the newer first, or the older if an earlier state is asked for."""

from collections.abc import Sequence

from studio_tui.recall import changes, statements
from studio_tui.recall.searching.corpus import RankedChunk
from studio_tui.recall.searching.corrections import find_corrections, later_mentions, put_ahead
from studio_tui.recall.searching.ranking import WordRanking

BEST = 5
"""So many hits at most are taken to answer the query."""
RIVAL = 0.6
"""The share of a hit's score that another needs to rival it."""
MAX_PROMOTED = 2
"""So many rivals of the best hit, and so many hits with news, get room before it whatever their scores."""
MAX_READ = 12
"""So many of the newest hits on the best one's subject are read for news."""


class TimeOrder:
    """The order of one search's hits. `by_priority` says which get room, and `by_time` how they are shown."""

    def __init__(self, ranked: Sequence[RankedChunk], ranking: WordRanking) -> None:
        self._ranked = ranked
        self._ranking = ranking
        query = ranking.query
        self._newest_first = query.asks_present
        best = ranked[:BEST] if query.asks_present or query.asks_past else []
        self._best = [one for one in best if one.score >= RIVAL * ranked[0].score and _is_dated_fact(one)]
        self._news = self._find_news() if self._best and query.asks_present else []
        self._corrections = find_corrections(self._best, ranked, ranking) if query.asks_present else {}

    def by_priority(self) -> list[RankedChunk]:
        """The hits by score, with whatever replaces the best one ahead of it, and what may do so behind."""
        hits = list(self._ranked)
        if self._best:
            leader = self._best[0]
            rivals = self._on_subject_of(leader, hits)
            ahead = rivals[: rivals.index(leader)]
            promoted = [one for one in ahead if one in ahead[:MAX_PROMOTED] or one in self._news]
            place = hits.index(leader)
            hits[place:] = [*promoted, *(one for one in hits[place:] if one not in promoted)]
        hits = put_ahead(hits, self._corrections)
        if self._best and self._newest_first:
            listed = {one.key for one in hits}
            mentions = later_mentions(self._best[0], self._ranking)
            hits[BEST:BEST] = [one for one in mentions if one.key not in listed]
        return hits

    def by_time(self, chosen: Sequence[RankedChunk]) -> list[RankedChunk]:
        """The chosen hits, with those on each subject together.

        A hit that passes another takes its score, so that scores still fall from first to last.
        """
        ordered: list[RankedChunk] = []
        rest = list(chosen)
        for leader in self._best:
            if leader in rest:
                rivals = self._on_subject_of(leader, rest)
                better = [one for one in rest[: rest.index(leader)] if one not in rivals]
                # A question that was asked before may match best, but competing facts come first.
                ordered += [one for one in better if len(rivals) == 1 or one.role == "knowledge"] + rivals
                rest = [one for one in rest if one not in ordered]
        corrections = {one: corrected for one, corrected in self._corrections.items() if one in chosen}
        ordered = put_ahead(ordered + rest, corrections)
        highest = 0.0
        for one in reversed(ordered):
            highest = one.score = max(highest, one.score)
        return ordered

    def _on_subject_of(self, leader: RankedChunk, hits: list[RankedChunk]) -> list[RankedChunk]:
        """The leader and the hits that compete with it, in order of time."""
        news = self._news if leader is self._best[0] else []
        found = [one for one in hits if one is leader or one in news or self._is_rival(one, leader)]
        by_user = {one.key for one in found if one.role == "user"}

        def is_hearsay(one: RankedChunk) -> bool:
            """Whether the assistant only says the user's news back, or may be misquoting the user."""
            return one.role == "assistant" and bool(by_user) and (one.key - 1 in by_user or one not in news)

        found.sort(key=lambda one: one.when, reverse=self._newest_first)
        return sorted(found, key=is_hearsay)

    def _is_rival(self, one: RankedChunk, leader: RankedChunk) -> bool:
        """Whether it has most of the leader's terms, each of its figures, and a score close to it."""
        # A query about the past may name the later state, which then scores far higher.
        least = RIVAL**2 if self._ranking.query.asks_past else RIVAL
        if one.word_score < least * leader.word_score or one.speaker != leader.speaker:
            return False
        subject = self._ranking.subject_of(leader)
        missing = subject - self._ranking.subject_of(one)
        lacks_figure = any(map(str.isdigit, "".join(missing)))
        return len(missing) < len(subject) / 2 and not lacks_figure and _is_dated_fact(one)

    def _find_news(self) -> list[RankedChunk]:
        """The newest hits that announce a change in something that the best one has of the query."""
        ranking, leader = self._ranking, self._best[0]
        subject = ranking.subject_of(leader) | ranking.terms_in(leader)
        later = [
            one
            for one in self._ranked
            if one.when > leader.when and one.speaker == leader.speaker and subject & ranking.terms_in(one)
        ]
        newest = sorted(filter(_is_dated_fact, later), key=lambda one: one.when, reverse=True)[:MAX_READ]
        own = [one for one in newest if not changes.is_about_another(one.text, leader.text)]
        news = [one for one in own if changes.renewed_by(one.text).stems & ranking.stems_in(one)]
        return news[:MAX_PROMOTED]


def _is_dated_fact(chunk: RankedChunk) -> bool:
    """Whether it states something at a known time. A file's date does not tell when it was true."""
    return chunk.role != "knowledge" and not statements.only_asks(chunk.text)
