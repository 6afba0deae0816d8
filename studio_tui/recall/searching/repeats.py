"""Near-repeats count as one hit: the newest of them, with their number.

Chunks are near-repeats if their wording is the same. So are several that state the same about the query's
words, such as seventy different orders "to my usual address, 4 Alder Row" when the address is asked for.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate

from studio_tui.recall import changes, languages, statements
from studio_tui.recall.languages import ENGLISH, stem
from studio_tui.recall.searching.corpus import RankedChunk
from studio_tui.recall.searching.ranking import NEAR, WordRanking
from studio_tui.recall.statements import ROUTINE

CLAIM_WORDS = 3
"""So many content words beside a word of the query are what a sentence claims about it."""
SAMPLE_CHARS = 4000
"""Only if so much of the best chunks has a large group are all the others read for it."""
MAX_COUNTED = 1000
"""The most chunks that are read in order to count repeats."""

Claim = tuple[str, ...]


def without_repeats(relevant: Callable[[], list[RankedChunk]], ranking: WordRanking) -> list[RankedChunk]:
    """The relevant chunks, best first, with one for each group of near-repeats."""
    ranked = relevant()
    counts: dict[int, int] = {}
    if any(_is_routine(group, ranking) for group in _groups(_first(ranked), ranking)):
        # Repeats may have crowded out all else, so they are counted and the rest is ranked again.
        counts = _hide_routines(ranking)
        ranked = relevant()
    groups = _grouped_by(ranked, lambda one: statements.wording(one.text))
    kept = []
    for group in groups:
        newest = max(group, key=lambda one: one.when)
        newest.score, newest.word_score = group[0].score, group[0].word_score
        newest.repeats = sum(counts.get(one.key, 1) for one in group)
        kept.append(newest)
    return kept


def _first(ranked: list[RankedChunk]) -> list[RankedChunk]:
    """The chunks that an answer of the usual size would hold."""
    ends = list(accumulate(len(one.text) for one in ranked))
    return ranked[: bisect(ends, SAMPLE_CHARS) + 1]


def _is_routine(group: list[RankedChunk], ranking: WordRanking) -> bool:
    return len(group) >= ROUTINE and bool(ranking.terms_in(group[0]))


def _hide_routines(ranking: WordRanking) -> dict[int, int]:
    """Hide all but the newest of each large group, and give the groups' sizes by the key that stays.

    The chunks around a hidden repeat go with it, unless they match the query as well as it does or are the
    user's own words on it. Those around the first stay, as it may have been answered there.
    """
    candidates = [one for one in ranking.scored(MAX_COUNTED) if ranking.terms_in(one)]
    sizes: dict[int, int] = {}
    repeats: set[int] = set()
    anchors: set[int] = set()
    terms_around: dict[int, frozenset[str]] = {}
    for group in _groups(candidates, ranking):
        if _is_routine(group, ranking):
            *older, newest = sorted(group, key=lambda one: one.when)
            sizes[newest.key] = len(group)
            keys = {one.key for one in older}
            repeats |= keys
            anchors |= {older[0].key, newest.key}
            terms_around |= dict.fromkeys(_around(keys), ranking.terms_in(newest))
    for one in candidates:
        is_lesser_reply = one.role != "user" and ranking.terms_in(one) < terms_around.get(
            one.key, frozenset()
        )
        if one.key not in repeats and not is_lesser_reply:
            anchors.add(one.key)
    ranking.corpus.hide(repeats | (terms_around.keys() - _around(anchors)))
    return sizes


def _around(found: set[int]) -> set[int]:
    return {key + offset for key in found for offset in NEAR}


def _groups(ranked: Sequence[RankedChunk], ranking: WordRanking) -> list[list[RankedChunk]]:
    """The chunks in groups of near-repeats, in the order of each group's best."""
    alike: dict[Hashable, list[RankedChunk]] = defaultdict(list)
    for one in ranked:
        if one.role != "knowledge" and (terms := ranking.terms_in(one)):
            alike[one.role, terms, one.speaker].append(one)
    routines: dict[int, Hashable] = {}
    for kind, chunks in alike.items():
        if len(chunks) >= ROUTINE:
            for key, claims in _shared_claims(chunks, ranking).items():
                routines[key] = kind, claims
    sizes = Counter(routines.values())
    large = {key: routine for key, routine in routines.items() if sizes[routine] >= ROUTINE}
    return _grouped_by(ranked, lambda one: large.get(one.key) or statements.wording(one.text))


def _grouped_by(
    chunks: Sequence[RankedChunk], key: Callable[[RankedChunk], Hashable]
) -> list[list[RankedChunk]]:
    groups: dict[Hashable, list[RankedChunk]] = defaultdict(list)
    for one in chunks:
        groups[key(one)].append(one)
    return list(groups.values())


def _shared_claims(chunks: list[RankedChunk], ranking: WordRanking) -> dict[int, Hashable]:
    """For each chunk, the commonest claim of each sentence that has a word of the query."""
    by_chunk = {one.key: _claims_by_sentence(one.text, ranking.stems_in(one)) for one in chunks}
    counts = Counter(claim for found in by_chunk.values() for claims in found for claim in claims)
    return {
        key: tuple(max(claims, key=counts.__getitem__) for claims in found)
        for key, found in by_chunk.items()
        if found and all(found)
    }


def _claims_by_sentence(text: str, asked: set[str]) -> list[list[Claim]]:
    """The claims of each sentence that has one of the asked stems. A short sentence has none."""
    found = []
    stop_words = languages.all_stop_words()
    for sentence in statements.sentences(text):
        said = statements.plain_words(sentence)
        matched = [place for place, word in enumerate(said) if stem(word, ENGLISH) in asked]
        if not matched:
            continue
        content = [
            place for place, word in enumerate(said) if word not in stop_words and place not in matched
        ]
        qualifiers = changes.qualifiers(said)
        claims = []
        for place in matched:
            # The words after it come first. Those before it make up the number.
            after = [other for other in content if other > place]
            before = [other for other in reversed(content) if other < place]
            if len(chosen := (after + before)[:CLAIM_WORDS]) == CLAIM_WORDS:
                claims.append((*said[min(place, *chosen) : max(place, *chosen) + 1], *qualifiers))
        found.append(claims)
    return found
