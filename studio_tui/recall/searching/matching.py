"""Which chunks have a term of the query, in any of its forms.

The index stems English only. For the other languages it gives the chunks in which a word starts like the
term, and each of those is then stemmed in its own language. So one memory may mix languages.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import log

from studio_tui.recall import languages, words
from studio_tui.recall.languages import ENGLISH, SURE, Guess, Language, stem
from studio_tui.recall.searching.corpus import Corpus, RankedChunk
from studio_tui.recall.searching.query import Term

RELATED = 0.9
"""The share of a topic's weight that goes to a word which tells of it."""
PREFIX_LETTERS = 4
MAX_STEMMED = 300
"""The most chunks that are read for one look-up of a term's inflections."""


@dataclass
class TermMatch:
    term: Term
    chunks: set[int]
    weight: float
    related_chunks: set[int]
    """The chunks that have only a word of the term's topic."""
    related_weight: float
    inflections: set[str]
    """The term's spellings that were found by stemming in other languages."""
    vague: bool

    @cached_property
    def stems(self) -> set[str]:
        """The English stems of the words by which chunks were matched."""
        spellings = self.term.spelling, *self.term.forms, *self.term.related, *self.inflections
        return {stem(spelling, ENGLISH) for spelling in spellings}

    def weight_in(self, key: int) -> float:
        if key in self.chunks:
            return self.weight
        return self.related_weight if key in self.related_chunks else 0


def find_match(corpus: Corpus, term: Term) -> TermMatch:
    chunks, vague = corpus.with_words(term.forms), term.vague
    if term.may_be_stop_word and (meant := _not_as_stop_word(corpus, term, chunks)):
        chunks, vague = meant, False
    inflected = _inflected(corpus, term, chunks) if term.languages else {}
    chunks.update(inflected)
    related = corpus.with_words(term.related) - chunks
    return TermMatch(
        term,
        chunks,
        rarity(len(chunks), corpus.size),
        related,
        RELATED * rarity(len(chunks) + len(related), corpus.size),
        set(inflected.values()),
        vague,
    )


def idf(count: int, total: int) -> float:
    return log(1 + (total - count + 0.5) / (count + 0.5))


def rarity(count: int, total: int) -> float:
    """A word's weight. It is flatter than IDF: in one memory, a common word still tells what is meant."""
    return float(idf(count, max(total, count)) ** 0.8)


def _inflected(corpus: Corpus, term: Term, known: set[int]) -> dict[int, str]:
    """The term's other inflections, by the key of the chunk that has one."""
    starts = _starts(term)
    prefixes = {prefix for language in term.languages for prefix in language.prefixes}
    found = corpus.with_starts(starts, prefixes) - known
    if len(found) > MAX_STEMMED:
        # Too many words start so. The whole stems still find most of the older chunks.
        by_stem = corpus.with_starts(stem(term.spelling, language) for language in term.languages) - known
        found = {*corpus.newest(found, MAX_STEMMED), *corpus.newest(by_stem, MAX_STEMMED)}
    wanted = tuple(prefix + start for prefix in ("", *prefixes) for start in starts)
    inflected = {}
    for chunk in corpus.load(found).values():
        for spelling in set(words.spelled(chunk.text)):
            if not words.fold(spelling).startswith(wanted):
                continue
            same_in = {
                language for language in term.languages if _share_stem(spelling, term.spelling, language)
            }
            if same_in and same_in.intersection(_guess(corpus, chunk, spelling).possible):
                inflected[chunk.key] = spelling
    return inflected


@lru_cache(maxsize=10_000)
def _share_stem(one: str, other: str, language: Language) -> bool:
    """Whether both words have one stem. A word that is itself the other's stem may be cut too short."""
    return bool({stem(one, language), words.fold(one)} & {stem(other, language), words.fold(other)})


def _starts(term: Term) -> tuple[str, ...]:
    """How the term's inflections may start. A stem's last letter may change, as in `kitap` and `kitabı`."""
    starts = {term.word[:PREFIX_LETTERS]}
    for language in term.languages:
        stemmed = stem(term.spelling, language)
        start = stemmed[:-1][:PREFIX_LETTERS] if len(stemmed) > 3 else stemmed
        if len(start) > 1:
            starts.add(start)
    # The index's stemmer would turn a final y into i.
    starts = {start.rstrip("y") or start for start in starts}
    return tuple(start for start in starts if not start.startswith(tuple(starts - {start})))


def _not_as_stop_word(corpus: Corpus, term: Term, found: set[int]) -> set[int]:
    """Those of the chunks that are in a language where the term means something."""
    meant = set()
    for chunk in corpus.load(corpus.newest(found, MAX_STEMMED)).values():
        best = _guess(corpus, chunk, term.spelling).best
        if ENGLISH in best or (best and not any(term.spelling in one.stop_words for one in best)):
            meant.add(chunk.key)
    return meant


def _guess(corpus: Corpus, chunk: RankedChunk, spelling: str) -> Guess:
    """The language of a word in a chunk. For a short chunk, the messages around it are asked too."""
    script = languages.script_of(spelling)
    guess = languages.guess(words.spelled(chunk.text), script)
    if guess.most >= SURE:
        return guess
    around = corpus.load(range(chunk.key - 2, chunk.key + 3)).values()
    return languages.guess(words.spelled(" ".join(one.text for one in around)), script)
