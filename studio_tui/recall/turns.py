"""Which chunks of a turn say again, in any words, what one of them says.

A turn is a prompt with the replies and tool results that follow it, so it needs no run ids. Repeating is
sharing a telling word. That takes too much rather than too little, and a person confirms it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from studio_tui.core.text.secrets import MASK
from studio_tui.recall import english, words
from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.fingerprints import MARK, Mask, fingerprint, phrases_of
from studio_tui.recall.searching.query import parse_query

WORD_START = 5
"""Words that start with so many equal letters count as one, like `epilepsy` and `epileptic`."""
_KANA_RUN = re.compile("(?=([\u3041-\u3096]{3}))")


class _Subjects(NamedTuple):
    telling: set[str]
    doubtful: set[str]
    """Grammar in a language that a short text may be in, as `door` is in Dutch."""

    def meet(self, other: "_Subjects") -> bool:
        return bool(self.telling & (other.telling | other.doubtful) or self.doubtful & other.telling)


def repeats_in_turn(db: Db, key: int, text: str) -> dict[int, list[str]]:
    """By key, each such chunk's sentences that repeat. A word-for-word repeat is masked, and not counted."""
    mask, said = Mask(map(fingerprint, phrases_of(text))), _subjects(text)
    found = {}
    for other, shown in _rest_of_turn(db, key):
        sentences = words.SENTENCE_END.split(shown)
        repeating = [one for one in sentences if said.meet(_subjects(mask(one)))]
        if repeating or not mask(shown):
            found[other] = repeating
    return found


def quotes_in_turn(db: Db, key: int, text: str) -> list[int]:
    """The chunks of the turn that repeat some of the text word for word."""
    mask = Mask(map(fingerprint, phrases_of(text)))
    return [other for other, shown in _rest_of_turn(db, key) if mask(shown) != shown]


def _rest_of_turn(db: Db, key: int) -> Iterator[tuple[int, str]]:
    position, role = db.execute("SELECT position, role FROM chunks WHERE key = ?", (key,)).fetchone()
    if role in ("knowledge", "summary"):
        return
    said = "FROM chunks WHERE key BETWEEN ? AND ? AND role != 'summary'"
    span = keys.of_slot(keys.slot_of(key))
    roles = dict(db.execute(f"SELECT position, role {said}", span))
    prompts = sorted(at for at in roles if roles[at] == "user")
    # Prompts in a row share the replies that follow them.
    first_reply = min((at for at in roles if at >= position and roles[at] != "user"), default=position)
    started = bisect_right(prompts, position)
    first = prompts[started - 1] if started else min(roles)
    following = prompts[bisect_left(prompts, first_reply + 1) :]
    last = following[0] - 1 if following else max(roles)
    yield from db.execute(
        f"SELECT key, text {said} AND position BETWEEN ?3 AND ?4 AND (role != 'user' OR position = ?3)"
        " AND key != ?5 AND text != ''",
        (*span, first, last, key),
    ).fetchall()


def _subjects(text: str) -> _Subjects:
    text = text.replace(MARK, " ").replace(MASK, " ")
    terms = [term for one in words.SENTENCE_END.split(text) for term in parse_query(one, date.today()).terms]
    telling = _starts({term.word for term in terms if not term.vague})
    doubtful = _starts({term.word for term in terms if term.may_be_stop_word})
    # A query takes hiragana for grammar, but a noun may be written in it.
    return _Subjects(telling | set(_KANA_RUN.findall(text)), doubtful)


def _starts(said: set[str]) -> set[str]:
    return {word[:WORD_START] if word.isalpha() else word for word in said - english.REPLIES}
