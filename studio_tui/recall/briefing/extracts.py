"""The text of long-term memory: sentences picked from conversations, with the newest fact first."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from studio_tui.core.text.identifiers import identifiers_in
from studio_tui.recall import changes, english, languages, statements, words
from studio_tui.recall.changes import Names
from studio_tui.recall.statements import ROUTINE

SUMMARY_CHARS = 2000
SENTENCE_CHARS = 300
MAX_SENTENCES = 500
"""The most sentences of one conversation that are compared, and the most changes of all conversations."""
RUN_WORDS = 5
"""So many content words in a row are a statement that several sentences may share."""
MAX_CORRECTIONS = 3

_PREFERENCE = re.compile(
    r"\b(?:prefer\w*|favou?rite|allerg\w+|rather|call me|my name|from now on|remember"
    r"|please (?:do not|don.t|use)"
    r"|(?:I|we)(?: \w+)? (?:like|love|hate|dislike|want|need|live|always|never|only|don.t|can.?t|cannot)"
    r"|^(?:please )?(?:always|never|don.t|do not)|I am|I.m)\b|好き|嫌い|希望|喜欢|过敏|アレルギー",
    re.IGNORECASE,
)
_LINK_OR_AMOUNT = re.compile(r"://|[$€£¥%]\s?\d|\d\s?[$€£¥%]")
_FIGURE = re.compile(r"\d")


class Said(NamedTuple):
    """One message."""

    role: str
    text: str
    time: str
    position: int


class SummaryDraft(NamedTuple):
    """One summary before its text is final."""

    said: Sequence[Said]
    """The messages that it stands for. Of a written summary, the last is enough."""
    written: str | None = None
    """The text that a model or a program wrote. Without it, sentences are picked."""


@dataclass(eq=False)
class _Sentence:
    said: Said
    place: int
    text: str
    repeats: int = 1

    @property
    def when(self) -> tuple[str, int, int]:
        return self.said.time, self.said.position, self.place

    @cached_property
    def worth(self) -> float:
        """How much it deserves room: stated preferences most, then identifiers and figures."""
        is_exact = _LINK_OR_AMOUNT.search(self.text) or any(identifiers_in(self.text, when_in_doubt=True))
        worth: float = 4 if is_exact else 2 if _FIGURE.search(self.text) else 0
        if self.said.role == "user":
            worth += 6 if _PREFERENCE.search(self.text) else 1
            worth += 0.5 if english.FIRST_PERSON.search(self.text) else 0
        return worth

    @cached_property
    def names(self) -> Names:
        return changes.names_among(words.spelled(self.text), self.text)

    @cached_property
    def changed(self) -> frozenset[str]:
        """The stems of what it replaces or has news of."""
        return changes.replaced_by(self.text).stems | changes.renewed_by(self.text).stems

    def line(self, *, dated: bool = False) -> str:
        day = self.said.time[:10]
        if self.repeats > 1:
            return f"{self.said.role}: {self.text} (said {self.repeats} times{day and f', last on {day}'})"
        return f"{self.said.role}: {self.text}{f' (said on {day})' if dated and day else ''}"


def final_texts(drafts: Sequence[SummaryDraft], by_user: Iterable[Said]) -> list[str]:
    """The text of each draft, empty if newer ones say it all.

    `by_user` is all that the user is known to have said, also where nothing is summarised. Whatever of it
    corrects a summary is put into the first such summary, ahead of what it corrects.
    """
    if not drafts:
        return []
    candidates = [[] if draft.written is not None else _best_sentences(draft.said) for draft in drafts]
    kept = _without_repeats([one for sentences in candidates for one in sentences])
    unused = _changes(by_user)
    texts = []
    for draft, sentences in zip(drafts, candidates, strict=True):
        if draft.written is not None:
            whole = _Sentence(draft.said[-1], len(draft.said[-1].text), draft.written)
            corrections = _take_corrections([whole], unused)
            texts.append("\n".join([*(one.line(dated=True) for one in reversed(corrections)), draft.written]))
        else:
            texts.append(_extract([one for one in sentences if one in kept], unused))
    return texts


def _sentences(said: Iterable[Said]) -> Iterator[_Sentence]:
    for message in said:
        for place, text in enumerate(map(str.strip, statements.sentences(message.text))):
            if len(text) > 3:
                yield _Sentence(message, place, text[:SENTENCE_CHARS])


def _best_sentences(said: Sequence[Said]) -> list[_Sentence]:
    """The sentences that may get room, the worthiest first. Of equals the later goes first."""
    best = heapq.nlargest(MAX_SENTENCES, _sentences(said), key=lambda one: (one.worth, one.when))
    return [one for one in best if one.worth or not best[0].worth]


def _changes(by_user: Iterable[Said]) -> list[_Sentence]:
    """The newest sentences that announce a change, oldest first."""
    found = _sentences(one for one in by_user if changes.may_change(one.text))
    changing = (one for one in found if changes.may_change(one.text))
    newest = sorted(changing, key=lambda one: one.when)[-MAX_SENTENCES:]
    return list({one.text: one for one in newest if one.changed}.values())


def _without_repeats(sentences: list[_Sentence]) -> set[_Sentence]:
    """The newest of each group of near-repeats, which then knows their number."""
    runs = {one: _runs(one) for one in sentences}
    counts = Counter(run for found in runs.values() for run in set(found))
    commonest = {one: max(found, key=counts.__getitem__) for one, found in runs.items() if found}
    sizes = Counter(commonest.values())
    groups: dict[Hashable, list[_Sentence]] = defaultdict(list)
    for one in sentences:
        run = commonest.get(one)
        groups[one.said.role, run if sizes[run] >= ROUTINE else statements.wording(one.text)].append(one)
    kept = set()
    for group in groups.values():
        newest = max(group, key=lambda one: one.when)
        newest.repeats = len(group)
        kept.add(newest)
    return kept


def _runs(sentence: _Sentence) -> list[Hashable]:
    """Each run of content words in a sentence, with the words that would turn it round. The last is first."""
    said = statements.plain_words(sentence.text)
    qualifiers = changes.qualifiers(said)
    stop_words = languages.all_stop_words()
    content = [word for word in said if word not in stop_words]
    return [(*content[end - RUN_WORDS : end], qualifiers) for end in range(len(content), RUN_WORDS - 1, -1)]


def _extract(ranked: list[_Sentence], unused: list[_Sentence]) -> str:
    """Whole sentences in their order, except that each comes ahead of those that it supersedes."""
    chosen = _fitting({one: one.line() for one in ranked})
    own = {(one.said, one.place): one for one in ranked}
    corrections = [own.get((one.said, one.place), one) for one in _take_corrections(list(chosen), unused)]
    lines = _fitting({one: one.line(dated=one not in ranked) for one in [*reversed(corrections), *chosen]})
    ordered: list[_Sentence] = []
    for one in sorted(lines, key=lambda one: one.when):
        superseded = (place for place, older in enumerate(ordered) if _supersedes(one, older))
        ordered.insert(next(superseded, len(ordered)), one)
    return "\n".join(lines[one] for one in ordered)


def _fitting(lines: dict[_Sentence, str]) -> dict[_Sentence, str]:
    fitting, room = {}, SUMMARY_CHARS
    for one, line in lines.items():
        if len(line) < room:
            fitting[one] = line
            room -= len(line) + 1
    return fitting


def _take_corrections(sentences: list[_Sentence], unused: list[_Sentence]) -> list[_Sentence]:
    """Take out of `unused` the newest changes that correct these sentences or each other, oldest first."""
    found: list[_Sentence] = []
    for change in unused:
        if any(_corrects(change, one) for one in sentences + found):
            found.append(change)
    found = found[-MAX_CORRECTIONS:]
    unused[:] = [one for one in unused if one not in found]
    return found


def _corrects(one: _Sentence, older: _Sentence) -> bool:
    if one.when <= older.when or one.said == older.said or one.changed.isdisjoint(older.names.stems):
        return False
    return not changes.is_about_another(one.text, older.text)


def _supersedes(one: _Sentence, older: _Sentence) -> bool:
    """Whether it corrects the older sentence, or is from the same side and shares half of their names."""
    if one.said == older.said or statements.only_asks(one.text):
        return False
    if one.said.role == "user" and _corrects(one, older):
        return True
    ours, theirs = one.names.spellings, older.names.spellings
    return one.said.role == older.said.role and len(ours & theirs) >= max(len(ours), len(theirs), 1) / 2
