"""The user's later messages that replace what a hit says. They need share no word with the query."""

from collections.abc import Sequence

from studio_tui.recall import changes, languages, statements, words
from studio_tui.recall.changes import Names
from studio_tui.recall.languages import ENGLISH, stem
from studio_tui.recall.searching.corpus import Corpus, RankedChunk
from studio_tui.recall.searching.ranking import WordRanking

FACT_WORDS = 3
"""So many content words on each side of a word of the query are taken for the fact that a hit gives."""
MAX_CHECKED = 3
"""For so many of the best hits, corrections are looked for."""
MAX_READ = 30
"""The most messages that are read for the corrections of one step."""
MAX_STEPS = 4
"""A correction can be corrected in its turn. So many such steps are followed."""
MAX_CORRECTIONS = 3
MAX_MENTIONS = 2

Corrections = dict[RankedChunk, list[RankedChunk]]
"""Each correction with the chunks that it corrects, the oldest correction first."""


def find_corrections(
    best: list[RankedChunk], hits: Sequence[RankedChunk], ranking: WordRanking
) -> Corrections:
    """The corrections of the best hits. One that is a hit itself is given as that hit."""
    facts = {one: _fact(one, ranking) for one in best[:MAX_CHECKED]}
    listed = {one.key: one for one in hits}
    corrected: Corrections = {}
    unchecked = dict(facts)
    for _ in range(MAX_STEPS):
        found = {}
        for loaded in _possible_corrections(unchecked, ranking.corpus):
            later = listed.setdefault(loaded.key, loaded)
            replaced = changes.replaced_by(later.text)
            if earlier := [one for one in facts if replaced.overlap(facts[one]) and _may_correct(later, one)]:
                if later not in corrected:
                    named = [*replaced.spellings, *changes.proper_names(later.text)]
                    found[later] = changes.names_among(named, later.text)
                corrected[later] = earlier
        facts |= found
        unchecked = found
    newest = sorted(corrected, key=lambda one: one.when)[-MAX_CORRECTIONS:]
    return {one: corrected[one] for one in newest}


def later_mentions(hit: RankedChunk, ranking: WordRanking) -> list[RankedChunk]:
    """The user's last statements with a rare name that the hit gives. They may correct it in any wording."""
    corpus = ranking.corpus
    names = _fact(hit, ranking).spellings - {term.spelling for term in ranking.query.terms}
    if len(names) > 2:  # Of a longer fact, only the capitals tell which words are its value.
        names = names.intersection(changes.proper_names(hit.text))
    found: set[int] = set()
    for name in names:
        if len(name) > 1 and len(naming := corpus.with_words([words.fold(name)])) <= MAX_READ:
            found |= naming
    later = corpus.load(corpus.by_user_since(found, hit.created_at)).values()
    stating = [one for one in later if _may_correct(one, hit) and not statements.only_asks(one.text)]
    return sorted(stating, key=lambda one: one.when, reverse=True)[:MAX_MENTIONS]


def put_ahead(hits: list[RankedChunk], corrections: Corrections) -> list[RankedChunk]:
    """The hits, with each correction ahead of all that it corrects, and of the questions just before."""
    hits = list(hits)
    for correction, corrected in corrections.items():
        places = [place for place, one in enumerate(hits) if one is correction or one in corrected]
        first = min(places, default=0)
        while first and statements.only_asks(hits[first - 1].text):
            first -= 1
        correction.corrects = True
        hits[first:] = [correction, *(one for one in hits[first:] if one is not correction)]
    return hits


def _fact(hit: RankedChunk, ranking: WordRanking) -> Names:
    """The words that a correction would name: the names and words beside the query's, or else the first."""
    asked = ranking.stems_in(hit)
    beside: set[str] = set()
    for sentence in statements.assertions(hit.text):
        said = [word for word in statements.content_words(words.spelled(sentence)) if word not in hit.speaker]
        matched = [place for place, word in enumerate(said) if stem(word, ENGLISH) in asked]
        for place in matched if asked or beside else [0]:
            beside.update(said[max(0, place - FACT_WORDS) : place + FACT_WORDS + 1])
            beside.update(set(changes.proper_names(sentence)) - hit.speaker)
    return changes.names_among(beside, hit.text)


def _possible_corrections(facts: dict[RankedChunk, Names], corpus: Corpus) -> list[RankedChunk]:
    """The user's later messages with a word of one of these facts and, if they are many, one of change."""
    if not facts:
        return []
    found = corpus.with_words({words.fold(word) for fact in facts.values() for word in fact.spellings})
    foreign = languages.possible_in(words.spelled(" ".join(one.text for one in facts))) - {ENGLISH}
    if foreign:
        found |= corpus.with_starts({one for fact in facts.values() for one in fact.stems if len(one) > 2})
    found = corpus.by_user_since(found, min(one.created_at for one in facts))
    if len(found) > MAX_READ:
        changing = corpus.with_words(changes.REPLACING_WORDS)
        changing |= corpus.with_words({words.fold(word) for one in foreign for word in one.no_longer})
        found &= changing | corpus.with_starts(start for language in foreign for start in language.changes)
    return list(corpus.load(corpus.newest(found, MAX_READ)).values())


def _may_correct(later: RankedChunk, hit: RankedChunk) -> bool:
    """Whether it came after the hit, and not from another speaker of a group chat."""
    is_other_speaker = later.speaker and hit.speaker and later.speaker != hit.speaker
    return (
        later.when > hit.when and not is_other_speaker and not changes.is_about_another(later.text, hit.text)
    )
